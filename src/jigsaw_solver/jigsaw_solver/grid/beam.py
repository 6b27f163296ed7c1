"""Beam search for the best ways to fill the empty cells of a frame."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.solution import STEPS, Cell
from jigsaw_solver.sides import piece_of, side_after

HOLE, EMPTY = -1, -2  # a cell with no piece, and one that is still to be chosen
_HOPELESS = 25.0  # a partial filling this far behind the best is dropped
_OUTSIDE = 0.3  # what the border counts for, against 1 for a neighbour, in choosing the next cell


@dataclass(frozen=True)
class Pool:
    """The pieces to choose from, and those beside the empty cells. A choice is the side that faces up."""

    seams: Floats  # (sides, sides) the score of two sides meeting
    border: Floats  # (sides,) the score of a side facing out of the frame
    options: Indices
    holes: int  # how many cells may stay empty


def filling_order(filled: Flags, limit: int, rng: np.random.Generator) -> list[Cell]:
    """Order up to `limit` empty cells so that each has as many neighbours as can be."""
    known = np.pad(filled.astype(float), 1, constant_values=_OUTSIDE)
    pull = known[:-2, 1:-1] + known[2:, 1:-1] + known[1:-1, :-2] + known[1:-1, 2:]
    # A random slope makes one sweep go on from where it is, and another sweep go another way.
    pull += np.tensordot(rng.uniform(-0.1, 0.1, 2) / filled.shape, np.indices(filled.shape), 1)
    pull, order = np.pad(np.where(filled, -np.inf, pull), 1, constant_values=-np.inf), []
    for _ in range(min(int((~filled).sum()), limit)):
        row, col = divmod(int(pull.argmax()), pull.shape[1])
        pull[row, col] = -np.inf
        pull[row - 1 : row + 2 : 2, col] += 1
        pull[row, col - 1 : col + 2 : 2] += 1
        order.append((row - 1, col - 1))
    return order


def fill_cells(pool: Pool, cells: Indices, order: list[Cell], width: int) -> Indices:
    """Return the (fillings, order) best choices for some EMPTY cells, best first."""
    count, hole = len(pool.options), len(pool.border)
    options, border = np.append(pool.options, hole), np.append(pool.border, np.zeros(4)).astype(np.float32)
    sides = [side_after(options, direction) for direction in range(4)]
    seams = np.zeros((hole + 4, hole + 4), np.float32)
    seams[:hole, :hole] = pool.seams
    against = [seams.take(facing, axis=1) for facing in sides]
    turn_of = {cell: turn for turn, cell in enumerate(order)}
    chosen, scores = np.zeros((1, len(order)), np.intp), np.zeros(1, np.float32)
    barred = np.zeros((1, count + 1), np.float32)
    same_piece = np.where(piece_of(options[:, None]) == piece_of(options), np.float32(-np.inf), np.float32(0))
    for turn, (row, col) in enumerate(order):
        totals = scores[:, None] + barred
        totals[:, count] = np.where((chosen[:, :turn] == hole).sum(axis=1) < pool.holes, scores, -np.inf)
        for direction, (down, right) in enumerate(STEPS):
            cell = row + down, col + right
            if not (0 <= cell[0] < cells.shape[0] and 0 <= cell[1] < cells.shape[1]):
                totals += border[sides[direction]]
            elif cells[cell] >= 0 or turn_of.get(cell, turn) < turn:
                neighbour = chosen[:, turn_of[cell]] if cell in turn_of else cells[cell]
                totals += against[direction][side_after(neighbour, direction + 2)]
        parent, option = np.divmod(_best(totals.ravel(), width), count + 1)
        chosen, scores, barred = chosen[parent], totals[parent, option], barred[parent] + same_piece[option]
        chosen[:, turn] = options[option]
    return np.where(chosen == hole, HOLE, chosen)[np.argsort(-scores, kind="stable")]


def _best(scores: Floats, count: int) -> Indices:
    hopeful = np.flatnonzero(scores > scores.max() - _HOPELESS)
    return hopeful[np.argpartition(-scores[hopeful], count)[:count]] if len(hopeful) > count else hopeful
