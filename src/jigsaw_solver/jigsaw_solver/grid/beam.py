"""Beam search for the best ways to fill the empty cells of a rectangle."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.solution import STEPS, Cell
from jigsaw_solver.grid.indices import side_after

EMPTY = -1
HOPELESS = 30.0  # a partial filling this far behind the best is dropped
KEPT = 200  # of the final fillings
OUTSIDE = 0.4  # what the border counts for, against 1 for a neighbour, in choosing the next cell


@dataclass(frozen=True)
class Tray:
    """The pieces to choose from. A choice is the number of the side that faces up, or `hole`."""

    seams: Floats  # (sides + 4, sides + 4) the score of two sides meeting; the last four are a hole's
    border: Floats  # (sides + 4,) the score of a side facing out of the rectangle
    free_count: int  # the first pieces may be chosen; the others are already in their cells
    hole_score: float  # for each cell left as a hole
    tops: Indices | None = None  # the sides that may face up, if not all those of the free pieces

    @property
    def hole(self) -> int:
        return len(self.border) - 4


def fill_cells(tray: Tray, cells: Indices, width: int) -> Indices:
    """Return the (fillings, rows, cols) best choices for the EMPTY cells."""
    options = np.append(np.arange(4 * tray.free_count) if tray.tops is None else tray.tops, tray.hole)
    sides = [side_after(options, direction) for direction in range(4)]
    against = [np.ascontiguousarray(tray.seams[:, facing], np.float32) for facing in sides]
    order = _filling_order(cells != EMPTY)
    turn_of = {cell: turn for turn, cell in enumerate(order)}
    chosen, scores = np.zeros((1, 0), np.intp), np.zeros(1, np.float32)
    used, same_piece = np.zeros((1, len(options)), bool), options[:, None] >> 2 == options >> 2
    same_piece[-1] = False
    for turn, (row, col) in enumerate(order):
        totals = scores[:, None] + np.float32(tray.hole_score) * (options == tray.hole)
        for direction, (down, right) in enumerate(STEPS):
            cell = row + down, col + right
            if not (0 <= cell[0] < cells.shape[0] and 0 <= cell[1] < cells.shape[1]):
                totals += tray.border[sides[direction]]
            elif turn_of.get(cell, -1) < turn:
                neighbour = chosen[:, turn_of[cell]] if cell in turn_of else cells[cell]
                totals += against[direction][side_after(neighbour, direction + 2)]
        np.putmask(totals, used, -np.inf)
        parent, option = np.divmod(_best(totals.ravel(), width), len(options))
        chosen = np.column_stack([chosen[parent], options[option]])
        scores, used = totals[parent, option], used[parent] | same_piece[option]
    fillings = np.repeat(cells[None], min(len(scores), KEPT), axis=0)
    for turn, (row, col) in enumerate(order):
        fillings[:, row, col] = chosen[:KEPT, turn]
    return fillings


def rate_fillings(tray: Tray, fillings: Indices, chosen: Flags) -> Floats:
    """Return a row for each filling: the scores of the chosen cells' seams, then of the border."""
    top, right, bottom, left = (side_after(fillings, direction) for direction in range(4))
    parts = [
        tray.seams[right[:, :, :-1], left[:, :, 1:]][:, chosen[:, :-1] | chosen[:, 1:]],
        tray.seams[bottom[:, :-1], top[:, 1:]][:, chosen[:-1] | chosen[1:]],
        tray.border[np.hstack([top[:, 0], right[:, :, -1], bottom[:, -1], left[:, :, 0]])],
    ]
    return np.hstack(parts)


def _best(scores: Floats, count: int) -> Indices:
    hopeful = np.flatnonzero(scores > scores.max() - HOPELESS)
    if len(hopeful) > count:
        hopeful = hopeful[np.argpartition(-scores[hopeful], count)[:count]]
    return hopeful[np.argsort(-scores[hopeful], kind="stable")]


def _filling_order(filled: Flags) -> list[Cell]:
    """Order the empty cells so that each has as many neighbours as can be."""
    known, order = np.pad(filled.astype(float), 1, constant_values=OUTSIDE), []
    for _ in range(np.count_nonzero(~filled)):
        around = known[:-2, 1:-1] + known[2:, 1:-1] + known[1:-1, :-2] + known[1:-1, 2:]
        row, col = divmod(int(np.argmax(np.where(known[1:-1, 1:-1] > 0, -1, around))), filled.shape[1])
        known[row + 1, col + 1] = 1
        order.append((row, col))
    return order
