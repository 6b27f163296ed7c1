"""One simulated person, who grows groups of pieces by trying those whose edges look alike."""

import random
from dataclasses import dataclass

from jigsaw_core.solution import STEPS
from jigsaw_solver.difficulty.perception import CLASS_A, CLASS_B, Perception

CLASS_CHANCES = (0.94, 0.04, 0.02)  # of turning to an edge of class A, B or C

EdgesByClass = tuple[list[int], ...]


@dataclass(frozen=True)
class Trial:
    attempts: int
    order: list[int]  # the pieces, as they were taken up


class Table:
    """A cut picture, on which any number of people can be simulated."""

    def __init__(self, perception: Perception) -> None:
        self.perception = perception
        rows, cols = perception.rows, perception.cols
        self.count = rows * cols
        # The piece beyond each edge, or None on the border, which people cannot tell from a seam.
        self.beyond = [
            (row + down) * cols + col + right if 0 <= row + down < rows and 0 <= col + right < cols else None
            for row in range(rows)
            for col in range(cols)
            for down, right in STEPS
        ]

    def assemble(self, nuclei: int, rng: random.Random) -> Trial:
        return _Person(self, nuclei, rng).run()


class _Person:
    """Sets of pieces are the bits of an integer, so that counting candidates takes no loop."""

    def __init__(self, table: Table, nuclei: int, rng: random.Random) -> None:
        self.table, self.nuclei, self.rng = table, nuclei, rng
        self.classes, self.similar = table.perception.classes, table.perception.similar
        self.attempts, self.falls = 0, 0
        self.order: list[int] = []
        self.groups: list[int] = []
        self.taken = 0
        self.unjoined = [(1 << table.count) - 1] * 4  # the pieces whose edge in each direction is free
        self.tried: dict[int, int] = {}  # by edge
        self.waiting: EdgesByClass = ([], [], [])
        self.exhausted: list[int] = []
        self.starts: EdgesByClass = ([], [], [])
        for edge, kind in enumerate(self.classes):
            self.starts[kind].append(edge)

    def run(self) -> Trial:
        while len(self.order) < self.table.count or len(self.groups) > 1:
            if self._wants_a_nucleus():
                self._start_nucleus()
            elif any(self.waiting):
                self._try_edge(self._draw(self.waiting))
            else:
                self._lower_threshold()
        return Trial(self.attempts, self.order)

    def _wants_a_nucleus(self) -> bool:
        """Another group is started, if there is room, when those in hand have no distinctive edge left."""
        if len(self.groups) >= self.nuclei or len(self.order) == self.table.count:
            return False
        has_distinctive = self.starts[CLASS_A] or self.starts[CLASS_B]
        return not self.groups or bool(
            has_distinctive and not (self.waiting[CLASS_A] or self.waiting[CLASS_B])
        )

    def _start_nucleus(self) -> None:
        edge = self._draw(self.starts)
        if not self.taken >> (edge >> 2) & 1:
            self._take_up(edge >> 2)
            self._try_edge(edge)

    def _lower_threshold(self) -> None:
        self.falls += 1
        for edge in self.exhausted:
            self.waiting[self.classes[edge]].append(edge)
        self.exhausted.clear()

    def _draw(self, edges: EdgesByClass) -> int:
        weights = [chance * bool(kind) for chance, kind in zip(CLASS_CHANCES, edges, strict=True)]
        (kind,) = self.rng.choices(edges, weights)
        index = int(self.rng.random() * len(kind))
        kind[index], kind[-1] = kind[-1], kind[index]
        return kind.pop()

    def _try_edge(self, edge: int) -> None:
        """Offer the edge every piece that looks right and is untried, in random order, until one fits."""
        piece, direction = divmod(edge, 4)
        if not self.unjoined[direction] >> piece & 1:
            return
        similar, neighbour = self.similar[self.falls][edge], self.table.beyond[edge]
        offered = similar & self.unjoined[direction ^ 2] & ~self._group_of(piece) & ~self.tried.get(edge, 0)
        if neighbour is not None and offered >> neighbour & 1:
            self.attempts += 1 + int(self.rng.random() * offered.bit_count())
            self._join(piece, neighbour)
        else:
            self.attempts += offered.bit_count()
            self.tried[edge] = similar
            self.exhausted.append(edge)

    def _take_up(self, piece: int) -> None:
        self.order.append(piece)
        self.taken |= 1 << piece
        self.groups.append(1 << piece)
        for edge in range(4 * piece, 4 * piece + 4):
            self.waiting[self.classes[edge]].append(edge)

    def _group_of(self, piece: int) -> int:
        return next(group for group in self.groups if group >> piece & 1)

    def _join(self, piece: int, neighbour: int) -> None:
        if not self.taken >> neighbour & 1:
            self._take_up(neighbour)
        guest, host = sorted((self._group_of(piece), self._group_of(neighbour)), key=int.bit_count)
        self.groups = [group for group in self.groups if group not in (guest, host)] + [guest | host]
        while guest:
            member = guest.bit_length() - 1
            guest ^= 1 << member
            for direction, other in enumerate(self.table.beyond[4 * member : 4 * member + 4]):
                if other is not None and host >> other & 1:
                    self.unjoined[direction] ^= 1 << member
                    self.unjoined[direction ^ 2] ^= 1 << other
