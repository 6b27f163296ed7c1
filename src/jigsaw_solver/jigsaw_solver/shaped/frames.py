"""The rectangles that a heap of pieces could fill, going by its counts and by what is assembled already."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from jigsaw_core.geometry import Flags, Indices
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.assembly import extent
from jigsaw_solver.grid.beam import EMPTY
from jigsaw_solver.grid.forest import Forest, Group
from jigsaw_solver.grid.indices import side_after

MISCOUNT = 0.05  # the share by which pieces or straight sides may be miscounted, beyond a few
LEAST_CORNERS = 3
LEAST_BORDER_SEEN = 0.7


def likely_grids(straight: Flags, given: Grid | None) -> list[Grid]:
    """Return the landscape sizes, likeliest first, of one box that holds about these pieces."""
    flats = straight.reshape(-1, 4).sum(axis=1)
    flats = flats[flats <= 2]  # the others are more likely clutter than pieces
    count, border = len(flats), int(flats.sum())
    if given:
        count, grids = len(straight) // 4, [(min(given), max(given))]
    elif np.count_nonzero(flats == 2) >= LEAST_CORNERS:
        grids = [
            (rows, cols)
            for rows in range(2, math.isqrt(count) + 2)
            for cols in range(max(rows, count // rows - 2), count // rows + 3)
            if abs(2 * (rows + cols) - border) <= 2 + MISCOUNT * border
        ]
    else:
        grids = []
    grids = [grid for grid in grids if abs(math.prod(grid) - count) <= 1 + MISCOUNT * count]
    return sorted(grids, key=lambda grid: abs(math.prod(grid) - count) + abs(2 * sum(grid) - border))


def exact_grids(straight: Flags) -> list[Grid]:
    """Return the landscape sizes with a cell for each piece, if rough outlines hide part of the border."""
    count, border = len(straight) // 4, np.count_nonzero(straight)
    grids = [(rows, count // rows) for rows in range(math.isqrt(count), 1, -1) if count % rows == 0]
    return [grid for grid in grids if LEAST_BORDER_SEEN <= border / (2 * sum(grid)) <= 1]


def frames_round(forest: Forest, anchor: Group, straight: Flags, grids: Sequence[Grid]) -> Iterator[Indices]:
    """Yield each way that part of a group can lie in the grids, as its top sides among EMPTY cells."""
    if not anchor:
        yield from (np.full((cols, rows), EMPTY) for rows, cols in grids)
        return
    group = forest.group_of[next(iter(anchor.values()))]
    origin, height, width = extent(group)
    tops = np.full((height, width), EMPTY)
    for cell, piece in group.items():
        tops[int((origin - cell).imag), int((cell - origin).real)] = forest.side_facing(piece, 0)
    top, right, bottom, left = (
        straight[side_after(edge[edge != EMPTY], direction)].mean() > 0.5
        for direction, edge in enumerate((tops[0], tops[:, -1], tops[-1], tops[:, 0]))
    )
    held = np.where(np.isin(tops >> 2, list(anchor.values())), tops, EMPTY)
    for tall, wide in dict.fromkeys(way for grid in grids for way in (grid, grid[::-1])):
        for above in _margins(tall - height, top, bottom):
            for before in _margins(wide - width, left, right):
                padding = (above, tall - height - above), (before, wide - width - before)
                yield np.pad(held, padding, constant_values=EMPTY)


def _margins(spare: int, closed_before: bool, closed_after: bool) -> list[int]:
    """Return how many of the spare rows or columns may come before a group with these borders."""
    return [n for n in range(spare + 1) if (n == 0) == closed_before and (n == spare) == closed_after]
