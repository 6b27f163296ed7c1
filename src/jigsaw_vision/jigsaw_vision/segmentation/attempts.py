"""Trying one way after another to read a photo, until one clearly shows pieces."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.scenes import Scene, backdrop_scenes, patterned_scenes
from jigsaw_vision.segmentation.shapes import Shape, find_shapes

_CHANCE_COST = 4.0  # of corners
_CLEAR_COST = 5.0
_MAT_AREA = 4  # times that of the pieces found
_COVERED_SHARE, _MANY_SCRAPS = 0.5, 30  # what a patterned backdrop is taken for: one thing, or many


def shapes_on_backdrop(pyramid: Pyramid) -> list[Shape]:
    shapes = best_shapes(backdrop_scenes(pyramid))
    others = [shape for shape in shapes if not shape.corners]
    covered = _area(others) > _COVERED_SHARE * math.prod(pyramid.photo.shape[:2])
    if _are_clear(shapes) or not (covered or len(others) > _MANY_SCRAPS):
        return shapes
    wiped = max((best_shapes([scene]) for scene in patterned_scenes(pyramid)), key=_merit, default=[])
    return max(shapes, wiped, key=_merit) if _are_clear(wiped) else shapes


def best_shapes(scenes: Iterable[Scene]) -> list[Shape]:
    tried = []
    for shapes in map(_unless_chance, chain.from_iterable(map(find_shapes, scenes))):
        tried.append(shapes)
        if _are_clear(shapes):
            break
    return max(tried, key=_merit, default=[])


def _costs(shapes: list[Shape]) -> list[float]:
    return [shape.corners.cost for shape in shapes if shape.corners]


def _area(shapes: Iterable[Shape]) -> float:
    return sum(breadth(shape.outline) ** 2 for shape in shapes)


def _merit(shapes: list[Shape]) -> float:
    """Count the pieces, so that one good one outweighs many blotches."""
    return sum(1 / (1 + math.exp(2 * (cost - _CLEAR_COST))) for cost in _costs(shapes))


def _are_clear(shapes: list[Shape]) -> bool:
    """Say whether there are well-formed pieces, and nothing that may be a mat with more on it."""
    costs, area = _costs(shapes), _area(shape for shape in shapes if shape.corners)
    mats = (shape for shape in shapes if not (shape.corners or shape.cut_off))
    return bool(
        costs and np.median(costs) < _CLEAR_COST and all(_area([mat]) < _MAT_AREA * area for mat in mats)
    )


def _unless_chance(shapes: list[Shape]) -> list[Shape]:
    """Any picture has a few blotches with poor corners. Among many that have none, they are no pieces."""
    costs, whole = _costs(shapes), sum(not shape.cut_off for shape in shapes)
    if not costs or len(costs) > whole / 3 or np.median(costs) < _CHANCE_COST:
        return shapes
    return [replace(shape, corners=None) for shape in shapes]
