"""The search: merge groups whose odds beat every rival's, and rebuild the parts that look wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.search.posterior import SURE, against_rivals

_BOLD_SHARE = 0.4  # of the merges that are not sure, the best share that is risked in one round
_REPAIRS = 3
LIKELY = 0.5  # log odds


@dataclass(frozen=True)
class Merges:
    """Ways to put two groups together. Those that claim the same stretch of outline are rivals."""

    seams: np.ndarray  # (merges, ...) what brings each about, in the arrangement's own terms
    gains: Floats  # (merges,) the evidence of all its seams, less the prior odds against any one merge
    claims: Indices  # (claims, k)
    claimant: Indices  # (claims,) the merge

    def log_odds(self) -> Floats:
        weakest = np.full(len(self.gains), np.inf)
        np.minimum.at(weakest, self.claimant, against_rivals(self.claims, self.gains[self.claimant]))
        return weakest


class Arrangement(Protocol):
    """Pieces in rigid groups."""

    @property
    def pairs(self) -> Indices:
        """(seams, 2) the pieces that meet at each seam."""

    @property
    def values(self) -> Floats:
        """(seams,) log likelihood ratios."""

    def merges(self) -> Iterator[Merges]:
        """Yield the possible merges, and again from a more costly search each time that more are wanted."""

    def merged(self, seams: np.ndarray) -> Self | None:
        """Make merges in order, passing over those that earlier ones rule out. None if none was made."""

    def split(self, kept: Flags) -> Self:
        """Break the groups into the parts that these seams hold together."""

    def score(self, other: Self) -> float:
        """Return by how much this is likelier than another arrangement."""


AnyArrangement = TypeVar("AnyArrangement", bound=Arrangement)


def grow(arrangement: AnyArrangement, least: float = LIKELY) -> AnyArrangement:
    """Make every merge whose log odds reach `least`. Below `SURE`, only the best few are made at a time."""
    while True:
        for merges in arrangement.merges():
            log_odds = merges.log_odds()
            order = np.argsort(-log_odds, kind="stable")[: np.count_nonzero(log_odds >= least)]
            order = order[: max(np.count_nonzero(log_odds >= SURE), int(np.ceil(_BOLD_SHARE * len(order))))]
            if len(order) and (larger := arrangement.merged(merges.seams[order])):
                arrangement = larger
                break
        else:
            return arrangement


def repair(arrangement: AnyArrangement) -> AnyArrangement:
    """Take out the pieces beside seams that misfit, and grow again now that their places are enclosed."""
    for _ in range(_REPAIRS):
        pairs = arrangement.pairs
        suspects = np.isin(pairs, pairs[arrangement.values < 0]).sum(axis=1) > 0
        if not suspects.any():
            break
        before, arrangement = arrangement, grow(arrangement.split(~suspects))
        if arrangement.score(before) <= 0:
            break
    return arrangement
