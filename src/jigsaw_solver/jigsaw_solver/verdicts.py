"""What a person, or the box's picture, says of pairs of pieces."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Join
from jigsaw_solver.matching.model import IMPOSSIBLE

Pairs = Collection[tuple[int, int]]

CONFIRMED = 30.0  # a log ratio
LIKELY = 8.0  # enough to make a fair seam sure, and too little for one that does not fit
_KEY = [1 << 32, 1]


@dataclass(frozen=True)
class Verdicts:
    confirmed: Pairs = ()
    rejected: Pairs = ()
    likely: Pairs = ()
    earlier: Collection[Join] = ()  # sure in an earlier result, so the search starts from them

    def among(self, pieces: Sequence[Piece]) -> "Verdicts":
        """Turn piece ids into indices of these pieces."""
        at = {piece.id: index for index, piece in enumerate(pieces)}
        kinds = self.confirmed, self.rejected, self.likely
        confirmed, rejected, likely = (
            [(at[a], at[b]) for a, b in each if a in at and b in at] for each in kinds
        )
        kept = (join for join in self.earlier if at.keys() >= set(join.pieces))
        earlier = [replace(join, pieces=(at[join.pieces[0]], at[join.pieces[1]])) for join in kept]
        return Verdicts(confirmed, rejected, likely, earlier)

    @property
    def earlier_seams(self) -> Indices:
        ends = np.array([(join.pieces, join.sides) for join in self.earlier], np.intp).reshape(-1, 2, 2)
        return 4 * ends[:, 0] + ends[:, 1]

    def rejects(self, pairs: Indices) -> Flags:
        return _among(pairs, self.rejected)

    def log_ratios(self, pairs: Indices) -> Floats:
        """Return the evidence that (n, 2) pieces are neighbours."""
        support = np.maximum(CONFIRMED * _among(pairs, self.confirmed), LIKELY * _among(pairs, self.likely))
        return support + IMPOSSIBLE * self.rejects(pairs)


def _among(pairs: Indices, said: Pairs) -> Flags:
    return np.isin(np.sort(pairs) @ _KEY, np.sort(list(said)) @ _KEY) if said else np.zeros(len(pairs), bool)


NO_VERDICTS = Verdicts()
