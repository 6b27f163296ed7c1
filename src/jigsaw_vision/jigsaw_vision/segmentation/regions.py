"""The connected parts of a mask, without dust and hairs, as rough outlines in photo pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Points
from jigsaw_core.pieces import Image
from jigsaw_vision.outlines.corners import Corners, find_corners
from jigsaw_vision.outlines.curves import breadth, centroid, from_contour, perimeter, respace, shifted, smooth
from jigsaw_vision.pyramid import to_photo

# Lengths are fractions of a piece's breadth.
_DUST = 0.3
_LEAST_HOLE = 0.07
_LARGEST_PRINT = 1.5  # a wider patch of backdrop colour is backdrop, even if something surrounds it
_GRAZE = 0.2  # a tab or corner that meets the photo's border for no longer has lost next to nothing
_WIDEST_SOCKET = 0.4
_DEEPEST_MOUTH = 0.2
_ROUND = 4.6  # most length of a socket's rim, over its own breadth; a circle's is 3.5
_MOUTH = 0.25  # half its width, in the socket's breadths

_STAIRCASE = 1.5  # outline points over which the pixel grid's steps are smoothed

Contour = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Reading:
    """One opinion of which pixels are not backdrop."""

    mask: Image  # 0 or 1
    level: int  # of the photo's pyramid
    hair: float = 0.045  # anything thinner, in a piece's breadths, is not part of it
    solid: bool = False  # pieces come out filled, so a thin loop is a hair and not the rim of a piece


@dataclass(frozen=True, eq=False)
class Region:
    contour: Points
    holes: Sequence[Points]
    interior: tuple[complex, complex]  # the corners of the photo without its outermost pixels
    touching: bool = False  # it was split from a neighbour
    second_best: bool = False  # by another cut than the likeliest

    def part(self, contour: Points, holes: Sequence[Points] = ()) -> "Region":
        return Region(contour, holes, self.interior, touching=True)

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
    def at_border(self) -> float:
        """How much of the outline is the photo's border."""
        (low, high), x, y = self.interior, self.contour.real, self.contour.imag
        beyond = (x < low.real) | (x > high.real) | (y < low.imag) | (y > high.imag)
        if not beyond.any():
            return 0.0
        return 1 + float(np.abs(shifted(self.contour, 1) - self.contour)[beyond & shifted(beyond, 1)].sum())

    @cached_property
    def corners(self) -> Corners | None:
        return None if self.at_border > _GRAZE * self.breadth else find_corners(self.outline)

    @property
    def is_rectangle(self) -> bool:
        return self.corners is not None and self.corners.flat

    @property
    def corner_cost(self) -> float:
        return self.corners.cost if self.corners else math.inf


def find_regions(reading: Reading, size: float) -> list[Region]:
    """Return the parts of a mask, given that pieces are `size` photo pixels broad."""
    height, width = reading.mask.shape
    low, high = to_photo(np.array([0.5 + 0.5j, complex(width - 1.5, height - 1.5)]), reading.level)
    pixels = size / 2**reading.level
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(reading.hair * pixels / 2) + 1,) * 2)
    regions = []
    for contour, holes in _parts_of(reading.mask, pixels):
        left, top, width, height = cv2.boundingRect(contour)
        solid = np.zeros((height, width), np.uint8)
        wide = [
            hole for hole in holes if reading.solid or cv2.contourArea(hole) > (_LARGEST_PRINT * pixels) ** 2
        ]
        cv2.drawContours(solid, [contour, *wide], -1, 1, cv2.FILLED, offset=(-left, -top))
        shaved = cv2.morphologyEx(solid, cv2.MORPH_OPEN, disc, borderType=cv2.BORDER_CONSTANT, borderValue=0)
        for part, _ in _parts_of(shaved, pixels, (left, top)):
            own = [hole for hole in holes if cv2.pointPolygonTest(part, hole[0, 0].tolist(), False) >= 0]
            outer, *inner = (to_photo(from_contour(each), reading.level) for each in (part, *own))
            regions.append(Region(outer, inner, (low, high)))
    return regions


def with_open_sockets(region: Region, size: float) -> Region | None:
    """Return the region with the round holes near its outline opened to the outside, if it has any.

    A shadow or blur closes a socket's mouth, but print of the backdrop's colour can look the same.
    """
    contour = None
    for hole in region.holes if region.breadth < _LARGEST_PRINT * size else ():
        extent = breadth(hole)
        if extent > _WIDEST_SOCKET * size or perimeter(hole) > _ROUND * extent:
            continue
        outer, inner = region.outline if contour is None else contour, respace(hole, 32)[::-1]
        gaps = np.abs(outer[:, None] - inner)
        outside, inside = np.unravel_index(gaps.argmin(), gaps.shape)
        if gaps.min() < _DEEPEST_MOUTH * size:
            lip = round(_MOUTH * extent * len(outer) / perimeter(outer)) + 1
            contour = np.concatenate(
                [shifted(outer, int(outside))[lip:-lip], shifted(inner, int(inside))[3:-2]]
            )
    return None if contour is None else Region(contour, (), region.interior)


def _parts_of(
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
