"""The published spanning-tree method (Gallagher 2012, as described by Zanoci and Andress 2016)."""

import cv2
import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.solution import STEPS, Grid
from jigsaw_solver.grid.beam import HOLE
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.frames import extent, ways_round
from jigsaw_solver.matching.tile_edges import Edges
from jigsaw_solver.sides import piece_of, side_after, sides_of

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


def arrange_by_tree(edges: Edges, grid: Grid | None, upright: bool) -> Indices:
    """Return the side that faces up in each cell."""
    if len(edges.strips) > 4 * MAX_TILES:
        raise InputError(f"the baseline takes at most {MAX_TILES} tiles; the default method takes more")
    costs = mgc_costs(edges)
    tree = spanning_tree(by_second_best(costs))
    return fill(trim(tree, ways_round(grid, upright) if grid else (extent(tree),)), costs)


def by_second_best(costs: Floats) -> Floats:
    """Divide each side's costs by its second lowest, so that clear choices come first."""
    second_best = np.partition(costs, 1, axis=1)[:, 1:2] + _EPSILON
    return (costs + _EPSILON) / np.where(np.isfinite(second_best), second_best, 1)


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


def spanning_tree(weights: Floats) -> Board:
    """Run Kruskal's algorithm, passing over seams that would put two tiles in one cell."""
    board, taken = Board.loose(len(weights) // 4), -np.inf
    # Sorting in batches spares the millions of seams whose sides are soon closed.
    while len(board.sizes) > 1:
        sides = np.flatnonzero(board.is_open)
        table = weights[np.ix_(sides, sides)]
        waiting = table[(table > taken) & np.isfinite(table)]
        if not len(waiting):
            break
        rank = min(_FIRST_BATCH * len(sides), len(waiting) - 1)
        limit = np.partition(waiting, rank)[rank]
        pairs = np.argwhere((table > taken) & (table <= limit))
        board, taken = board.joined(sides[pairs[np.argsort(table[*pairs.T], kind="stable")]]) or board, limit
    return board


def trim(tree: Board, frames: tuple[Grid, ...]) -> Indices:
    """Return the cells of the frame that holds the most of the largest group."""
    tiles, margin = tree.largest, max(map(max, frames))
    at = (tree.cell[tiles] - tree.corners[tree.sizes.argmax()]).conj()
    cells = np.full(np.add(extent(tree), margin), HOLE)
    cells[at.imag.astype(np.intp), at.real.astype(np.intp)] = tree.top[tiles]
    filled = (cells >= 0).astype(np.uint8)

    def best_window(frame: Grid) -> Indices:
        held = cv2.matchTemplate(filled, np.ones(frame, np.uint8), cv2.TM_CCORR).round()
        row, col = np.unravel_index(held.argmax(), held.shape)
        return cells[row : row + frame[0], col : col + frame[1]]

    return max(map(best_window, frames), key=lambda window: np.count_nonzero(window >= 0))


def fill(cells: Indices, costs: Floats) -> Indices:
    """Among the holes with the most neighbours, fill the one with the cheapest tile, and repeat."""
    padded, ways = np.pad(cells, 1, constant_values=HOLE), np.arange(4)
    cells = padded[1:-1, 1:-1]
    tiles = np.arange(len(costs) // 4)
    while len(holes := np.argwhere(cells < 0)) and len(free := np.setdiff1d(tiles, piece_of(cells))):
        beside = padded[*(holes[:, None] + 1 + np.array(STEPS)).T].T
        best = (counts := (beside >= 0).sum(axis=1)) == counts.max()
        holes, beside, tops = holes[best], beside[best], sides_of(free)
        seams = costs[side_after(beside, ways + 2)[:, None], side_after(tops[:, None], ways)]
        hole, choice = divmod(int(np.where(beside[:, None] >= 0, seams, 0).sum(axis=2).argmin()), len(tops))
        cells[*holes[hole]] = tops[choice]
    return cells
