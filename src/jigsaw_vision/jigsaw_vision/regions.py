"""The connected parts of a mask, without dust and hairs, as rough outlines in photo pixels."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Points
from jigsaw_core.pieces import Image
from jigsaw_vision.corners import Corners, find_corners
from jigsaw_vision.curves import breadth, centroid, from_contour, respace, smooth
from jigsaw_vision.pyramid import to_photo

# Lengths are fractions of a piece's breadth.
_DUST = 0.3
_HAIR = 0.035
_LEAST_HOLE = 0.1
_LARGEST_PRINT = 1.5  # a wider patch of backdrop colour is backdrop, even if something surrounds it
_PERIMETER = 7.0
_SPECK_PIXELS = 6
_STAIRCASE = 1.5  # outline points over which the pixel grid's steps are smoothed

Contour = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Region:
    contour: Points
    holes: tuple[Points, ...]
    cut_off: bool  # by the photo's border
    touching: bool = False  # it was split from a neighbour

    @cached_property
    def breadth(self) -> float:
        return breadth(self.contour)

    @cached_property
    def centre(self) -> complex:
        return centroid(self.contour)

    @cached_property
    def outline(self) -> Points:
        return smooth(respace(self.contour), _STAIRCASE)

    @cached_property
    def corners(self) -> Corners | None:
        return None if self.cut_off else find_corners(self.outline)


@dataclass(frozen=True)
class Raster:
    """The pixel grid of a photo's masks."""

    level: int
    height: int
    width: int

    def region(self, contour: Contour, holes: list[Contour], touching: bool = False) -> Region:
        left, top, width, height = cv2.boundingRect(contour)
        inside = left > 0 and top > 0 and left + width < self.width and top + height < self.height
        outer, *inner = (to_photo(from_contour(each), self.level) for each in (contour, *holes))
        return Region(outer, tuple(inner), not inside, touching)


def guess_breadth(mask: Image) -> float | None:
    """Return about how many pixels broad the pieces are, even if they touch. None for an empty mask."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    guesses = []
    for contour in contours:
        area = -cv2.contourArea(contour, oriented=True)  # holes run the other way
        if area > _SPECK_PIXELS**2:
            guesses.append(min(area**0.5, _PERIMETER * area / cv2.arcLength(contour, closed=True)))
    ordered = np.sort([guess for guess in guesses if guess > _SPECK_PIXELS])
    if not len(ordered):
        return None
    weights = np.cumsum(
        np.minimum(ordered, ordered[max(0, len(ordered) - 3)] if len(ordered) > 5 else np.inf) ** 2
    )
    return float(ordered[np.searchsorted(weights, weights[-1] / 2)])


def find_regions(mask: Image, raster: Raster, size: float) -> list[Region]:
    """Return the parts of a mask in which pieces are `size` pixels broad."""
    regions = []
    for contour, holes in parts_of(mask, size):
        left, top, width, height = cv2.boundingRect(contour)
        solid = np.zeros((height, width), np.uint8)
        wide = [hole for hole in holes if cv2.contourArea(hole) > (_LARGEST_PRINT * size) ** 2]
        cv2.drawContours(solid, [contour, *wide], -1, 1, cv2.FILLED, offset=(-left, -top))
        for part, gaps in parts_of(shave(solid, size), size, (left, top)):
            inner = [hole for hole in holes if _lies_in(hole, part)]
            regions.append(raster.region(part, inner if holes else gaps))
    return regions


def parts_of(
    mask: Image, size: float, offset: tuple[int, int] = (0, 0)
) -> list[tuple[Contour, list[Contour]]]:
    """Return each outer contour that is more than dust, with its holes."""
    contours, links = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=offset)
    parts: dict[int, tuple[Contour, list[Contour]]] = {}
    for index, contour in enumerate(contours):
        area, parent = cv2.contourArea(contour), links[0, index, 3]
        if parent < 0 and area > (_DUST * size) ** 2:
            parts[index] = contour, []
        elif parent in parts and area > (_LEAST_HOLE * size) ** 2:
            parts[parent][1].append(contour)
    return list(parts.values())


def shave(mask: Image, size: float) -> Image:
    width = 2 * round(_HAIR * size / 2) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc, borderType=cv2.BORDER_CONSTANT, borderValue=0)


def _lies_in(hole: Contour, part: Contour) -> bool:
    return cv2.pointPolygonTest(part, hole[0, 0].tolist(), False) >= 0
