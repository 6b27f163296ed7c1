"""The rectangles that the pieces could fill, and where a group lies in one."""

import math

import numpy as np

from jigsaw_core.geometry import Flags
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.board import Board
from jigsaw_solver.matching.model import SeamModel

_MISCOUNT = 0.05  # the share by which pieces or straight sides may be miscounted, beyond a few
_LEAST_BORDER_SEEN = 0.7
_MOST_FRAMES = 3


def extent(board: Board) -> Grid:
    """Return the rows and columns of the largest group."""
    rows, cols = board.extents[board.sizes.argmax()].tolist()
    return rows, cols


def ways_round(grid: Grid, upright: bool) -> tuple[Grid, ...]:
    return (grid,) if upright or grid[0] == grid[1] else (grid, (grid[1], grid[0]))


def holds(frames: tuple[Grid, ...], board: Board) -> bool:
    """Say whether a frame holds the largest group, but for less than one line of pieces."""
    cells = board.cell[board.largest]

    def outside(along: np.ndarray, length: int) -> int:
        counts = np.bincount((along - along.min()).astype(np.intp))
        return len(cells) - int(np.convolve(counts, np.ones(length, int)).max())

    return any(
        outside(cells.imag, rows) + outside(cells.real, cols) < min(rows, cols) for rows, cols in frames
    )


def counted_grids(straight: Flags, hides_border: bool = False) -> list[Grid]:
    """Return the sizes with a cell for each piece, likeliest first, whose border suits the straight sides."""
    count, border = len(straight) // 4, np.count_nonzero(straight)
    grids = sorted(((rows, count // rows) for rows in range(1, count + 1) if count % rows == 0), key=sum)
    fitting = [grid for grid in grids if _LEAST_BORDER_SEEN <= border / (2 * sum(grid)) <= 1 + _MISCOUNT]
    squarest = [grid for grid in fitting if sum(grid) <= (1 + 2 * _MISCOUNT) * sum(fitting[0])]
    return grids if hides_border else squarest


def is_whole_box(model: SeamModel, grid: Grid | None) -> bool:
    """Say whether the counts of pieces and straight sides are about those of one whole puzzle."""
    count = len(model.straight) // 4
    if grid:
        return math.prod(grid) == count
    return model.hides_border or model.straight.sum() >= _LEAST_BORDER_SEEN * 4 * math.sqrt(count)


def likely_grids(model: SeamModel, sure: Board, guess: Board) -> list[Grid]:
    """Return the sizes that suit the counts, and hold the largest sure group."""
    upright, count = model.tops is not None, len(sure.group)
    counted = [
        grid for grid in counted_grids(model.straight, model.hides_border) if upright or grid[0] <= grid[1]
    ]
    grids = [grid for grid in counted if holds(ways_round(grid, upright), sure)][:_MOST_FRAMES]
    # With a few pieces missing or to spare, only a group shows the frame. A border will bear out a guess.
    for board in (sure,) if model.hides_border else (sure, guess):
        cells = math.prod(spanned := extent(board))
        if abs(cells - count) <= 1 + 2 * _MISCOUNT * count and 2 * board.sizes.max() > count:
            is_held = cells >= count and any(holds(ways_round(grid, upright), board) for grid in grids)
            return grids if is_held else [*grids, spanned]
    return grids
