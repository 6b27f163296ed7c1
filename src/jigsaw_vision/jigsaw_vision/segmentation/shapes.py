"""Everything that one scene shows, with the pieces picked out and traced. All in photo pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from jigsaw_core.geometry import Points, contains
from jigsaw_vision.outlines.corners import Corners
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.pyramid import level_for
from jigsaw_vision.segmentation.choosing import Candidate
from jigsaw_vision.segmentation.regions import Region, find_regions, guess_breadth, with_open_sockets
from jigsaw_vision.segmentation.scenes import Scene, survey_level
from jigsaw_vision.segmentation.splitting import split_clump

_LEAST_BREADTH = 16  # pixels
_MASK_BREADTH = 70  # the least that a piece measures in the masks
_SHAPELY = 6.5  # corner cost
_MANY_REGIONS, _SAMPLE, _SHAPELY_SHARE = 1500, 100, 0.25
_MAX_ENLARGED = 1_000_000  # pixels of a photo that may be enlarged for them
_LEAST_RECTANGLES, _RECTANGLE_SHARE = 5, 0.8

# Lengths are fractions of a piece's breadth.
_SAME_PLACE = 0.006
_SAME_BREADTH = 0.08  # an outline that is only fatter finds the same edge
_SAME_CLUMP = 0.03  # but a thinner clump shows its necks better
_MISJUDGED = 1.6  # a first guess at the breadth that is this far out chose the wrong level
_MAYBE_TWO = 1.25
_TOO_SMALL = 0.5


@dataclass(frozen=True, eq=False)
class Shape:
    outline: Points
    corners: Corners | None = None  # a piece has them
    holes: Sequence[Points] = ()
    cut_off: bool = False  # it reaches the photo's border; a piece only grazes it
    touching: bool = False  # it was split from a neighbour


def find_shapes(scene: Scene) -> list[Shape]:
    size = guess_breadth(scene.glance(survey_level(scene.pyramid)))
    if size < _LEAST_BREADTH:
        return []
    level, readings = _read_regions(scene, size)
    regions = _distinct(list(chain(*readings)), size)
    if _is_texture(regions):
        return []
    guess, size = size, _usual_breadth(regions, size)
    if max(guess / size, size / guess) > _MISJUDGED:
        level, readings = _read_regions(scene, size)
        regions = _distinct(list(chain(*readings)), size)
    regions += filter(None, [with_open_sockets(region, size) for region in regions])
    candidates, parts = _split_clumps(regions, size)
    traced = _without_rectangles(scene.trace(candidates, level, size))
    pieces = [
        Shape(each.outline, each.corners, cut_off=each.region.at_border > 0, touching=each.region.touching)
        for each in traced
    ]
    taken = {each.region for each in traced}
    others = [part for region in readings[0] for part in parts.get(region, [region]) if part not in taken]
    return pieces + _unclaimed(others, pieces, size)


def _read_regions(scene: Scene, size: float) -> tuple[int, list[list[Region]]]:
    """Return the pyramid level that suits pieces of this size, and the regions of each reading of it."""
    finest = -1 if np.prod(scene.pyramid.photo.shape[:2]) < _MAX_ENLARGED else 0
    level = min(max(level_for(size, _MASK_BREADTH), finest), survey_level(scene.pyramid))
    return level, [find_regions(reading, size) for reading in scene.readings(level)]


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


def _is_texture(regions: list[Region]) -> bool:
    """Say, from a sample, whether thousands of regions are a pattern and not worth examining."""
    if len(regions) < _MANY_REGIONS:
        return False
    sample = regions[:: len(regions) // _SAMPLE]
    return np.mean([each.corner_cost < _SHAPELY for each in sample]).item() < _SHAPELY_SHARE


def _usual_breadth(regions: list[Region], guess: float) -> float:
    """Return the median, by area, of the regions that have a piece's shape."""
    breadths = np.sort(
        [each.breadth for each in regions if each.corner_cost < _SHAPELY and not each.is_rectangle]
    )
    if not len(breadths):
        return guess
    areas = np.cumsum(breadths**2)
    return max(_LEAST_BREADTH, float(breadths[np.searchsorted(areas, 0.4 * areas[-1])]))


def _split_clumps(regions: list[Region], size: float) -> tuple[list[Region], dict[Region, list[Region]]]:
    """Return every region or part of one that has corners, and the parts of each region that was split."""
    candidates, parts = [], {}
    for region in regions:
        if region.corners is None or region.breadth > _MAYBE_TWO * size:
            split = split_clump(region, size)
            if split.parts and (region.corners is None or split.parts[-1].corners):
                parts[region] = split.parts
                candidates += split.parts + split.alternatives
                continue
        candidates.append(region)
    candidates = [each for each in candidates if each.breadth > _TOO_SMALL * size and each.corners]
    return _distinct(candidates, size), parts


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
