"""How well a camera is focused and lit, measured on a photo of a few pieces."""

from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_core.images import as_grey
from jigsaw_core.pieces import Image

WORKING_WIDTH = 1000
FINE_SIGMA, COARSE_SIGMA = 1.0, 3.0
EDGE_PERCENTILE = 99.8
SATURATED = 253
REGIONS = 3  # along each side

MAX_BLUR = 0.002  # of the photo's width: 0.3 mm in a view of 150 mm
MIN_CONTRAST = 0.15
MIN_BRIGHTNESS = 0.03


@dataclass(frozen=True)
class PhotoQuality:
    """Brightness and contrast run from 0 for black to 1 for white."""

    brightness: float  # the mean
    contrast: float  # from nearly the darkest to nearly the lightest
    saturated: float  # the share of pixels that are burnt out
    unevenness: float  # of the backdrop, as a share of the contrast
    blur: float  # σ of the strongest edges, as a share of the photo's width


def measure_quality(image: Image) -> PhotoQuality:
    grey = as_grey(image)
    scale = min(1.0, WORKING_WIDTH / grey.shape[1])
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    darkest, lightest = np.percentile(cv2.GaussianBlur(small, (0, 0), FINE_SIGMA), (0.5, 99.5))
    contrast = float(lightest - darkest)
    return PhotoQuality(
        brightness=float(small.mean()),
        contrast=contrast,
        saturated=float(np.mean(grey >= SATURATED)),
        unevenness=_backdrop_spread(small) / max(contrast, 1e-6),
        blur=_edge_sigma(small) / small.shape[1],
    )


def _backdrop_spread(grey: Floats) -> float:
    """The backdrop is the darkest or the lightest part of every region, whichever varies less."""
    regions = [
        part for band in np.array_split(grey, REGIONS) for part in np.array_split(band, REGIONS, axis=1)
    ]
    return float(np.ptp([np.percentile(region, (10, 90)) for region in regions], axis=0).min())


def _edge_sigma(grey: Floats) -> float:
    """An edge's slope falls as 1/σ, so two known further blurs reveal its own, whatever its contrast."""
    fine, coarse = (_slope(cv2.GaussianBlur(grey, (0, 0), sigma)) for sigma in (FINE_SIGMA, COARSE_SIGMA))
    edges = coarse >= np.percentile(coarse, EDGE_PERCENTILE)
    ratio = float(np.median(fine[edges] / np.maximum(coarse[edges], 1e-9))) ** 2
    return float(np.sqrt(max(0.0, COARSE_SIGMA**2 - ratio * FINE_SIGMA**2) / max(ratio - 1, 1e-3)))


def _slope(grey: Floats) -> Floats:
    return np.hypot(*np.gradient(grey))
