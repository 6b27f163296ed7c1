"""Which batches to lay out next, and how many refills that will take."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

from jigsaw_core.area import Area
from jigsaw_core.pieces import Piece

MAX_REFILLS = 99

Batches = Mapping[int, Set[int]]  # pieces, by their batch's number


@dataclass(frozen=True)
class Supply:
    """A piece can be placed only beside a seated one, so a batch may have to come back more than once."""

    neighbours: Mapping[int, Sequence[int]]  # of each piece in the plan
    starts: Set[int]  # the first piece of each puzzle, which needs no neighbour
    capacity: int  # loose pieces on the table

    def placeable(self, seated: Set[int], loose: Set[int]) -> set[int]:
        loose = loose & self.neighbours.keys()
        front = [p for p in loose if p in self.starts or not seated.isdisjoint(self.neighbours[p])]
        reached = set(front)
        while front:
            more = (set(self.neighbours[front.pop()]) & loose) - reached
            reached |= more
            front += more
        return reached

    def choose(self, seated: Set[int], batches: Batches) -> tuple[int, ...]:
        """Take the batch that lets the most pieces be placed, and again while another helps and fits."""
        chosen: list[int] = []
        loose, placed = set[int](), 0
        while True:
            fitting = (n for n in sorted(batches) if not chosen or len(loose | batches[n]) <= self.capacity)
            gains = {number: len(self.placeable(seated, loose | batches[number])) for number in fitting}
            if max(gains.values(), default=0) <= placed:
                return tuple(sorted(chosen))
            chosen.append(best := max(gains, key=gains.__getitem__))
            loose, placed = loose | batches[best], gains[best]

    def count_refills(self, seated: Set[int], batches: Batches, on_table: int) -> int:
        """Play the job through. It is exact, unless a batch no longer fits and a person has to choose."""
        left, loose, dice = dict(batches), batches.get(on_table, set()), random.Random(0)
        for count in range(MAX_REFILLS):
            seated = seated | self.placeable(seated, loose)
            left = {number: pieces - seated for number, pieces in left.items()}
            if not (chosen := self.choose(seated, left)):
                return count
            pieces = sorted(piece for number in chosen for piece in left.pop(number))
            left[on_table + count + 1] = set(pieces)
            loose = set(dice.sample(pieces, min(len(pieces), self.capacity)))
        return MAX_REFILLS

    def best_start(self, usual: int, among: Sequence[int], batches: Batches, on_table: int) -> int:
        """Return a piece to start with in place of the usual one, from some batch's largest group."""

        def starting_with(piece: int) -> Supply:
            return replace(self, starts=self.starts - {usual} | {piece})

        candidates = []
        for loose in batches.values():
            groups: dict[int, set[int]] = {}
            for piece in (each for each in among if each in loose):
                if not any(piece in group for group in groups.values()):
                    groups[piece] = replace(self, starts={piece}).placeable(set(), loose)
            candidates += sorted(groups, key=lambda piece: -len(groups[piece]))[:1]
        return min(candidates, key=lambda piece: starting_with(piece).count_refills(set(), batches, on_table))


def by_batch(batch_of: Mapping[int, int], pieces: Sequence[int]) -> dict[int, set[int]]:
    batches = defaultdict(set)
    for piece in pieces:
        batches[batch_of.get(piece, 1)].add(piece)
    return dict(batches)


def table_capacity(pieces: Sequence[Piece], batch_sizes: Sequence[int], puzzle_area: Area) -> int:
    """Return the most pieces that any scanned batch had outside the puzzle's area."""
    outside = iter([not puzzle_area.contains(piece.grip) for piece in pieces])
    return max([1, *(sum(next(outside) for _ in range(size)) for size in batch_sizes)])
