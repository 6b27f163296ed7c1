"""Several readings of which pixels are not backdrop, from strict to sensitive.

No one threshold suits both a piece in a shadow and one whose print matches the backdrop, so each piece
takes its outline from whichever reading gives the best.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Image
from jigsaw_vision.backdrop import Backdrop
from jigsaw_vision.curves import shifted
from jigsaw_vision.pyramid import sample, to_level
from jigsaw_vision.regions import Reading

_BAND_ROWS = 128  # worked on at a time, to stay in the cache and to bound memory
_FOREIGN = 16  # a contrast of 1, as a byte
_TINGES = (7, 4)  # fainter contrasts
_LIT = 100  # a shade of 1, as a byte
_BLACK, _DARK, _DIM, _UNSHADED = 25, 55, 85, 93
_PLAIN_SHARE = 0.35
_STRICT_SHARE = 0.35  # of the pieces' usual contrast

_LEAST_SLOPE = 3  # Sobel units: 8 for a grey level a pixel
_CLEAR_EDGE, _FAINT_EDGES = 6.0, (3.0, 2.3)  # times the backdrop's usual slope
_FUZZ = 0.07  # the hair width of the sensitive readings, which gather dust

# JPEG rings around a strong edge and smears its hue: the share of it, and how many pixels wide.
_RINGING, _RINGING_WIDTH = 0.04, 9
_SMEAR, _SMEAR_WIDTH = 0.2, 17

# What it is worth to have a piece's area of each kind of pixel inside an outline.
_FOREIGN_WORTH, _TINGED_WORTH, _BARE_WORTH = 1, 6, -5


@dataclass(frozen=True, eq=False)
class ContrastMaps:
    """How one pyramid level differs from the backdrop, in bytes."""

    level: int
    tint: Image
    glow: Image
    shade: Image
    slopes: Image

    @classmethod
    def measure(cls, image: Image, level: int, backdrop: Backdrop) -> "ContrastMaps":
        blurred = cv2.GaussianBlur(image, (5, 5), 0.9)
        tint, glow, shade = np.empty((3, *image.shape[:2]), np.uint8)
        for top in range(0, len(image), _BAND_ROWS):
            rows = slice(top, top + _BAND_ROWS)
            pixels = blurred[rows].astype(np.float32)
            contrast = backdrop.contrast(pixels, backdrop.band(level, top, pixels.shape))
            tint[rows] = cv2.convertScaleAbs(contrast.tint, alpha=_FOREIGN)
            glow[rows] = cv2.convertScaleAbs(np.maximum(contrast.glow, 0), alpha=_FOREIGN)
            shade[rows] = cv2.convertScaleAbs(contrast.shade, alpha=_LIT)
        grey = cv2.cvtColor(blurred, cv2.COLOR_BGR2GRAY)
        across, down = (cv2.convertScaleAbs(cv2.Sobel(grey, cv2.CV_16S, dx, 1 - dx)) for dx in (1, 0))
        return cls(
            level, tint, glow, shade, cv2.addWeighted(cv2.max(across, down), 1, cv2.min(across, down), 0.4, 0)
        )

    def glance(self) -> Reading:
        """Return a reading that tells the pieces' size. Edges would fatten them until they merge."""
        outlined = self._outlined()
        enough = np.count_nonzero(self._plain) > _PLAIN_SHARE * np.count_nonzero(outlined.mask)
        return Reading(self._plain.view(np.uint8), self.level) if enough else outlined

    def _outlined(self) -> Reading:
        """Return what stands out clearly, by colour or by an edge round it."""
        edges = self.slopes > int(_CLEAR_EDGE * self._quiet_slope + 4 * _LEAST_SLOPE)
        return Reading(_closed(self._plain | (self.shade < _DIM) | edges), self.level, _FUZZ)

    def readings(self) -> list[Reading]:
        """Return them all. The first is the one to believe about things that are not pieces."""
        strict = (self._foreign > max(2 * _FOREIGN, int(_STRICT_SHARE * self._usual(self._foreign)))) | (
            self.shade < _BLACK
        )
        apart = cv2.max(self._foreign, np.maximum(self.shade, _LIT) - self.shade)
        halfway = apart > max(_FOREIGN, int(self._usual(apart) / 2))
        readings = [
            Reading(mask.view(np.uint8), self.level, solid=mask is not self._plain)
            for mask in (self._plain, strict, halfway)
        ]
        edges = cv2.subtract(self.slopes, _share_of_nearby(self.slopes, _RINGING, _RINGING_WIDTH))
        for slope, tinge in zip(_FAINT_EDGES, _TINGES, strict=True):
            tinged = self._tinge > tinge
            outlined = _closed(self._plain | tinged | (edges > int(slope * self._quiet_slope + _LEAST_SLOPE)))
            readings.append(Reading(cv2.erode(outlined, None) | tinged | strict, self.level, _FUZZ))
        return [*readings, self._outlined()]

    def worth(self, outline: Points) -> float:
        """Sum, over the photo pixels inside an outline, how much each looks like a piece's."""
        points = to_level(outline, self.level)
        sums = sample(self._worth_from_left, points[None] - 0.5)[0]
        return float(sums @ (shifted(points, 1) - shifted(points, -1)).imag) / 2 * 4.0**self.level

    @cached_property
    def _foreign(self) -> Image:
        return cv2.max(self.tint, self.glow)

    @cached_property
    def _plain(self) -> NDArray[np.bool_]:
        return (self._foreign > _FOREIGN) | (self.shade < _DARK)

    @cached_property
    def _tinge(self) -> Image:
        tint = cv2.subtract(self.tint, _share_of_nearby(self.tint, _SMEAR, _SMEAR_WIDTH))
        return cv2.medianBlur(cv2.max(self.glow, tint), 5)

    @cached_property
    def _quiet_slope(self) -> float:
        return _median(self.slopes[::4, ::4][~self._plain[::4, ::4]])

    @cached_property
    def _worth_from_left(self) -> Floats:
        tinged = self._tinge > _TINGES[-1]
        worth = np.where(tinged, np.int8(_TINGED_WORTH), np.int8(_BARE_WORTH)) * (
            tinged | (self.shade >= _UNSHADED)
        )
        worth[self._plain] = _FOREIGN_WORTH
        return worth.cumsum(axis=1, dtype=np.float32)

    def _usual(self, contrast: Image) -> float:
        return _median(contrast[::4, ::4][self._plain[::4, ::4]])


def _median(values: Image) -> float:
    return float(np.searchsorted(np.bincount(values).cumsum(), len(values) / 2))


def _share_of_nearby(values: Image, share: float, width: int) -> Image:
    return cv2.convertScaleAbs(cv2.dilate(values, np.ones((width, width), np.uint8)), alpha=share)


def _closed(mask: NDArray[np.bool_]) -> Image:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
