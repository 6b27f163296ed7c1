"""Everything piece-like that a photo shows, traced and named. All in photo pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Indices, Points, as_pairs
from jigsaw_core.images import as_grey
from jigsaw_core.pieces import RejectKind
from jigsaw_vision.model.inputs import BAND_STEP, band_points
from jigsaw_vision.outlines.corners import REGULAR_COST, Corners, find_corners, widest_quad
from jigsaw_vision.outlines.curves import OUTLINE_POINTS, breadth, perimeter, respace, shifted, smooth
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.refinement import refine
from jigsaw_vision.segmentation.regions import LARGEST_PIECE, SURE, Region

LEAST_SIDE = 16  # pixels
_GRAZE = 0.2  # a tab or corner that meets the photo's border for no more of a side has lost next to nothing
_WINDING = 1.05
_FRAGMENT = 0.25  # of a piece's area
_VISIBLE, _CLEAR = 0.6, 0.8  # clarities; a shape with four corners needs less to count as a piece
SURE_ALONE, _CERTAIN = 0.88, 0.93
_UNSETTLED = 0.08  # of an outline
_BURNT_OUT = 0.15  # of an outline
_BLURRED = 0.8  # of an edge's steepness is left


@dataclass(frozen=True, eq=False)
class Shape:
    outline: Points
    kind: Literal["piece"] | RejectKind
    corners: Corners | None = None  # a four-sided piece has them
    holes: Sequence[Points] = ()
    at_border: bool = False  # it reaches the photo's border; a piece only grazes it
    touching: bool = False  # it was split from a neighbour
    certainty: float = 1.0  # the mean probability of its face
    clarity: float = 1.0  # that times the mean probability of its edge
    ambiguity: float = 0.0  # as of its region
    piece_side: float | None = None  # of a section's pieces

    @property
    def side(self) -> float:
        return self.piece_side or breadth(self.outline)

    @cached_property
    def has_tabs(self) -> bool:
        """Say whether tabs or sockets make the outline clearly longer than a band stretched round it."""
        outline = self.outline if len(self.outline) == OUTLINE_POINTS else respace(self.outline)
        hull = cv2.convexHull(as_pairs(outline[::4]).astype(np.float32))
        return perimeter(outline[::4]) > _WINDING * cv2.arcLength(hull, True)

    def is_doubtful(self, usual_side: float, ambiguity: float) -> bool:
        whole = LARGEST_PIECE * self.side**2 > usual_side**2
        clear = self.kind == "piece" and self.corners and whole and self.ambiguity < ambiguity
        return (
            self.kind in ("piece", "unclear") and self.certainty > _VISIBLE and not (clear or self.at_border)
        )

    @property
    def is_regular(self) -> bool:
        return self.kind == "piece" and self.corners is not None and self.corners.cost < REGULAR_COST

    @cached_property
    def is_well_formed(self) -> bool:
        cornered = self.corners is not None and self.corners.cost < 1.5 * REGULAR_COST
        return (
            self.kind == "piece"
            and self.has_tabs
            and self.clarity > (_CLEAR if cornered else (1 + _CLEAR) / 2)
        )

    @property
    def is_piece_like(self) -> bool:
        """Say whether it is worth a message, or only clutter that the mask network half believes in."""
        if self.kind == "section":
            return (self.has_tabs or bool(self.holes)) and (
                self.clarity > _VISIBLE and self.certainty > SURE_ALONE
            )
        if self.kind == "cut off":
            return self.has_tabs and self.certainty > _CERTAIN
        return self.certainty > SURE and (self.has_tabs or self.kind != "piece")

    @cached_property
    def quarters(self) -> Indices:
        """Four points of the outline: the corners, if it has them."""
        return self.corners.indices if self.corners else widest_quad(self.outline)


def length_at_border(outline: Points, extent: complex, reach: float) -> float:
    """Return how much of an outline runs within `reach` of the outermost pixel centres, on the worst side."""
    x, y = outline.real, outline.imag
    near = np.array([x, y, extent.real - 1 - x, extent.imag - 1 - y]) < reach
    return float(((near & shifted(near, 1)) @ np.abs(shifted(outline, 1) - outline)).max() + near.any())


def is_cut_off(outline: Points, extent: complex, reach: float) -> bool:
    return length_at_border(outline, extent, reach) > _GRAZE * breadth(outline)


def trace_region(pyramid: Pyramid, region: Region, pixel: float) -> Shape:
    """Refine and name a region that maps with this `pixel` size showed."""
    side, arrangement = region.side, region.arrangement
    area = (breadth(region.outline) / side) ** 2
    rough = Shape(region.outline, "unclear", certainty=region.certainty, clarity=0)
    if side < LEAST_SIDE:
        return replace(rough, kind="too small")
    if arrangement != "joined" and region.at_border > 3 * _GRAZE * side * (area > _FRAGMENT):
        return replace(rough, kind="cut off", at_border=True)
    if area < _FRAGMENT:
        return replace(rough, kind=_cause(pyramid, region.outline, side))
    outline, clarities = refine(pyramid, region.outline, side * min(area, LARGEST_PIECE) ** 0.5)
    if np.mean(clarities < 0.5) > _UNSETTLED and region.certainty > SURE:  # the edge may lie beyond the band
        outline, clarities = refine(pyramid, outline, side * min(area, LARGEST_PIECE) ** 0.5)
    shape = Shape(
        outline,
        "piece",
        holes=region.holes,
        at_border=region.at_border > 0 or length_at_border(outline, pyramid.extent, 0.5) > 0,
        touching=arrangement != "alone",
        certainty=region.certainty,
        ambiguity=region.ambiguity,
        clarity=float(clarities.mean()) * region.certainty,
    )
    if arrangement == "joined" and _cause(pyramid, outline, side) == "glare" and shape.clarity < _CLEAR:
        return replace(shape, kind="glare")
    if arrangement == "joined":
        return replace(shape, kind="section", piece_side=side)
    if is_cut_off(outline, pyramid.extent, 0.5 + pixel / 2 * (region.at_border > 0)):
        return replace(shape, kind="cut off", at_border=True)
    outline = outline[:: len(outline) // OUTLINE_POINTS]
    shape = replace(shape, outline=outline, corners=find_corners(outline))
    if arrangement == "covered" or (arrangement == "on top" and not shape.is_well_formed):
        return replace(shape, kind="overlapping")
    if shape.clarity < _CLEAR or area > LARGEST_PIECE:
        cause = _cause(pyramid, outline, side)
        spoilt = cause == "blurred" or (cause == "glare" and area > LARGEST_PIECE)
        if spoilt or shape.clarity < (_VISIBLE if shape.corners else _CLEAR):
            return replace(shape, kind=cause)
    return (
        replace(shape, kind="touching")
        if area > LARGEST_PIECE and not shape.corners and arrangement != "alone"
        else shape
    )


def _cause(pyramid: Pyramid, outline: Points, side: float) -> RejectKind:
    """Say why an outline is unclear: part of it is burnt out, or more blur would hardly soften it."""
    points = band_points(smooth(respace(outline), 3), max(side, 1 / BAND_STEP))
    band = as_grey(raster.sample(pyramid.photo, points)).astype(np.float32)
    if _BURNT_OUT < (band[: len(band) // 3] > 250).all(axis=0).mean() < 1 - _BURNT_OUT:
        return "glare"
    sharp, soft = (np.abs(np.diff(cv2.blur(band, (9, rows)), axis=0)).max(axis=0).mean() for rows in (1, 9))
    return "blurred" if soft > _BLURRED * sharp else "unclear"
