"""Where the table shows round a built part and through its holes.

Far inside a built part the mask network sees no table to compare with. It takes some pieces for holes and
some holes for pieces, so the colours of the whole photo are a second opinion.
"""

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats
from jigsaw_core.pieces import Image

_BINS = 32
_BIN_OF = (np.sqrt(np.arange(256) / 256) * _BINS).astype(np.uint16)
_SHADES = (1.0, 0.85, 0.72, 0.6, 0.5, 0.42)  # of the table's light that a shadow may leave
_UNSEEN = 0.05  # the share of each histogram that is spread over all colours
_MOST_BY_NETWORK, _MOST_BY_COLOUR = 3.0, 4.5  # nats
_OPEN = 2.0  # sides from any face, beyond which a pixel is as surely table as can be
_SPECK = 0.07  # of a side


def find_table(image: Image, face: Floats, side: float) -> Flags:
    """Mark the table in a picture, given the network's `face` map of it and the pieces' side in pixels."""
    distances = cv2.distanceTransform(np.uint8(face < 0.5), cv2.DIST_L2, 3)[::3, ::3]
    weights, samples = np.minimum(distances, _OPEN * side) ** 2, image[::3, ::3]
    table = sum(_histogram(cv2.convertScaleAbs(samples, alpha=shade), weights) for shade in _SHADES)
    ratios = np.log(table / len(_SHADES) / _histogram(samples, face[::3, ::3]), dtype=np.float32)
    by_colour = ratios.clip(-_MOST_BY_COLOUR, _MOST_BY_COLOUR).take(_bins(image))
    by_network = np.log((1.001 - face) / (face + 0.001)).clip(-_MOST_BY_NETWORK, _MOST_BY_NETWORK)
    bare = np.uint8(cv2.GaussianBlur(by_colour + by_network, (0, 0), 0.8) > 0)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(_SPECK * side) | 1,) * 2)
    bare = cv2.morphologyEx(bare, cv2.MORPH_OPEN, disc)
    # Side walls have neither the table's colour nor a face's.
    return (bare | (cv2.dilate(bare, disc) & (face < 0.5))) > 0


def _bins(image: Image) -> np.ndarray:
    return cv2.transform(cv2.LUT(image, _BIN_OF), _BINS ** np.arange(3.0)[None])


def _histogram(image: Image, weights: Floats) -> Floats:
    counts = np.bincount(_bins(image).ravel(), weights.ravel(), _BINS**3).reshape((_BINS,) * 3)
    counts = cv2.GaussianBlur(cv2.GaussianBlur(counts, (3, 3), 0.6).reshape(-1, _BINS), (3, 1), 0.6)
    return counts.ravel() / max(counts.sum(), 1e-9) + _UNSEEN / _BINS**3
