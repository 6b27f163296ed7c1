"""Everything that one scene shows, with the pieces picked out and traced. All in photo pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from jigsaw_core.geometry import Points, contains
from jigsaw_vision.outlines.corners import Corners
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.pyramid import level_for
from jigsaw_vision.segmentation.choosing import Candidate
from jigsaw_vision.segmentation.regions import (
    Region,
    find_regions,
    with_open_sockets,
)
from jigsaw_vision.segmentation.scenes import Scene, survey_level
from jigsaw_vision.segmentation.sizing import LEAST_BREADTH, are_promising, guess_breadths, usual_breadth
from jigsaw_vision.segmentation.splitting import split_clump

_LEAST_AMONG_BLOTCHES = 24  # pixels
_MASK_BREADTH = 70  # the least that a piece measures in the masks
_FEW_REGIONS, _MANY_REGIONS = 100, 1500
_MAX_ENLARGED = 1_000_000  # pixels of a photo that may be enlarged for them
_LEAST_RECTANGLES, _RECTANGLE_SHARE = 5, 0.8

# Lengths are fractions of a piece's breadth.
_SAME_PLACE = 0.006
_SAME_BREADTH = 0.08  # an outline that is only fatter finds the same edge
_SAME_CLUMP = 0.03  # but a thinner clump shows its necks better
_MISJUDGED = 1.6  # a first guess at the breadth that is this far out chose the wrong level
_MAYBE_TWO = 1.25
_TOO_SMALL, _TOO_LARGE = 0.5, 3.0


@dataclass(frozen=True, eq=False)
class Shape:
    outline: Points
    corners: Corners | None = None  # a piece has them
    holes: Sequence[Points] = ()
    cut_off: bool = False  # it reaches the photo's border; a piece only grazes it
    touching: bool = False  # it was split from a neighbour


def find_shapes(scene: Scene) -> Iterator[list[Shape]]:
    """Yield the shapes for each size that the pieces may have, the likeliest first."""
    tried: list[float] = []
    for size in guess_breadths(scene.glance(survey_level(scene.pyramid))):
        if size >= LEAST_BREADTH and all(_misjudged(size, other) for other in tried):
            tried.append(size)
            yield _shapes_of_size(scene, size)


def _misjudged(guess: float, size: float) -> bool:
    return max(guess / size, size / guess) > _MISJUDGED


def _shapes_of_size(scene: Scene, size: float) -> list[Shape]:
    level, plainest, regions = _read_regions(scene, size)
    guess, size = size, usual_breadth(regions, size)
    if _misjudged(guess, size):
        level, plainest, regions = _read_regions(scene, size)
    promising = are_promising(regions)
    splittable = promising or len(regions) < _FEW_REGIONS  # a picture's blotches can be cut in endless ways
    regions += filter(None, [with_open_sockets(region, size) for region in regions])
    candidates, parts = _split_clumps(regions, size, splittable)
    traced = _without_rectangles(scene.trace(candidates, level, size))
    if traced and not (scene.vouches_for(traced, promising) and (promising or size > _LEAST_AMONG_BLOTCHES)):
        traced = []
    pieces = [
        Shape(each.outline, each.corners, cut_off=each.region.at_border > 0, touching=each.region.touching)
        for each in traced
    ]
    taken = {each.region for each in traced}
    others = [part for region in plainest for part in parts.get(region, [region]) if part not in taken]
    return pieces + _unclaimed(others, pieces, size)


def _read_regions(scene: Scene, size: float) -> tuple[int, list[Region], list[Region]]:
    """Return the level that suits pieces of this size, its first reading's regions, and those of all."""
    finest = -1 if np.prod(scene.pyramid.photo.shape[:2]) < _MAX_ENLARGED else 0
    level = min(max(level_for(size, _MASK_BREADTH), finest), survey_level(scene.pyramid))
    readings = [find_regions(reading, size) for reading in scene.readings(level)]
    regions = _distinct(list(chain(*readings)), size)
    is_texture = len(regions) >= _MANY_REGIONS and not are_promising(regions)
    return (level, [], []) if is_texture else (level, readings[0], regions)


def _distinct(regions: list[Region], size: float) -> list[Region]:
    """Drop the regions that an earlier reading gave too."""
    if len(regions) < 2:
        return regions
    centres = np.array([region.centre for region in regions])
    breadths = np.array([region.breadth for region in regions])
    clumped = (breadths > _MAYBE_TWO * size) | [region.touching for region in regions]
    tolerances = np.where(clumped, _SAME_CLUMP, _SAME_BREADTH) * size
    return [
        region
        for index, region in enumerate(regions)
        if not (
            (np.abs(centres[:index] - region.centre) < _SAME_PLACE * size)
            & (np.abs(breadths[:index] - region.breadth) < tolerances[index])
        ).any()
    ]


def _split_clumps(
    regions: list[Region], size: float, splittable: bool
) -> tuple[list[Region], dict[Region, list[Region]]]:
    """Return every region or part of one that has corners, and the parts of each region that was split."""
    candidates, parts = [], {}
    for region in regions:
        if splittable and (region.corners is None or region.breadth > _MAYBE_TWO * size):
            split = split_clump(region, size)
            if split.parts and (region.corners is None or split.parts[-1].corners):
                parts[region] = split.parts
                candidates += split.parts + split.alternatives
                continue
        candidates.append(region)
    sized = [each for each in candidates if _TOO_SMALL < each.breadth / size < _TOO_LARGE]
    return _distinct([each for each in sized if each.corners], size), parts


def _without_rectangles(found: list[Candidate]) -> list[Candidate]:
    """A rectangle is a marker, a card or a mat, unless the puzzle is cut into them."""
    shaped = [each for each in found if each.corners and not each.corners.flat]
    rectangles = len(found) - len(shaped)
    return found if rectangles >= max(_LEAST_RECTANGLES, _RECTANGLE_SHARE * len(found)) else shaped


def _unclaimed(regions: list[Region], pieces: list[Shape], size: float) -> list[Shape]:
    """Return the regions that are more than the pieces in them."""
    centres = np.array([piece.outline.mean() for piece in pieces])
    shapes = []
    for region in regions:
        near = np.flatnonzero(np.abs(centres - region.centre) < 2 * region.breadth + size)
        if not _is_claimed(region, [pieces[index] for index in near], size):
            shapes.append(Shape(region.contour, None, region.holes, region.at_border > 0))
    return shapes


def _is_claimed(region: Region, pieces: list[Shape], size: float) -> bool:
    if region.breadth < _MAYBE_TWO * size and any(contains(piece.outline, region.centre) for piece in pieces):
        return True
    areas = [
        breadth(piece.outline) ** 2
        for piece in pieces
        if contains(region.contour, centre := piece.outline.mean())
        and not any(contains(hole, centre) for hole in region.holes)
    ]
    return bool(areas) and region.breadth**2 - _MAYBE_TWO * sum(areas) < (_TOO_SMALL * size) ** 2
