"""Choosing pieces and placing them in one beam search."""

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_solver.indices import Indices
from jigsaw_solver.tiles.mosaic import Grid, Mosaic, side_facing

DECOY = "a decoy: the grid is filled better without it"

_WIDTH = 1000
_MAX_EXTENSIONS = 12_000_000  # over the whole search; a large grid narrows the beam


def search_beam(costs: Floats, border_costs: Floats, tops: Indices, grid: Grid) -> tuple[Mosaic, float]:
    """Return the cheapest full grid found, and its cost.

    `costs` is the table of every side against every side, `border_costs` is what each side costs on the
    grid's border, and `tops` lists the sides that may face up.
    """
    facing = [side_facing(tops, direction) for direction in range(4)]
    below, beside = costs[np.ix_(facing[2], facing[0])], costs[np.ix_(facing[1], facing[3])]
    same_piece = tops[:, None] >> 2 == tops >> 2
    # Filling ever larger squares closes loops, and so drops wrong starts, sooner than reading order does.
    cells = sorted(np.ndindex(*grid), key=lambda cell: (max(cell), cell))
    position = {cell: index for index, cell in enumerate(cells)}
    width = min(_WIDTH, _MAX_EXTENSIONS // (len(cells) * len(tops)) + 1)

    chosen, totals = np.empty((1, 0), np.intp), np.zeros(1, np.float32)
    used = np.zeros((1, len(tops)), bool)
    for row, col in cells:
        on_border = (row == 0, col == grid[1] - 1, row == grid[0] - 1, col == 0)
        extended = totals[:, None] + np.array(on_border, np.float32) @ border_costs[facing]
        if row:
            extended += below[chosen[:, position[row - 1, col]]]
        if col:
            extended += beside[chosen[:, position[row, col - 1]]]
        np.putmask(extended, used, np.inf)
        kept = _lowest(extended.ravel(), width)
        parents, added = np.divmod(kept, len(tops))
        chosen, totals = np.column_stack([chosen[parents], added]), extended.ravel()[kept]
        used = used[parents] | same_piece[added]
    best = tops[chosen[totals.argmin()]].tolist()
    return {complex(col, -row): top for (row, col), top in zip(cells, best, strict=True)}, float(totals.min())


def allowed_tops(piece_count: int, upright: bool) -> Indices:
    return np.arange(0, 4 * piece_count, 4 if upright else 1)


def _lowest(values: Floats, count: int) -> Indices:
    kept = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return kept[np.isfinite(values[kept])]
