"""Groups of pieces on a square grid, merged so that no two pieces ever share a cell.

A side is numbered 4 × piece + k, clockwise. A cell is the complex number col − i·row, so that a quarter
turn is a multiplication.
"""

from collections.abc import Iterator

# The step across a placed piece's top, right, bottom and left side.
DIRECTIONS = (1j, 1 + 0j, -1j, -1 + 0j)
CLOCKWISE_TURNS = (1 + 0j, -1j, -1 + 0j, 1j)

Group = dict[complex, int]  # the piece in each cell
Seam = tuple[int, int]  # two sides that meet


class Forest:
    """A disjoint-set forest in which each piece also has a cell and a turn within its group."""

    def __init__(self, count: int) -> None:
        self.group_of: list[Group] = [{0j: piece} for piece in range(count)]
        self.cell = [0j] * count
        self.top_side = [0] * count

    def copy(self) -> "Forest":
        twin, copies = Forest(0), {id(group): dict(group) for group in self.groups()}
        twin.group_of = [copies[id(group)] for group in self.group_of]
        twin.cell, twin.top_side = list(self.cell), list(self.top_side)
        return twin

    def groups(self) -> list[Group]:
        """Return every group, single pieces included, largest first."""
        return sorted({id(group): group for group in self.group_of}.values(), key=len, reverse=True)

    def facing(self, side: int) -> int:
        """Return the index in DIRECTIONS of the way that a side faces."""
        return (side - self.top_side[side >> 2]) & 3

    def side_facing(self, piece: int, direction: int) -> int:
        return 4 * piece + ((direction + self.top_side[piece]) & 3)

    def partner(self, side: int) -> int | None:
        """Return the side that lies against this one, if any."""
        piece, direction = side >> 2, self.facing(side)
        neighbour = self.group_of[piece].get(self.cell[piece] + DIRECTIONS[direction])
        return None if neighbour is None else self.side_facing(neighbour, direction + 2)

    def seams(self, group: Group) -> Iterator[Seam]:
        """Yield each pair of sides that meet in a group, once."""
        for cell, piece in group.items():
            for direction in (1, 2):
                neighbour = group.get(cell + DIRECTIONS[direction])
                if neighbour is not None:
                    yield self.side_facing(piece, direction), self.side_facing(neighbour, direction + 2)

    def motion(self, fixed: int, moved: int) -> tuple[int, complex]:
        """Return the clockwise quarter turns, then the shift, that bring the moved side to the fixed."""
        direction = self.facing(fixed)
        turns = (direction + 2 - self.facing(moved)) & 3
        target = self.cell[fixed >> 2] + DIRECTIONS[direction]
        return turns, target - self.cell[moved >> 2] * CLOCKWISE_TURNS[turns]

    def contacts(self, first: int, second: int) -> list[Seam] | None:
        """Return all the seams that joining two sides would make, or None if `join` would refuse."""
        fixed, moved = self._larger_first(first, second)
        cells = self._landing_cells(fixed, moved)
        if cells is None:
            return None
        host, (turns, _) = self.group_of[fixed >> 2], self.motion(fixed, moved)
        return [
            (self.side_facing(host[cell + step], direction + 2), self.side_facing(piece, direction - turns))
            for cell, piece in cells.items()
            for direction, step in enumerate(DIRECTIONS)
            if cell + step in host
        ]

    def join(self, first: int, second: int) -> bool:
        """Merge two sides' groups, unless they are one group or would collide. The larger stays put."""
        fixed, moved = self._larger_first(first, second)
        cells = self._landing_cells(fixed, moved)
        if cells is None:
            return False
        host, (turns, _) = self.group_of[fixed >> 2], self.motion(fixed, moved)
        for cell, piece in cells.items():
            self._put(piece, host, cell, (self.top_side[piece] - turns) & 3)
        return True

    def place(self, piece: int, group: Group, cell: complex, top_side: int) -> None:
        """Move one piece to an empty cell of a group."""
        del self.group_of[piece][self.cell[piece]]
        self._put(piece, group, cell, top_side)

    def _put(self, piece: int, group: Group, cell: complex, top_side: int) -> None:
        group[cell] = piece
        self.group_of[piece], self.cell[piece], self.top_side[piece] = group, cell, top_side

    def _larger_first(self, first: int, second: int) -> Seam:
        swap = len(self.group_of[first >> 2]) < len(self.group_of[second >> 2])
        return (second, first) if swap else (first, second)

    def _landing_cells(self, fixed: int, moved: int) -> Group | None:
        host, guest = self.group_of[fixed >> 2], self.group_of[moved >> 2]
        if host is guest:
            return None
        turns, shift = self.motion(fixed, moved)
        spin, cells = CLOCKWISE_TURNS[turns], {}
        for cell, piece in guest.items():
            landing = cell * spin + shift
            if landing in host:
                return None
            cells[landing] = piece
        return cells
