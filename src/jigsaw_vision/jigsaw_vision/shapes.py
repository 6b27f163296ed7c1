"""Everything that one scene shows, with the pieces picked out and traced. All in photo pixels."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Points
from jigsaw_vision.corners import Corners, find_corners
from jigsaw_vision.curves import breadth, contains, shifted, turning
from jigsaw_vision.pyramid import level_for
from jigsaw_vision.regions import Raster, Region, find_regions, guess_breadth
from jigsaw_vision.scenes import Scene, survey_level
from jigsaw_vision.splitting import split_clump

LEAST_BREADTH = 16  # pixels
_MASK_BREADTH = 70  # the least that a piece measures in the masks
_MAX_ENLARGED = 4_000_000  # pixels

# Lengths are fractions of a piece's breadth.
_SAME_PLACE, _SAME_BREADTH = 0.012, 0.04
_MAYBE_TWO = 1.25
_TOO_SMALL = 0.5
_BATCH = 64  # outlines traced at a time


@dataclass(frozen=True, eq=False)
class Shape:
    outline: Points
    corners: Corners | None = None  # a piece has them
    holes: tuple[Points, ...] = ()
    cut_off: bool = False
    touching: bool = False


def find_shapes(scene: Scene) -> list[Shape]:
    level = survey_level(scene.pyramid)
    masks = scene.masks(level)
    guess = guess_breadth(masks[0])
    if guess is None or (size := guess * 2**level) < LEAST_BREADTH:
        return []
    finest = -1 if 4 * np.prod(scene.pyramid.photo.shape[:2]) < _MAX_ENLARGED else 0
    if (finer := max(level_for(size, _MASK_BREADTH), finest)) < level:
        level, masks = finer, scene.masks(finer)
    raster = Raster(level, *masks[0].shape)
    readings = [find_regions(mask, raster, size / 2**level) for mask in masks]
    whole = _distinct([region for regions in readings for region in regions], size)
    size = _usual_breadth([region for region in whole if region.corners], size)
    candidates, remains = _split_clumps(whole, raster, size)
    pieces = _choose(scene, candidates, size)
    others = [part for region in readings[0] for part in remains.get(region, [region])]
    return pieces + _unclaimed(others, pieces, raster, size)


def _distinct(regions: list[Region], size: float) -> list[Region]:
    """Drop the regions that an earlier reading gave too."""
    centres = np.array([region.centre for region in regions])
    breadths = np.array([region.breadth for region in regions])
    return [
        region
        for index, region in enumerate(regions)
        if not np.any(
            (np.abs(centres[:index] - region.centre) < _SAME_PLACE * size)
            & (np.abs(breadths[:index] - region.breadth) < _SAME_BREADTH * size)
        )
    ]


def _usual_breadth(pieces: list[Region], otherwise: float) -> float:
    breadths = [piece.breadth for piece in pieces if piece.breadth > _TOO_SMALL * otherwise]
    return float(np.median(breadths)) if breadths else otherwise


def _split_clumps(
    regions: list[Region], raster: Raster, size: float
) -> tuple[list[Region], dict[Region, list[Region]]]:
    """Return every region or part of one that has corners, and the parts of each region that was split."""
    candidates, splits = [], {}
    for region in regions:
        parts = []
        if region.corners is None or region.breadth > _MAYBE_TWO * size:
            parts = split_clump(region, raster, size)
        if parts and (region.corners is None or all(part.corners for part in parts)):
            splits[region] = parts
        candidates += [part for part in splits.get(region, [region]) if part.corners]
    return [each for each in _distinct(candidates, size) if each.breadth > _TOO_SMALL * size], splits


def _choose(scene: Scene, candidates: list[Region], size: float) -> list[Shape]:
    """Trace the candidates, and keep the best of those that lie in one place."""
    rated = []
    for start in range(0, len(candidates), _BATCH):
        batch = candidates[start : start + _BATCH]
        outlines, clarities = scene.trace(np.array([region.outline for region in batch]), size)
        for region, outline, clarity in zip(batch, outlines, clarities, strict=True):
            if corners := find_corners(outline):
                shape = Shape(outline, corners, touching=region.touching)
                rated.append((_flaws(outline, corners, clarity, size), region.centre, shape))
    chosen: list[Shape] = []
    centres = np.empty(0, complex)
    for _, centre, shape in sorted(rated, key=lambda entry: entry[0]):
        near = np.flatnonzero(np.abs(centres - centre) < size)
        if not any(contains(chosen[i].outline, centre) or contains(shape.outline, centres[i]) for i in near):
            chosen.append(shape)
            centres = np.append(centres, centre)
    return [chosen[index] for index in np.lexsort((centres.real, centres.imag))]


def _flaws(outline: Points, corners: Corners, clarity: float, size: float) -> float:
    """Rate an outline: print that was taken for backdrop leaves kinks, and a shadow a soft edge."""
    bends = turning(outline, 3)
    kinks = np.abs(bends - (shifted(bends, 6) + shifted(bends, -6)) / 2)
    kinks[(corners.indices[:, None] + np.arange(-9, 10)) % len(outline)] = 0
    return 0.3 * corners.cost + float((kinks**2).sum()) - 20 * clarity - 20 * breadth(outline) / size


def _unclaimed(regions: list[Region], pieces: list[Shape], raster: Raster, size: float) -> list[Shape]:
    """Return the regions that are more than the pieces in them."""
    centres = np.array([piece.outline.mean() for piece in pieces])
    areas = np.array([breadth(piece.outline) ** 2 for piece in pieces])
    shapes = []
    for region in regions:
        near = np.flatnonzero(np.abs(centres - region.centre) < 2 * region.breadth + size)
        if (
            any(contains(pieces[index].outline, region.centre) for index in near)
            and region.breadth < _MAYBE_TWO * size
        ):
            continue
        inside = [index for index in near if contains(region.contour, centres[index])]
        inside = [i for i in inside if not any(contains(hole, centres[i]) for hole in region.holes)]
        if not inside or region.breadth**2 - 1.25 * areas[inside].sum() > (_TOO_SMALL * size) ** 2:
            shapes.append(Shape(region.contour, None, region.holes, region.cut_off))
    return shapes
