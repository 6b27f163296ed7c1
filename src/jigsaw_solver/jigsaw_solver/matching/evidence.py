"""The log likelihood ratio, true seam against chance, of every seam that has been looked at."""

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.matching.model import IMPOSSIBLE, SeamModel
from jigsaw_solver.matching.odds import Odds, learn_odds
from jigsaw_solver.matching.shortlist import chunks
from jigsaw_solver.search.posterior import against_rivals, merge_cost, probability
from jigsaw_solver.sides import piece_of, rank_by_side
from jigsaw_solver.verdicts import NO_VERDICTS, Verdicts

DAMAGED = -4.0  # the log of the chance that a true seam is too damaged to fit
BEYOND_DAMAGE = 0.15  # how much a still worse fit still counts
FIRST_PARTNERS, FIRST_SEAMS = 7, 3000  # for each side, and in all if that is more
CLEAR_LEAD = 5.0  # over the runner-up, in nats, that makes a seam a first example of a true one
LESSONS = 2
RIVALLED_SEAMS = 150
WHOLE_BOX = 3.0  # the log odds that a side has its partner
NO_SEAMS = np.zeros((0, 2), np.intp)


class Evidence:
    """Seams are measured when first asked about, and their mismatches turned into nats."""

    def __init__(
        self,
        model: SeamModel,
        is_whole_box: bool,
        verdicts: Verdicts = NO_VERDICTS,
        true_seams: Indices = NO_SEAMS,
        candidates: Indices = NO_SEAMS,
    ) -> None:
        """In a whole box, nearly every side that is not straight has its partner."""
        self.is_whole_box, self.verdicts = is_whole_box, verdicts
        self.model, self.straight, self.side_count = model, model.straight, len(model.straight)
        self.seams = NO_SEAMS  # the lower side first
        self.values: Floats = np.zeros(0)
        self.log_choices = float(np.log(max(int(np.count_nonzero(~self.straight)), 2)))
        self._keys, self._rows = np.array([np.iinfo(np.intp).max]), np.array([-1])  # sorted by key
        self._mismatches = [np.zeros((0, len(model.resolutions)), np.float32)]
        self._odds: Odds | None = None
        self._favoured = NO_SEAMS[:, 0]  # rows: the best way that each confirmed or likely pair can meet
        earlier = verdicts.earlier_seams
        true_seams = true_seams if len(true_seams) else earlier
        self._find(candidates)
        # Some joined sides are searched too, as their rivals are what false seams are learnt from.
        skipped = true_seams if len(candidates) else earlier[RIVALLED_SEAMS:]
        partners = max(FIRST_SEAMS // self.side_count, FIRST_PARTNERS)
        self.widen(np.setdiff1d(np.arange(self.side_count), skipped), partners)
        if len(self.seams):
            self.learn(true_seams)
        if pairs := [*verdicts.confirmed, *verdicts.likely]:
            ways = 4 * np.array(pairs)[:, None] + np.array(list(np.ndindex(4, 4)))
            rows = self._find(ways.reshape(-1, 2)).reshape(len(pairs), -1)
            self._favoured = rows[np.arange(len(pairs)), self.values[rows].argmax(axis=1)]
            self._favour()

    def remeasured(self, model: SeamModel, true_seams: Indices) -> "Evidence":
        """Start again with a better model, from each side's likeliest seams so far."""
        rows = rank_by_side(self.seams, -self.values, self.side_count, FIRST_PARTNERS)
        return Evidence(model, self.is_whole_box, self.verdicts, true_seams, self.seams[rows[rows >= 0]])

    def widen(self, sides: Indices, count: int) -> None:
        """Look at the `count` likeliest partners that each of some sides has among them."""
        seams = self.model.shortlist(sides, count)
        self._find(seams[self.model.log_prior(seams) > IMPOSSIBLE])

    def of(self, seams: Indices) -> Floats:
        rows = self._find(seams)
        return self.values[rows]

    def misfits(self, seams: Indices) -> Floats:
        """Return the seams' mismatches by the usual weights, whatever their rivals."""
        rows, floors = self._find(seams), self._odds.floors if self._odds else self.model.resolutions
        return np.log(np.concatenate(self._mismatches)[rows] + floors) @ self.model.usual_weights

    def best_by_side(self, rows: Flags | np.bool_) -> Floats:
        """Return each side's best value among the chosen seams."""
        best = np.full(self.side_count, 2 * DAMAGED)
        np.maximum.at(best, self.seams[rows].ravel(), np.repeat(self.values[rows], 2))
        return best

    def learn(self, true_seams: Indices) -> None:
        """Learn by expectation-maximisation, from these seams and from the odds of the others."""
        rows, taken = self._find(true_seams), np.zeros(self.side_count, bool)
        taken[true_seams] = True
        self._mismatches = [mismatches := np.concatenate(self._mismatches)]
        rest = np.flatnonzero(~taken[self.seams].any(axis=1))
        seekers = int(np.count_nonzero(~(taken | self.straight)))
        trust = np.zeros(len(self.seams))
        trust[rows] = 1
        if self._odds is None:
            trust[rest] = self._first_trust(mismatches)[rest]
            self._fit(mismatches, trust, None)
        for _ in range(LESSONS):
            cost = merge_cost(self.seams[rest], self.values[rest], seekers)
            cost = min(cost, np.log(seekers + 1) - WHOLE_BOX) if self.is_whole_box else cost
            trust[rest] = probability(against_rivals(self.seams[rest], self.values[rest] - cost)) + 1e-9
            self._fit(mismatches, trust, min(2 * trust.sum() / np.exp(self.log_choices), 1))
        self._favour()

    def _favour(self) -> None:
        self.values[self._favoured] += self.verdicts.log_ratios(piece_of(self.seams[self._favoured]))

    def _first_trust(self, mismatches: Floats) -> Floats:
        """Trust the seams that stand out from their rivals by the usual weights."""
        model = self.model
        floors = np.quantile(mismatches, model.noise_share / 2, axis=0) * bool(model.noise_share)
        costs = np.log(mismatches + floors + model.resolutions) @ model.usual_weights
        log_odds = against_rivals(self.seams, costs.max() - costs + model.log_prior(self.seams))
        return probability(log_odds - min(log_odds.max(), CLEAR_LEAD))

    def _fit(self, mismatches: Floats, trust: Floats, present: float | None) -> None:
        self._odds = learn_odds(self.model, self.seams, mismatches, trust, present)
        self.values = self._weigh(self.seams, mismatches)

    def _find(self, seams: Indices) -> Indices:
        """Return where seams are in `seams` and `values`, adding those that are new."""
        keys = np.minimum(seams[:, 0], seams[:, 1]) * self.side_count + np.maximum(seams[:, 0], seams[:, 1])
        at = np.searchsorted(self._keys, keys)
        if len(new := np.unique(keys[self._keys[at] != keys])):
            added, places = np.column_stack(np.divmod(new, self.side_count)), np.searchsorted(self._keys, new)
            self._keys = np.insert(self._keys, places, new)
            self._rows = np.insert(self._rows, places, len(self.seams) + np.arange(len(new)))
            self._mismatches.append(np.concatenate(list(map(self.model.measure, chunks(added)))))
            self.seams = np.concatenate([self.seams, added])
            self.values = np.concatenate([self.values, self._weigh(added, self._mismatches[-1])])
            at = np.searchsorted(self._keys, keys)
        return self._rows[at]

    def _weigh(self, seams: Indices, mismatches: Floats) -> Floats:
        prior = self.model.log_prior(seams) + IMPOSSIBLE * self.verdicts.rejects(piece_of(seams))
        if self._odds is None:
            return prior
        fit = self._odds.log_odds(seams, mismatches) + self.log_choices
        # Any two straight sides fit, so that says nothing.
        fit = np.where(self.straight[seams].all(axis=1), np.minimum(fit, 0), fit)
        return np.maximum(fit, DAMAGED + BEYOND_DAMAGE * (fit - DAMAGED)) + prior
