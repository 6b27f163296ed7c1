"""Everything piece-like that a photo shows, traced and named. All in photo pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Indices, Points, as_pairs
from jigsaw_core.images import as_grey
from jigsaw_core.pieces import RejectKind
from jigsaw_vision.model.inputs import BAND_STEP, SIDE, band_points
from jigsaw_vision.outlines.corners import REGULAR_COST, Corners, find_corners, widest_quad
from jigsaw_vision.outlines.curves import OUTLINE_POINTS, breadth, perimeter, respace, shifted, smooth
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.refinement import Edge, refine, refine_all
from jigsaw_vision.segmentation.regions import Arrangement, Region
from jigsaw_vision.segmentation.thresholds import (
    CERTAIN,
    DOUBTFUL_SHARE,
    FRAGMENT,
    LARGEST_PIECE,
    LEAST_SIDE,
    LIKELY,
    SURE,
)

_GRAZE = 0.2  # a tab or corner that meets the photo's border for no more of a side has lost next to nothing
_WINDING = 1.05  # an outline with a tab or socket is this much longer than its convex hull
_BURNT_OUT = 0.15  # of an outline
_BLURRED = 0.8  # of an edge's steepness is left


@dataclass(frozen=True, eq=False)
class Shape:
    outline: Points
    kind: Literal["piece"] | RejectKind
    corners: Corners | None = None  # a four-sided piece has them
    holes: Sequence[Points] = ()
    at_border: bool = False  # it comes so near the photo's border that a tab may be missing
    touching: bool = False  # it was split from a neighbour
    certainty: float = 1.0  # the mean probability of its face
    clarity: float = 1.0  # that times the mean probability of its edge
    ambiguity: float = 0.0  # as of its region
    piece_side: float | None = None  # of a section's pieces
    cells: Sequence[Points] = ()  # the four corners of some of them

    @cached_property
    def centre(self) -> complex:
        return complex(self.outline.mean())

    @cached_property
    def side(self) -> float:
        return self.piece_side or breadth(self.outline)

    @property
    def edge_clarity(self) -> float:
        return self.clarity / self.certainty

    @cached_property
    def has_tabs(self) -> bool:
        """Say whether tabs or sockets make the outline clearly longer than its convex hull."""
        outline = self.outline if len(self.outline) == OUTLINE_POINTS else respace(self.outline)
        hull = cv2.convexHull(as_pairs(outline[::4]).astype(np.float32))
        return perimeter(outline[::4]) > _WINDING * cv2.arcLength(hull, True)

    def is_doubtful(self, usual_side: float, on_pattern: bool) -> bool:
        """Say whether a closer look may give it a better outline."""
        if self.kind not in ("piece", "unclear") or self.certainty < LIKELY:
            return False
        unsure = self.kind == "unclear" or self.ambiguity > DOUBTFUL_SHARE
        return on_pattern or unsure or self.may_be_part(usual_side)

    def may_be_part(self, usual_side: float) -> bool:
        """Say whether a line of print may have cut it off the rest of its piece."""
        return self.touching or not self.corners or self.is_small(usual_side)

    def is_small(self, usual_side: float) -> bool:
        return LARGEST_PIECE * self.side**2 < usual_side**2

    @property
    def is_regular(self) -> bool:
        return self.kind == "piece" and self.corners is not None and self.corners.cost < REGULAR_COST

    @cached_property
    def is_well_formed(self) -> bool:
        cornered = self.corners is not None and self.corners.cost < 1.5 * REGULAR_COST
        return (
            self.kind == "piece" and self.has_tabs and self.clarity > (SURE if cornered else (1 + SURE) / 2)
        )

    @property
    def is_piece_like(self) -> bool:
        """Say whether it is worth a message, or probably only clutter."""
        if self.kind == "section":
            return (
                (self.has_tabs or bool(self.holes) or len(self.cells) > 1)
                and self.clarity > SURE * CERTAIN
                and self.certainty > SURE
            )
        if self.kind == "cut off":
            return self.has_tabs and self.certainty > CERTAIN
        if self.kind == "unclear" and self.corners and self.has_tabs and self.clarity > LIKELY:
            return True
        if self.kind == "unclear" and self.ambiguity > 0.5:
            return False
        return self.certainty > SURE and (self.has_tabs or self.kind != "piece")

    @cached_property
    def quarters(self) -> Indices:
        """Four points of the outline: the corners, if it has them."""
        return self.corners.indices if self.corners else widest_quad(self.outline)


def length_at_border(outline: Points, extent: complex, reach: float) -> float:
    """Return how much of an outline runs within `reach` of the outermost pixel centres, on the worst side."""
    x, y = outline.real, outline.imag
    near = np.array([x, y, extent.real - 1 - x, extent.imag - 1 - y]) < reach
    if not near.any():
        return 0.0
    return float(((near & shifted(near, 1)) @ np.abs(shifted(outline, 1) - outline)).max() + 1)


def is_cut_off(outline: Points, extent: complex, reach: float) -> bool:
    return length_at_border(outline, extent, reach) > _GRAZE * breadth(outline)


def trace_regions(pyramid: Pyramid, regions: Sequence[Region], pixel: float) -> list[Shape]:
    """Refine and name the regions that maps with this `pixel` size showed."""
    unfit = {region: _unfit(pyramid, region, pixel) for region in regions}
    edges = refine_all(pyramid, [(each.outline, _own_side(each)) for each in regions if not unfit[each]])
    return [unfit[region] or _named(pyramid, region, next(edges), pixel) for region in regions]


def _own_side(region: Region) -> float:
    return min(breadth(region.outline), LARGEST_PIECE**0.5 * region.side)


def _unfit(pyramid: Pyramid, region: Region, pixel: float) -> Shape | None:
    """Return a region's shape if it is not worth refining."""
    side, is_fragment = region.side, breadth(region.outline) ** 2 < FRAGMENT * region.side**2
    rough = partial(Shape, region.outline, certainty=region.certainty, clarity=0)
    if side < LEAST_SIDE:
        return rough("too small")
    at_border = length_at_border(region.outline, pyramid.extent, pixel)
    if region.arrangement != "joined" and at_border > (0 if is_fragment else 3 * _GRAZE * side):
        return rough("cut off", at_border=True)
    return rough(_cause(pyramid, region.outline, side)) if is_fragment else None


def _named(pyramid: Pyramid, region: Region, edge: Edge, pixel: float) -> Shape:
    (outline, clarities), side, arrangement = edge, region.side, region.arrangement
    if np.mean(clarities < 0.5) > 2 * DOUBTFUL_SHARE and region.certainty > SURE:
        # The edge may lie beyond the band, which now moves towards it.
        outline, clarities = refine(pyramid, outline, _own_side(region))
    coarse = outline[:: len(outline) // OUTLINE_POINTS]
    shape = Shape(
        coarse,
        "piece",
        find_corners(coarse),
        region.holes,
        at_border=length_at_border(region.outline, pyramid.extent, 2 * side / SIDE) > 0,
        touching=arrangement != "alone",
        certainty=region.certainty,
        ambiguity=region.ambiguity,
        clarity=float(clarities.mean()) * region.certainty,
    )
    is_single = breadth(region.outline) ** 2 < (LARGEST_PIECE + FRAGMENT) * side**2
    if arrangement == "joined" and is_single and shape.corners and shape.is_well_formed:
        shape = replace(shape, touching=False)  # one large piece, whose print has lines like seams
    elif arrangement == "joined":
        if shape.clarity < SURE and _cause(pyramid, outline, side) == "glare":
            return replace(shape, outline=outline, corners=None, kind="glare")
        holes = [refine(pyramid, hole[::-1], side)[0][::-1] for hole in region.holes]
        return replace(shape, outline=outline, corners=None, kind="section", holes=holes, piece_side=side)
    grazes = shape.at_border and length_at_border(region.outline, pyramid.extent, pixel) > 0
    if is_cut_off(outline, pyramid.extent, 0.5 + pixel / 2 * grazes):
        return replace(shape, kind="cut off", at_border=True)
    fault = _fault(pyramid, shape, arrangement, side)
    return replace(shape, kind=fault) if fault else shape


def _fault(pyramid: Pyramid, shape: Shape, arrangement: Arrangement, side: float) -> RejectKind | None:
    """Say why a traced shape cannot be used as a piece, if it cannot."""
    if arrangement == "covered" or (arrangement == "on top" and not shape.is_well_formed):
        return "overlapping"
    if shape.touching and shape.ambiguity > FRAGMENT:  # it may be part of a section that the network missed
        return "unclear"
    oversized = shape.side**2 > LARGEST_PIECE * side**2
    if shape.clarity < SURE or oversized:
        cause = _cause(pyramid, shape.outline, side)
        spoilt = cause == "blurred" or (cause == "glare" and oversized)
        if spoilt or shape.clarity < (LIKELY if shape.corners else SURE):
            return cause
    return "touching" if oversized and shape.touching and not shape.corners else None


def _cause(pyramid: Pyramid, outline: Points, side: float) -> RejectKind:
    """Say why an outline is unclear: part of it is burnt out, or more blur would hardly soften it."""
    points = band_points(smooth(respace(outline), 3)[::3], max(side, 1 / BAND_STEP))
    band = as_grey(raster.sample(pyramid.photo, points)).astype(np.float32)
    if _BURNT_OUT < (band[: len(band) // 3] > 250).all(axis=0).mean() < 1 - _BURNT_OUT:
        return "glare"
    sharp, soft = (np.abs(np.diff(cv2.blur(band, (3, rows)), axis=0)).max(axis=0).mean() for rows in (1, 9))
    return "blurred" if soft > _BLURRED * sharp else "unclear"
