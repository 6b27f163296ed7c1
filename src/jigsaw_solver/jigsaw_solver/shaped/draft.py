"""A solution in the making: groups of pieces, and how sure each of their seams is."""

from dataclasses import dataclass, field

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.grid.forest import Forest, Seam

SURE = 5.3  # log odds of 200 to 1
BEYOND_DOUBT = 2 * SURE


@dataclass(frozen=True)
class Rated:
    seams: Indices  # (n, 2)
    log_odds: Floats  # (n,)

    def at_least(self, bar: float) -> "Rated":
        kept = self.log_odds >= bar
        return Rated(self.seams[kept], self.log_odds[kept])

    def likeliest_first(self) -> dict[Seam, float]:
        """Return each seam once, the lower side first, with its best log odds."""
        order = np.argsort(-self.log_odds, kind="stable")
        ranked: dict[Seam, float] = {}
        seams = np.sort(self.seams[order], axis=1).tolist()
        for (low, high), log_odds in zip(seams, self.log_odds[order].tolist(), strict=True):
            ranked.setdefault((low, high), log_odds)
        return ranked


@dataclass(frozen=True)
class Draft:
    forest: Forest
    log_odds: dict[Seam, float] = field(default_factory=dict)  # of each seam made, the lower side first

    def copy(self) -> "Draft":
        return Draft(self.forest.copy(), dict(self.log_odds))

    def join_agreed(self, agreed: dict[Seam, float]) -> bool:
        """Make the seams in order, but none that would bring about another. Say whether any was made."""
        before = len(self.log_odds)
        for seam, log_odds in agreed.items():
            made = [(min(contact), max(contact)) for contact in self.forest.contacts(*seam) or ()]
            if made and all(contact in agreed for contact in made):
                self.forest.join(*seam)
                self.log_odds.update(dict.fromkeys(made, log_odds))
        return len(self.log_odds) > before

    def join_from(self, bar: float, rated: Rated) -> bool:
        return self.join_agreed(rated.at_least(bar).likeliest_first())
