"""The published spanning-tree method (Gallagher 2012, as described by Zanoci and Andress 2016)."""

from itertools import chain

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats
from jigsaw_core.progress import Progress
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.indices import side_after, sides_of
from jigsaw_solver.grid.mosaic import Mosaic, mosaic_of, neighbours, sides_around, spare_tiles
from jigsaw_solver.tiles.edges import Edges
from jigsaw_solver.tiles.frame import Frame

MAX_TILES = 2500  # the method holds every pair of sides in memory

_COVARIANCE_FLOOR = 1e-6  # the paper has none; this only gives a plain side's covariance an inverse
_EPSILON = 1e-3
_FIRST_BATCH = 8  # seams a side, sorted before the tree is begun


def ssd_costs(edges: Edges) -> Floats:
    """Return the sum of squared differences across every seam."""
    outer = edges.strips[:, 0].astype(np.float64)
    return _forbid(edges, _mahalanobis(outer, np.broadcast_to(np.eye(3), (len(outer), 3, 3)), outer))


def mgc_costs(edges: Edges) -> Floats:
    """Return the Mahalanobis gradient compatibility of every seam."""
    outer = edges.strips[:, 0].astype(np.float64)
    gradients = outer - edges.strips[:, 1]
    mean = gradients.mean(axis=1, keepdims=True)
    covariance = (gradients - mean).swapaxes(1, 2) @ (gradients - mean) / (outer.shape[1] - 1)
    costs = _mahalanobis(outer + mean, np.linalg.inv(covariance + _COVARIANCE_FLOOR * np.eye(3)), outer)
    return _forbid(edges, costs + costs.T)


def arrange_by_tree(edges: Edges, frame: Frame, progress: Progress) -> Mosaic:
    if len(edges.strips) > 4 * MAX_TILES:
        raise InputError(
            f"the baseline method takes at most {MAX_TILES} tiles; the default method takes more"
        )
    progress("Growing the spanning tree", 0, 1)
    costs = mgc_costs(edges) + _EPSILON
    second_best = np.partition(costs, 1, axis=1)[:, 1:2]
    weights = costs / np.where(np.isfinite(second_best), second_best, 1)
    return _fill(frame.trim(_spanning_tree(weights)), costs, frame)


def _mahalanobis(expected: Floats, precision: Floats, outer: Floats) -> Floats:
    """Sum each side's (pixel - expected) · precision · (pixel - expected) over every other side's pixels."""
    count, pull = len(outer), expected @ precision
    squares = precision.reshape(count, 9) @ (outer.swapaxes(1, 2) @ outer).reshape(count, 9).T
    squares -= 2 * pull.reshape(count, -1) @ outer[:, ::-1].reshape(count, -1).T
    squares += (pull * expected).sum(axis=(1, 2))[:, None]
    return squares.astype(np.float32).clip(min=0)


def _forbid(edges: Edges, costs: Floats) -> Floats:
    sides = np.arange(len(costs))
    costs[edges.cannot_meet(sides[:, None], sides)] = np.inf
    return costs


def _spanning_tree(weights: Floats) -> Mosaic:
    """Run Kruskal's algorithm, passing over seams that would put two tiles in one cell."""
    forest = Forest(len(weights) // 4)
    sides, taken = np.arange(len(weights)), -np.inf
    # Sorting in batches spares the millions of seams whose sides are soon closed.
    while len(forest.group_of[0]) < len(forest.group_of):
        sides = sides[[forest.partner(side) is None for side in sides.tolist()]]
        table = weights[np.ix_(sides, sides)]
        waiting = table[(table > taken) & np.isfinite(table)]
        if not len(waiting):
            break
        rank = min(_FIRST_BATCH * len(sides), len(waiting) - 1)
        limit = np.partition(waiting, rank)[rank]
        first, second = np.nonzero((table > taken) & (table <= limit))
        order = np.argsort(table[first, second], kind="stable")
        for seam in zip(sides[first[order]].tolist(), sides[second[order]].tolist(), strict=True):
            forest.join(*seam)
        taken = limit
    return mosaic_of(forest, forest.groups()[0])


def _fill(mosaic: Mosaic, costs: Floats, frame: Frame) -> Mosaic:
    """Among the holes with the most neighbours, fill the one with the cheapest tile, and repeat."""
    free = spare_tiles(mosaic, len(costs) // 4)
    while free:
        frame = frame.covering(mosaic)
        beside = set(chain.from_iterable(map(neighbours, mosaic))) - mosaic.keys()
        holes = {cell: list(sides_around(mosaic, cell)) for cell in beside if frame.admits(cell)}
        if not holes:
            break
        most, tops = max(map(len, holes.values())), sides_of(np.fromiter(free, np.intp))
        cells = [cell for cell, around in holes.items() if len(around) == most]
        totals = np.array(
            [sum(costs[side, side_after(tops, way)] for way, side in holes[cell]) for cell in cells]
        )
        hole, choice = divmod(int(totals.argmin()), len(tops))
        mosaic[cells[hole]] = int(tops[choice])
        free.remove(tops[choice] >> 2)
    return mosaic
