"""Choosing pieces and placing them in one beam search."""

import math

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.beam import EMPTY, Tray, fill_cells
from jigsaw_solver.grid.mosaic import Mosaic, cells_of

DECOY = "a decoy: the grid is filled better without it"

_NO_HOLES = -1e6
_WIDTH = 1000
_MAX_EXTENSIONS = 12_000_000  # over the whole search; a large grid narrows the beam


def choose_and_place(costs: Floats, border_costs: Floats, tops: Indices, grid: Grid) -> Mosaic:
    """Return the cheapest full grid found.

    `costs` is the table of every side against every side, `border_costs` is what each side costs on the
    grid's border, and `tops` lists the sides that may face up.
    """
    tray = Tray(np.pad(-costs, (0, 4)), np.pad(-border_costs, (0, 4)), len(costs) // 4, _NO_HOLES, tops)
    width = min(_WIDTH, _MAX_EXTENSIONS // (math.prod(grid) * len(tops)) + 1)
    best = fill_cells(tray, np.full(grid, EMPTY), width)[0]
    return dict(zip(cells_of(grid), best.ravel().tolist(), strict=True))
