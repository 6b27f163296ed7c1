"""The evidence, in nats, for every seam that has been looked at."""

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.grid.indices import rank_by_side, side_after
from jigsaw_solver.matching.crowding import Crowding
from jigsaw_solver.matching.cues import Cues
from jigsaw_solver.matching.odds import Odds, learn_odds
from jigsaw_solver.matching.rivalry import against_rivals, posterior_log_odds, probability
from jigsaw_solver.matching.shortlist import shortlist

DAMAGED = -4.0  # the log of the chance that a true seam is too damaged to fit
BEYOND_DAMAGE = 0.15  # how much a still worse fit still counts
MISFLAGGED = -4.0  # the log of the chance that a side is wrongly called straight, or wrongly not
IMPOSSIBLE = -100.0
CROWD = 6  # this many look-alikes of a side make a crowd
CLEAR_LEAD = 5.0  # over the runner-up, in nats, that makes a seam a first example of a true one
FIRST_LESSONS = 3
FIRST_FLOORS = 0.05  # the share of the seams looked at that are taken to fit as well as true ones
LEAST_TRUST = 0.05  # against the most trusted seam's, for an example


class Evidence:
    """Log likelihood ratios of seams, true against chance. Seams are measured when first asked about."""

    def __init__(self, cues: Cues, upright: bool) -> None:
        self.cues, self.straight, self.upright = cues, cues.straight, upright
        self.side_count = len(cues.straight)
        self.inner_count = max(int((~cues.straight).sum()), 2)
        self.log_choices = float(np.log(self.inner_count))
        self._facing = np.rint(np.angle(cues.curves.axes) / (np.pi / 2)).astype(np.intp) & 3
        self._keys = np.zeros(0, np.intp)  # sorted
        self._mismatches = np.zeros((0, len(cues.resolutions)), np.float32)
        self._odds: Odds | None = None
        self._kinship = np.zeros(self.side_count)
        self._crowding = Crowding(cues)
        self._discounts: Floats = np.zeros(self.side_count)
        self.seams = np.zeros((0, 2), np.intp)  # the lower side first
        self.values: Floats = np.zeros(0)

    def widen(self, sides: Indices, count: int) -> None:
        """Look at the `count` likeliest partners that each of some sides has among them."""
        sides = sides[~self.straight[sides]]
        facing = self._facing[sides]
        ways = [(sides[facing == way], sides[facing == way ^ 2]) for way in range(4)]
        for seekers, targets in ways if self.upright else [(sides, sides)]:
            self.rows(shortlist(self.cues.sketches, seekers, targets, count))

    def of(self, seams: Indices) -> Floats:
        rows = self.rows(seams)
        return self.values[rows]

    def kinship(self, seams: Indices) -> Floats:
        """Return the evidence that a seam shares with a crowd, such as a sky. A merge counts it once."""
        return self._kinship[seams].mean(axis=-1)

    def against_opposite(self, sides: Indices) -> Floats:
        """Return how well sides would fit the far side of their own piece, as if it lay beside its copy."""
        seams = np.column_stack([sides, side_after(sides, 2)])
        return self._fit(seams, self.cues.measure(seams))

    def rows(self, seams: Indices) -> Indices:
        """Return where seams are in `seams` and `values`, until more are looked at."""
        keys = np.minimum(seams[:, 0], seams[:, 1]) * self.side_count + np.maximum(seams[:, 0], seams[:, 1])
        rows = np.searchsorted(self._keys, keys)
        unseen = np.append(self._keys, -1)[rows] != keys
        if not unseen.any():
            return rows
        self._add(np.unique(keys[unseen]))
        return np.searchsorted(self._keys, keys)

    def learn_unaided(self, whole_box: bool) -> None:
        """Learn before any seam is known to be true, each time from the seams that the last model trusts.

        In a whole box every side has a partner, however poor. Otherwise only seams that stand out count.
        """
        floors = np.quantile(self._mismatches, FIRST_FLOORS, axis=0) + self.cues.resolutions
        costs = np.log1p(self._mismatches / floors) @ self.cues.usual_weights
        self.values = np.median(costs) + self.log_choices - costs + self._structure(self.seams)
        log_odds = against_rivals(self.seams, self.values)
        if not whole_box:
            log_odds -= min(log_odds.max(), CLEAR_LEAD)
        for _ in range(FIRST_LESSONS):
            trust = probability(log_odds)
            self._learn(trust * (trust >= LEAST_TRUST * trust.max()))
            if whole_box:
                log_odds = against_rivals(self.seams, self.values)
            else:
                log_odds = posterior_log_odds(self.seams, self.values, self.inner_count)

    def learn(self, true_seams: Indices) -> None:
        rows = self.rows(true_seams)
        self._learn(np.bincount(rows, minlength=len(self.seams)).astype(float))

    def _learn(self, trust: Floats) -> None:
        self._odds = learn_odds(self.cues, self.seams, self._mismatches, trust)
        self._discounts = self._crowding.discounts(self._odds, self.seams, self._mismatches)
        self.values = self._weigh(self.seams, self._mismatches)
        last = rank_by_side(self.seams, -self.values, self.side_count, CROWD)[:, -1]
        self._kinship = np.where(last < 0, 0, np.maximum(self.values[last], 0))

    def _add(self, keys: Indices) -> None:
        seams, at = np.column_stack(np.divmod(keys, self.side_count)), np.searchsorted(self._keys, keys)
        mismatches = self.cues.measure(seams)
        self._keys = np.insert(self._keys, at, keys)
        self.seams = np.insert(self.seams, at, seams, axis=0)
        self._mismatches = np.insert(self._mismatches, at, mismatches, axis=0)
        self.values = np.insert(self.values, at, self._weigh(seams, mismatches))

    def _weigh(self, seams: Indices, mismatches: Floats) -> Floats:
        if self._odds is None:
            return np.zeros(len(seams))
        fit = self._fit(seams, mismatches)
        # Any two straight sides fit, so that says nothing.
        fit = np.where(self.straight[seams].all(axis=1), np.minimum(fit, 0), fit)
        return np.maximum(fit, DAMAGED + BEYOND_DAMAGE * (fit - DAMAGED)) + self._structure(seams)

    def _fit(self, seams: Indices, mismatches: Floats) -> Floats:
        assert self._odds is not None
        return self._odds.log_odds(seams, mismatches) - self._discounts[seams].mean(axis=1) + self.log_choices

    def _structure(self, seams: Indices) -> Floats:
        """Return what the border says: it is never inside the puzzle, and it runs on past a seam."""
        flanks = _flanking_sides(seams)
        runs_on = self.straight[flanks].all(axis=0).sum(axis=1)
        stopped = self.straight[flanks] & ~self.cues.maybe_straight[flanks[::-1]]
        breaks = stopped.sum(axis=(0, 2)) + self.straight[seams].sum(axis=1)
        rarity = -np.log(max(self.straight.mean(), 0.01)) / 2
        values = MISFLAGGED * breaks + rarity * runs_on
        impossible = seams[:, 0] >> 2 == seams[:, 1] >> 2
        if self.upright:
            impossible |= self._facing[seams[:, 0]] != self._facing[seams[:, 1]] ^ 2
        return np.where(impossible, IMPOSSIBLE, values)


def _flanking_sides(seams: Indices) -> Indices:
    """Return the (2, seams, ends) pairs of sides that continue each other past each end of each seam."""
    return np.stack([side_after(seams, -1), side_after(seams, 1)[:, ::-1]])
