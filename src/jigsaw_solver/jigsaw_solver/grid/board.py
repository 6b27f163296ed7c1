"""Groups of pieces on a square grid. A cell is col − i·row, so that a quarter turn is a multiplication."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points
from jigsaw_core.solution import Grid
from jigsaw_solver.sides import components, piece_of, seams_of, side_after

ACROSS = np.array([1j, 1, -1j, -1])  # the step across a placed piece's top, right, bottom and left side
SPINS = np.array([1, -1j, -1, 1j])  # clockwise quarter turns
_SPAN = 1 << 18  # more cells than any group is wide


class Board:
    """Each piece's group, cell and top side, and each side's facing and partner. Whatever is absent is -1."""

    def __init__(self, group: Indices, cell: Points, top: Indices) -> None:
        self.group, self.cell, self.top = np.unique(group, return_inverse=True)[1], cell, top
        self.sizes = np.bincount(self.group)
        keys = cell_keys(self.group, cell)
        self._order = np.argsort(keys)
        self._keys = np.append(keys[self._order], np.iinfo(np.intp).max)
        sides = np.arange(4 * len(group))
        pieces = piece_of(sides)
        self.facing = (sides - top[pieces]) % 4
        self.partner = self.side_at(self.group[pieces], cell[pieces] + ACROSS[self.facing], self.facing + 2)
        self.is_open: Flags = self.partner < 0
        self.seams = seams_of(self.partner)

    @classmethod
    def loose(cls, count: int, tops: Indices | None = None) -> "Board":
        return cls(np.arange(count), np.zeros(count, complex), 4 * np.arange(count) if tops is None else tops)

    @property
    def largest(self) -> Indices:
        """The pieces of the largest group."""
        return np.flatnonzero(self.group == self.sizes.argmax())

    @cached_property
    def corners(self) -> Points:
        """Each group's top-left cell."""
        return -self._reach(-self.cell.real) + 1j * self._reach(self.cell.imag)

    @cached_property
    def extents(self) -> Indices:
        """Each group's rows and columns."""
        far = (
            self._reach(-self.cell.imag) + self.corners.imag,
            self._reach(self.cell.real) - self.corners.real,
        )
        return np.column_stack(far).astype(np.intp) + 1

    def _reach(self, along: Floats) -> Floats:
        reach = np.full(len(self.sizes), -np.inf)
        np.maximum.at(reach, self.group, along)
        return reach

    def piece_at(self, group: Indices, cell: Points) -> Indices:
        keys = cell_keys(group, cell)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._order.take(at, mode="clip"), -1)

    def side_at(self, group: Indices, cell: Points, facing: Indices) -> Indices:
        piece = self.piece_at(group, cell)
        return np.where(piece < 0, -1, side_after(self.top[piece], facing))

    def split(self, kept: Flags) -> "Board":
        """Break the groups into the parts that the kept seams hold together."""
        return Board(components(len(self.group), piece_of(self.seams[kept])), self.cell, self.top)

    def joined(self, seams: Indices, frames: Sequence[Grid] = ()) -> "Board | None":
        """Join seams in order, unless pieces would collide or outgrow every frame. None if none was."""
        group, cell, top = self.group.tolist(), self.cell.tolist(), self.top.tolist()
        across, spins, changed = ACROSS.tolist(), SPINS.tolist(), False
        members: dict[int, dict[complex, int]] = defaultdict(dict)
        for piece in np.flatnonzero(np.isin(self.group, self.group[piece_of(seams)])).tolist():
            members[group[piece]][cell[piece]] = piece
        boxes = {number: _box(list(cells)) for number, cells in members.items()} if frames else {}
        for fixed, moved in seams.tolist():
            if len(members[group[piece_of(fixed)]]) < len(members[group[piece_of(moved)]]):
                fixed, moved = moved, fixed
            one, other = piece_of(fixed), piece_of(moved)
            host, guest = group[one], group[other]
            if host == guest:
                continue
            facing = (fixed - top[one]) % 4
            turns = (facing + 2 - moved + top[other]) % 4
            shift = cell[one] + across[facing] - cell[other] * spins[turns]
            landed = {at * spins[turns] + shift: piece for at, piece in members[guest].items()}
            if not members[host].keys().isdisjoint(landed):
                continue
            if frames:
                low, high = box = _box([*boxes[host], *landed])
                if not any((high - low).imag < rows and (high - low).real < cols for rows, cols in frames):
                    continue
                boxes[host] = box
            members[host] |= landed
            for at, piece in landed.items():
                group[piece], cell[piece], top[piece] = host, at, side_after(top[piece], -turns)
            changed = True
        return Board(np.array(group), np.array(cell), np.array(top)) if changed else None


def cell_keys(group: Indices, cell: Points) -> Indices:
    return group * _SPAN**2 + (cell.real * _SPAN + cell.imag).astype(np.intp)


def _box(cells: Sequence[complex]) -> tuple[complex, complex]:
    xs, ys = [cell.real for cell in cells], [cell.imag for cell in cells]
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))
