"""The rectangles that the pieces could fill, and where a group lies in one."""

import math

import numpy as np

from jigsaw_core.geometry import Flags, Indices
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.arrangement import GridArrangement
from jigsaw_solver.grid.beam import EMPTY
from jigsaw_solver.grid.board import ACROSS, Board
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.sides import piece_of, sides_of

_MISCOUNT = 0.05  # the share by which pieces or straight sides may be miscounted, beyond a few
_LEAST_BORDER_SEEN = 0.7
_LEAST_CORNERS = 3
_MOST_FRAMES = 3
_NEUTRAL = 3.0  # the evidence of an open side's best partner that says nothing of where the border is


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


def counted_grids(straight: Flags) -> list[Grid]:
    """Return the sizes with a cell for each piece, likeliest first, whose border suits the straight sides."""
    count, border = len(straight) // 4, np.count_nonzero(straight)
    grids = sorted(((rows, count // rows) for rows in range(1, count + 1) if count % rows == 0), key=sum)
    fitting = [grid for grid in grids if _LEAST_BORDER_SEEN <= border / (2 * sum(grid)) <= 1 + _MISCOUNT]
    return (
        [grid for grid in fitting if sum(grid) <= (1 + 2 * _MISCOUNT) * sum(fitting[0])] if border else grids
    )


def is_whole_box(straight: Flags, grid: Grid | None) -> bool:
    """Say whether the counts of pieces and straight sides are those of one whole puzzle."""
    if grid:
        return math.prod(grid) == len(straight) // 4
    corners = int(np.count_nonzero(straight.reshape(-1, 4).sum(axis=1) == 2))
    return not straight.any() or (corners >= _LEAST_CORNERS and bool(counted_grids(straight)))


def likely_grids(evidence: Evidence, board: Board) -> list[Grid]:
    """Return the sizes that suit the counts, and hold the largest group."""
    upright, count, grids = (
        evidence.model.tops is not None,
        len(board.group),
        counted_grids(evidence.straight),
    )
    grids = [
        grid for grid in grids if (upright or grid[0] <= grid[1]) and holds(ways_round(grid, upright), board)
    ]
    grids = grids[:_MOST_FRAMES]
    # With a few pieces missing or to spare, only the group itself shows the frame.
    spanned = extent(board)
    nearly = abs(math.prod(spanned) - count) <= 1 + 2 * _MISCOUNT * count
    return [*grids, spanned] if nearly and not (grids and math.prod(spanned) >= count) else grids


def framed(arrangement: GridArrangement, rng: np.random.Generator) -> Indices:
    """Lay the largest group in one of the frames, among EMPTY cells.

    The frame goes where it holds the most seams, and the most open sides that have a likely partner.
    """
    board, evidence = arrangement.board, arrangement.evidence
    pieces = board.largest
    sides = sides_of(pieces)
    worth = evidence.best_by_side(board.is_open[evidence.seams].all(axis=1))[sides] - _NEUTRAL
    closed = ~board.is_open[sides]
    worth[closed] = evidence.of(np.column_stack([sides, board.partner[sides]])[closed]).clip(min=_NEUTRAL)
    middles = board.cell[piece_of(sides)] + ACROSS[board.facing[sides]] / 2
    corner = complex(middles.real.min(), middles.imag.max())
    (height, width), margin = extent(board), max(map(max, arrangement.frames))
    # At twice the grid's resolution, so that each seam has a place of its own.
    places = 2 * (middles - corner).conj() + (2 * margin + 1) * (1 + 1j)
    sums = np.zeros((2 * (height + 2 * margin) + 2, 2 * (width + 2 * margin) + 2))
    np.add.at(sums, (places.imag.astype(np.intp), places.real.astype(np.intp)), worth)
    sums = sums.cumsum(axis=0).cumsum(axis=1)
    choices = []
    for rows, cols in arrangement.frames:
        tops, lefts = (
            2 * (margin + np.arange(min(spare, 0), max(spare, 0) + 1)) + 1
            for spare in (height - rows, width - cols)
        )
        bands = sums[tops + 2 * rows - 1] - sums[tops]
        totals = bands[:, lefts + 2 * cols - 1] - bands[:, lefts] + rng.random((len(tops), len(lefts)))
        row, col = np.unravel_index(totals.argmax(), totals.shape)
        choices.append((totals.max(), rows, cols, row + min(height - rows, 0), col + min(width - cols, 0)))
    _, rows, cols, top, left = max(choices)
    at = (board.cell[pieces] - corner).conj() - complex(left + 0.5, top + 0.5)
    inside = (at.real >= 0) & (at.real < cols) & (at.imag >= 0) & (at.imag < rows)
    cells = np.full((rows, cols), EMPTY)
    cells[at.imag[inside].astype(np.intp), at.real[inside].astype(np.intp)] = board.top[pieces[inside]]
    return cells
