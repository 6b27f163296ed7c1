"""A forest frozen into arrays, so that thousands of merges can be examined at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Floats, Points
from jigsaw_solver.forest import CLOCKWISE_TURNS, DIRECTIONS, Forest
from jigsaw_solver.loops import Indices, equal_pairs

STEPS, SPINS = np.array(DIRECTIONS), np.array(CLOCKWISE_TURNS)
SPAN = 1 << 16  # more cells than any group is wide
BORDER_WITNESSES = 3  # straight sides in line beyond this many prove a border no further


@dataclass(frozen=True)
class Merges:
    """Different ways to put two groups together without a collision."""

    seams: Indices  # (contacts, 2) every seam that some merge makes
    merge: Indices  # (contacts,) which merge makes it
    trespass: Floats  # (merges,) how many straight sides, or sizes of the grid, each would overrun


class Board:
    def __init__(self, forest: Forest) -> None:
        labels: dict[int, int] = {}
        self.group = np.array([labels.setdefault(id(group), len(labels)) for group in forest.group_of])
        self.cell, self.top_side = np.array(forest.cell), np.array(forest.top_side)
        self.sizes = np.bincount(self.group)
        keys = _keys(self.group, self.cell)
        self._order = np.argsort(keys)
        self._keys = np.append(keys[self._order], np.iinfo(np.intp).max)
        sides = np.arange(4 * len(self.group))
        self.facing = (sides - self.top_side[sides >> 2]) & 3
        self.partner = self._side_at(
            self.group[sides >> 2], self.cell[sides >> 2] + STEPS[self.facing], self.facing ^ 2
        )
        self.is_open: NDArray[np.bool_] = self.partner < 0

    def seams(self) -> Indices:
        lower = np.flatnonzero(self.partner > np.arange(len(self.partner)))
        return np.column_stack([lower, self.partner[lower]])

    def merges(self, seams: Indices, straight: NDArray[np.bool_], grid: tuple[int, int] | None) -> Merges:
        """Return the merges that any of these seams would bring about."""
        seams = seams[self.is_open[seams].all(axis=1)]
        groups = self.group[seams >> 2]
        seams, groups = seams[groups[:, 0] != groups[:, 1]], groups[groups[:, 0] != groups[:, 1]]
        rank = self.sizes[groups] * len(self.sizes) + groups
        fixed, moved = np.where((rank[:, 0] < rank[:, 1])[:, None], seams[:, ::-1], seams).T
        turns = (self.facing[fixed] + 2 - self.facing[moved]) & 3
        shift = self.cell[fixed >> 2] + STEPS[self.facing[fixed]] - self.cell[moved >> 2] * SPINS[turns]
        host, guest = self.group[fixed >> 2], self.group[moved >> 2]
        places = np.unique(_keys(4 * host + turns, shift), return_inverse=True)[1]
        distinct = np.unique(places * len(self.sizes) + guest, return_index=True)[1]
        # Most wrong merges of large groups collide right beside the seam, which is cheap to see.
        distinct = distinct[
            ~self._collides_nearby(moved[distinct] >> 2, host[distinct], turns[distinct], shift[distinct])
        ]
        host, guest, turns, shift = host[distinct], guest[distinct], turns[distinct], shift[distinct]
        contacts, merge, collides = self._contacts(host, guest, turns, shift)
        trespass = self._trespass(host, guest, turns, shift, straight, grid)
        kept = ~collides[merge]
        return Merges(contacts[kept], (np.cumsum(~collides) - 1)[merge[kept]], trespass[~collides])

    def _collides_nearby(
        self, pieces: Indices, host: Indices, turns: Indices, shift: Points
    ) -> NDArray[np.bool_]:
        collides = np.zeros(len(pieces), bool)
        large = np.flatnonzero(self.sizes[self.group[pieces]] > 8)
        around = self.cell[pieces[large], None] + np.concatenate(
            [STEPS, STEPS * (1 + 1j), 2 * STEPS, 3 * STEPS * (1 + 1j)]
        )
        landing = around * SPINS[turns[large], None] + shift[large, None]
        taken = (self._piece_at(self.group[pieces[large], None], around) >= 0) & (
            self._piece_at(host[large, None], landing) >= 0
        )
        collides[large] = taken.any(axis=1)
        return collides

    def _contacts(
        self, host: Indices, guest: Indices, turns: Indices, shift: Points
    ) -> tuple[Indices, Indices, NDArray[np.bool_]]:
        """Return the seams made, the merge of each, and which merges collide."""
        rim = np.flatnonzero(self.is_open)
        merge, index = equal_pairs(guest, self.group[rim >> 2])
        sides = rim[index]
        landing = self.cell[sides >> 2] * SPINS[turns[merge]] + shift[merge]
        collides = np.bincount(merge, self._piece_at(host[merge], landing) >= 0, len(host)) > 0
        facing = (self.facing[sides] + turns[merge]) & 3
        met = self._side_at(host[merge], landing + STEPS[facing], facing ^ 2)
        return np.column_stack([met, sides])[met >= 0], merge[met >= 0], collides

    def _trespass(
        self,
        host: Indices,
        guest: Indices,
        turns: Indices,
        shift: Points,
        straight: NDArray[np.bool_],
        grid: tuple[int, int] | None,
    ) -> Floats:
        rim = np.flatnonzero(self.is_open)
        where = (self.group[rim >> 2], self.facing[rim])
        heights = (self.cell[rim >> 2] * STEPS[self.facing[rim]].conj()).real
        reach, border = np.full((len(self.sizes), 4), -np.inf), np.zeros((len(self.sizes), 4))
        np.maximum.at(reach, where, heights)
        np.add.at(border, where, (heights == reach[where]) * (2.0 * straight[rim] - 1))
        border = np.clip(border, 0, BORDER_WITNESSES)
        turned = (guest[:, None], (np.arange(4) - turns[:, None]) & 3)
        own, other = reach[host], reach[turned] + (shift[:, None] * STEPS.conj()).real
        trespass = (border[host] * (other > own) + border[turned] * (own > other)).sum(axis=1)
        if grid is not None:
            farthest = np.maximum(own, other)
            spans = np.sort(farthest[:, :2] + farthest[:, 2:] + 1, axis=1)
            trespass += BORDER_WITNESSES * (spans > sorted(grid)).sum(axis=1)
        return trespass

    def _piece_at(self, group: Indices, cell: Points) -> Indices:
        keys = _keys(group, cell)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._order.take(at, mode="clip"), -1)

    def _side_at(self, group: Indices, cell: Points, facing: Indices) -> Indices:
        piece = self._piece_at(group, cell)
        return np.where(piece < 0, -1, 4 * piece + ((facing + self.top_side[piece]) & 3))


def _keys(group: Indices, cell: Points) -> Indices:
    return group * SPAN**2 + (cell.real * SPAN + cell.imag).astype(np.intp)
