"""What the networks are shown. Training and finding share these functions, so that they cannot drift apart."""

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Image

SIDE = 40  # pixels: the root of a piece's area at which the mask network is best
STRIDE = 16  # both networks take multiples of this many pixels
BAND_WIDTH = 32  # samples across an outline
BAND_STEP = 1 / 160  # between them, in piece sides; samples along the outline are twice as far apart
_LEVELS = (np.sqrt(np.arange(256) / 255) * 4 - 2.5).astype(np.float32)  # the root lifts dark print


def as_tensor(image: Image) -> Floats:
    """Turn (h, w, 3) BGR into a network's (3, h, w) input."""
    return cv2.LUT(image, _LEVELS).transpose(2, 0, 1)


def band_points(outline: Points, side: float) -> Points:
    """Return (BAND_WIDTH, n) points on the normals of an outline of positive area, from inside to outside."""
    tangents = np.roll(outline, -2) - np.roll(outline, 2)
    offsets = (np.arange(BAND_WIDTH) - (BAND_WIDTH - 1) / 2) * BAND_STEP * side
    return outline - 1j * np.exp(1j * np.angle(tangents)) * offsets[:, None]


def unrolled_band(image: Image, points: Points) -> Floats:
    return as_tensor(raster.sample(image, points))
