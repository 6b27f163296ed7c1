"""How many look-alikes each side has. A good fit says little where many others would fit as well."""

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.matching.model import SeamModel
from jigsaw_solver.matching.odds import Odds
from jigsaw_solver.matching.shortlist import chunks

SAMPLES = 12  # random partners of a side
SUSPECT = 0.25  # odds of its known runners-up, in all, from which a side may have many more


class Crowding:
    """Sums each side's odds over its runners-up, and over a random sample of all the sides never looked at.

    Honest odds of chance matches sum to one. They sum to more when a shortlist shows only a few of a crowd.
    """

    def __init__(self, model: SeamModel) -> None:
        self._model, self._inner = model, np.flatnonzero(~model.straight)
        self._sampled = np.zeros(len(model.straight), bool)
        self._seams = np.zeros((0, 2), np.intp)
        self._mismatches = np.zeros((0, len(model.resolutions)), np.float32)
        self._rng = np.random.default_rng(0)

    def discounts(self, odds: Odds, seams: Indices, mismatches: Floats) -> Floats:
        """Return how much to take off the log odds of each side's seams, given those looked at."""
        count = len(self._sampled)
        sides, known = seams.ravel(), np.repeat(np.exp(np.minimum(odds.log_odds(seams, mismatches), 20)), 2)
        best = np.zeros(count)
        np.maximum.at(best, sides, known)
        total = np.bincount(sides, known, count) - best
        if (suspects := np.flatnonzero((total > SUSPECT) & ~self._sampled)).size:
            self._sample(suspects)
        sides = self._seams[:, 0]
        sampled = np.minimum(
            np.exp(np.minimum(odds.log_odds(self._seams, self._mismatches), 20)), best[sides]
        )
        unseen = ~np.isin(np.sort(self._seams, axis=1) @ [count, 1], seams @ [count, 1])
        total += np.bincount(sides, sampled * unseen, count) * len(self._inner) / SAMPLES
        return np.log(np.maximum(total, 1))

    def _sample(self, sides: Indices) -> None:
        seams = np.column_stack(
            [np.repeat(sides, SAMPLES), self._rng.choice(self._inner, SAMPLES * len(sides))]
        )
        self._sampled[sides] = True
        self._seams = np.concatenate([self._seams, seams])
        self._mismatches = np.concatenate([self._mismatches, *map(self._model.measure, chunks(seams))])
