"""A forest frozen into arrays, so that thousands of cells can be looked up at once."""

import numpy as np

from jigsaw_core.geometry import Flags, Indices, Points
from jigsaw_solver.grid.forest import CLOCKWISE_TURNS, DIRECTIONS, Forest

ACROSS, SPINS = np.array(DIRECTIONS), np.array(CLOCKWISE_TURNS)
SPAN = 1 << 16  # more cells than any group is wide


class Board:
    """Each piece's group, cell and top side, and each side's facing and partner. Whatever is absent is -1."""

    def __init__(self, forest: Forest) -> None:
        _, firsts, group = np.unique(list(map(id, forest.group_of)), return_index=True, return_inverse=True)
        self.group = np.argsort(np.argsort(firsts))[group]  # numbered by first piece, the same in every run
        self.cell, self.top_side = np.array(forest.cell), np.array(forest.top_side)
        self.sizes = np.bincount(self.group)
        keys = cell_keys(self.group, self.cell)
        self._order = np.argsort(keys)
        self._keys = np.append(keys[self._order], np.iinfo(np.intp).max)
        sides = np.arange(4 * len(self.group))
        self.facing = (sides - self.top_side[sides >> 2]) & 3
        beyond = self.cell[sides >> 2] + ACROSS[self.facing]
        self.partner = self.side_at(self.group[sides >> 2], beyond, self.facing ^ 2)
        self.is_open: Flags = self.partner < 0

    def piece_at(self, group: Indices, cell: Points) -> Indices:
        keys = cell_keys(group, cell)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._order.take(at, mode="clip"), -1)

    def side_at(self, group: Indices, cell: Points, facing: Indices) -> Indices:
        piece = self.piece_at(group, cell)
        return np.where(piece < 0, -1, 4 * piece + ((facing + self.top_side[piece]) & 3))


def seams_of(partner: Indices) -> Indices:
    """Return each seam once, the lower side first, given each side's partner or -1."""
    lower = np.flatnonzero(partner > np.arange(len(partner)))
    return np.column_stack([lower, partner[lower]])


def cell_keys(group: Indices, cell: Points) -> Indices:
    return group * SPAN**2 + (cell.real * SPAN + cell.imag).astype(np.intp)


def motions(
    fixed: Points, fixed_facing: Indices, moving: Points, moving_facing: Indices
) -> tuple[Indices, Points]:
    """Do `Forest.motion` for arrays of cells and the directions in which their sides face."""
    turns = (fixed_facing + 2 - moving_facing) & 3
    return turns, fixed + ACROSS[fixed_facing] - moving * SPINS[turns]
