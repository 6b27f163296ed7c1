"""Several readings of which pixels are not backdrop, from strict to sensitive.

No one threshold suits both a piece in a shadow and one whose print matches the backdrop, so each piece
takes its outline from whichever reading gives the best.
"""

import cv2
import numpy as np

from jigsaw_core.pieces import Image
from jigsaw_vision.backdrop import Backdrop, channel_max

_BAND_ROWS = 128  # worked on at a time, to stay in the cache and to bound memory
_FOREIGN_UNIT = 8  # `Contrast.foreign` of 1, as a byte
_SHADE_UNIT = 100
_BLACK, _DARK, _DIM = 25, 55, 85  # shades in those units
_STRICT_SHARE = 0.35  # of the pieces' usual contrast
_LEAST_SLOPE = 6.0  # Sobel units: 8 for a grey level a pixel
_FAINT_EDGE, _CLEAR_EDGE = 2.5, 6.0  # times the backdrop's usual slope
_SQUARE = np.ones((3, 3), np.uint8)


def colour_masks(image: Image, level: int, backdrop: Backdrop) -> list[Image]:
    """Return the readings of one pyramid level. The first is the one for things that are not pieces."""
    blurred = cv2.GaussianBlur(image, (5, 5), 0.9)
    foreign, shade = _contrast_bytes(blurred, level, backdrop)
    plain = (foreign > _FOREIGN_UNIT) | (shade < _DARK)
    if plain.all() or not plain.any():
        return [plain.view(np.uint8)]
    usual = np.median(foreign[plain][::7])
    strict = (foreign > int(max(2 * _FOREIGN_UNIT, _STRICT_SHARE * usual))) | (shade < _BLACK)
    slopes = channel_max(_slopes(blurred))
    quiet = np.median(slopes[~plain][::7])
    clear = _closed_by(plain | (shade < _DIM), slopes > int(_CLEAR_EDGE * quiet + 2 * _LEAST_SLOPE))
    faint = _closed_by(plain, slopes > int(_FAINT_EDGE * quiet + _LEAST_SLOPE))
    return [plain.view(np.uint8), strict.view(np.uint8), clear, faint]


def _contrast_bytes(image: Image, level: int, backdrop: Backdrop) -> tuple[Image, Image]:
    foreign, shade = np.empty((2, *image.shape[:2]), np.uint8)
    for top in range(0, len(image), _BAND_ROWS):
        rows = slice(top, top + _BAND_ROWS)
        pixels = image[rows].astype(np.float32)
        contrast = backdrop.contrast(pixels, backdrop.band(level, top, pixels.shape))
        foreign[rows] = cv2.convertScaleAbs(contrast.foreign, alpha=_FOREIGN_UNIT)
        shade[rows] = cv2.convertScaleAbs(contrast.shade, alpha=_SHADE_UNIT)
    return foreign, shade


def _slopes(image: Image) -> Image:
    across, down = (cv2.convertScaleAbs(cv2.Sobel(image, cv2.CV_16S, dx, 1 - dx)) for dx in (1, 0))
    return cv2.addWeighted(cv2.max(across, down), 1, cv2.min(across, down), 0.4, 0)


def _closed_by(mask: np.ndarray, edges: np.ndarray) -> Image:
    return cv2.morphologyEx((mask | edges).view(np.uint8), cv2.MORPH_CLOSE, _SQUARE)
