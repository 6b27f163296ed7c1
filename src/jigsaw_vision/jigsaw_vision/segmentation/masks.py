"""Several readings of which pixels are not backdrop, from strict to sensitive.

No one threshold suits both a piece in a shadow and one whose print matches the backdrop, so each piece
takes its outline from whichever reading gives the best.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Points
from jigsaw_core.pieces import Image
from jigsaw_core.raster import sample
from jigsaw_vision.outlines.curves import shifted
from jigsaw_vision.pyramid import to_level
from jigsaw_vision.segmentation.backdrop import Backdrop
from jigsaw_vision.segmentation.regions import Reading

_BAND_ROWS = 128  # worked on at a time, to stay in the cache and to bound memory
_FOREIGN = 16  # a contrast of 1, as a byte
_TINGES = (7, 4)  # fainter contrasts
_LIT = 100  # a shade of 1, as a byte
_BLACK, _DARK, _DIM, _UNSHADED = 25, 55, 85, 93
_PLAIN_SHARE = 0.35
_STRICT_SHARE = 0.35  # of the pieces' usual contrast

_LEAST_SLOPE = 3  # Sobel units: 8 for a grey level a pixel
_CLEAR_EDGE, _FAINT_EDGES = 6.0, (3.0, 2.3)  # times the backdrop's usual slope
_CORE, _BLUR_WIDTH = 0.33, 7  # less than this share of the most within so many pixels is blur
_FUZZ = 0.07  # the hair width of the sensitive readings, which gather dust

# JPEG rings around a strong edge and smears its hue: the share of it, and how many pixels wide.
_RINGING, _RINGING_WIDTH = 0.04, 9
_SMEAR, _SMEAR_WIDTH = 0.2, 17

# What it is worth to have a piece's area of each kind of pixel inside an outline.
_FOREIGN_WORTH, _TINGED_WORTH, _BARE_WORTH = 1, 6, -5
_MOST_BARE = 0.1  # a socket or two filled in; more is print of the backdrop's colour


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
        slopes = cv2.addWeighted(
            cv2.max(across, down), 1, cv2.min(across, down), 0.4, 0
        )  # near their hypotenuse
        return cls(level, tint, glow, shade, slopes)

    def glance(self) -> Reading:
        """Return a reading that tells the pieces' size. Edges would fatten them until they merge."""
        outlined = self._outlined()
        enough = np.count_nonzero(self._plain) > _PLAIN_SHARE * np.count_nonzero(outlined.mask)
        return self._reading(self._plain) if enough else outlined

    def readings(self) -> list[Reading]:
        """Return them all. The first is the one to believe about things that are not pieces."""
        halfway = self._apart > max(_FOREIGN, int(self._usual(self._apart) / 2))
        return [
            self._reading(self._plain),
            self._reading(self._strict, solid=True),
            self._reading(halfway, solid=True),
            *map(self._faint, _FAINT_EDGES, _TINGES),
            self._thin(),
            self._outlined(),
        ]

    def worth(self, outline: Points, size: float) -> float:
        """Sum how much the pixels inside an outline look like a piece's, in areas of a piece."""
        points = to_level(outline, self.level)
        sums = sample(self._counts_from_left, points[None] - 0.5)[0]
        rises = (shifted(points, 1) - shifted(points, -1)).imag / 2
        foreign, tinged, bare = rises @ sums * (2.0**self.level / size) ** 2
        return _FOREIGN_WORTH * foreign + _TINGED_WORTH * tinged + _BARE_WORTH * min(bare, _MOST_BARE)

    def _outlined(self) -> Reading:
        """What stands out clearly, by colour or by an edge round it."""
        edges = self.slopes > int(_CLEAR_EDGE * self._quiet_slope + 4 * _LEAST_SLOPE)
        return Reading(_closed(self._plain | (self.shade < _DIM) | edges), self.level, _FUZZ)

    def _faint(self, slope: float, tinge: int) -> Reading:
        """What is barely above the noise."""
        tinged = self._tinge > tinge
        outlined = cv2.erode(_closed(self._plain | tinged | self._edges(slope)), None)
        return Reading(outlined | tinged | self._strict, self.level, _FUZZ)

    def _thin(self) -> Reading:
        """The same without the blur round strong edges, which closes sockets and joins neighbours."""
        ridges = self._edges(_FAINT_EDGES[0]) & (
            self.slopes > _share_of_nearby(self.slopes, _CORE, _BLUR_WIDTH)
        )
        tinged = self._plain | (self._tinge > _TINGES[0])
        tinged &= self._apart > _share_of_nearby(self._apart, _CORE, _BLUR_WIDTH)
        return Reading(cv2.erode(_closed(tinged | ridges), None) | self._strict, self.level)

    def _reading(self, mask: Flags, solid: bool = False) -> Reading:
        return Reading(mask.view(np.uint8), self.level, solid=solid)

    def _edges(self, slope: float) -> Flags:
        return self._unrung_slopes > int(slope * self._quiet_slope + _LEAST_SLOPE)

    @cached_property
    def _unrung_slopes(self) -> Image:
        return cv2.subtract(self.slopes, _share_of_nearby(self.slopes, _RINGING, _RINGING_WIDTH))

    @cached_property
    def _apart(self) -> Image:
        """The difference from the backdrop, with no allowance for shadows."""
        return cv2.max(self._foreign, np.maximum(self.shade, _LIT) - self.shade)

    @cached_property
    def _strict(self) -> Flags:
        least = max(2 * _FOREIGN, int(_STRICT_SHARE * self._usual(self._foreign)))
        return (self._foreign > least) | (self.shade < _BLACK)

    @cached_property
    def _foreign(self) -> Image:
        return cv2.max(self.tint, self.glow)

    @cached_property
    def _plain(self) -> Flags:
        return (self._foreign > _FOREIGN) | (self.shade < _DARK)

    @cached_property
    def _tinge(self) -> Image:
        tint = cv2.subtract(self.tint, _share_of_nearby(self.tint, _SMEAR, _SMEAR_WIDTH))
        return cv2.medianBlur(cv2.max(self.glow, tint), 5)

    @cached_property
    def _quiet_slope(self) -> float:
        return _median(self.slopes[::4, ::4][~self._plain[::4, ::4]])

    @cached_property
    def _counts_from_left(self) -> Floats:
        tinged = (self._tinge > _TINGES[-1]) & ~self._plain
        bare = ~(tinged | self._plain) & (self.shade >= _UNSHADED)
        kinds = cv2.merge([mask.view(np.uint8) for mask in (self._plain, tinged, bare)])
        return np.diff(cv2.integral(kinds, sdepth=cv2.CV_32S)[:, 1:], axis=0).astype(np.float32)

    def _usual(self, contrast: Image) -> float:
        return _median(contrast[::4, ::4][self._plain[::4, ::4]])


def _median(values: Image) -> float:
    return float(np.searchsorted(np.bincount(values).cumsum(), len(values) / 2))


def _share_of_nearby(values: Image, share: float, width: int) -> Image:
    return cv2.convertScaleAbs(cv2.dilate(values, np.ones((width, width), np.uint8)), alpha=share)


def _closed(mask: Flags) -> Image:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
