"""One simulated person, who grows groups of pieces by trying those whose edges look alike."""

import random
from typing import NamedTuple

from jigsaw_solver.difficulty.perception import CLASS_C, CLASSES, Perception
from jigsaw_solver.sides import piece_of

EdgesByClass = tuple[list[int], ...]


class Trial(NamedTuple):
    attempts: int
    order: list[int]  # the pieces, as they were taken up


class Puzzler:
    """Sets of pieces are the bits of an integer, so that counting candidates takes no loop."""

    def __init__(self, seen: Perception, chances: tuple[float, ...], nuclei: int, rng: random.Random) -> None:
        self.chances, self.nuclei, self.rng, self.count = chances, nuclei, rng, len(seen.classes) // 4
        self.classes, self.similar, self.beyond = seen.classes, seen.similar, seen.beyond
        self.attempts = self.falls = self.taken = 0  # `falls` counts how often the threshold was lowered
        self.order: list[int] = []
        self.groups: list[int] = []
        self.unjoined = [(1 << self.count) - 1] * 4  # the pieces whose edge in each direction is free
        self.tried: dict[int, int] = {}  # by edge
        self.waiting: EdgesByClass = ([], [], [])
        self.exhausted: list[int] = []
        self.starts = tuple([edge for edge, of in enumerate(self.classes) if of == kind] for kind in CLASSES)

    def assemble(self) -> Trial:
        while len(self.order) < self.count or len(self.groups) > 1:
            if self._wants_a_nucleus():
                self._start_nucleus()
            elif any(self.waiting):
                self._try_edge(self._draw(self.waiting))
            else:
                self._lower_threshold()
        return Trial(self.attempts, self.order)

    def _wants_a_nucleus(self) -> bool:
        """Another group is started, if there is room, when those in hand have no distinctive edge left."""
        if len(self.groups) >= self.nuclei or len(self.order) == self.count:
            return False
        return not self.groups or (any(self.starts[:CLASS_C]) and not any(self.waiting[:CLASS_C]))

    def _start_nucleus(self) -> None:
        edge = self._draw(self.starts)
        if not self.taken >> piece_of(edge) & 1:
            self._take_up(piece_of(edge))
            self._try_edge(edge)

    def _lower_threshold(self) -> None:
        self.falls += 1
        for edge in self.exhausted:
            self.waiting[self.classes[edge]].append(edge)
        self.exhausted.clear()

    def _draw(self, edges: EdgesByClass) -> int:
        weights = [chance * bool(kind) for chance, kind in zip(self.chances, edges, strict=True)]
        (kind,) = self.rng.choices(edges, weights)
        index = int(self.rng.random() * len(kind))
        kind[index], kind[-1] = kind[-1], kind[index]
        return kind.pop()

    def _try_edge(self, edge: int) -> None:
        """Offer the edge every piece that looks right and is untried, in random order, until one fits."""
        piece, direction = divmod(edge, 4)
        if not self.unjoined[direction] >> piece & 1:
            return
        similar, neighbour = self.similar[self.falls][edge], self.beyond[edge]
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
            for direction, other in enumerate(self.beyond[4 * member : 4 * member + 4]):
                if other is not None and host >> other & 1:
                    self.unjoined[direction] ^= 1 << member
                    self.unjoined[direction ^ 2] ^= 1 << other
