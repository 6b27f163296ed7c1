"""What the engine made of some pieces."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from jigsaw_core.solution import Assembly, Join


@dataclass(frozen=True)
class Assembled:
    assemblies: tuple[Assembly, ...] = ()  # largest first
    doubtful: tuple[Join, ...] = ()
    gap: float = 0.0
    complete: bool = False
    notes: tuple[str, ...] = ()

    @property
    def join_count(self) -> int:
        return sum(len(each.joins) for each in self.assemblies)

    @property
    def placed(self) -> set[int]:
        return {placed.piece.id for each in self.assemblies for placed in each.placements}

    def without(self, ids: Collection[int]) -> "Assembled":
        """Leave holes in the places of some pieces."""

        def others(joins: tuple[Join, ...]) -> tuple[Join, ...]:
            return tuple(join for join in joins if join.pieces[0] not in ids and join.pieces[1] not in ids)

        left = (
            replace(
                each,
                placements=tuple(p for p in each.placements if p.piece.id not in ids),
                joins=others(each.joins),
            )
            for each in self.assemblies
        )
        kept = tuple(each for each in left if len(each.placements) > 1)
        complete = self.complete and self.placed.isdisjoint(ids)
        return replace(self, assemblies=kept, doubtful=others(self.doubtful), complete=complete)
