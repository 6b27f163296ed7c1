"""Learning from one puzzle how to turn mismatches into the odds that two sides belong together."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.grid.indices import rank_by_side
from jigsaw_solver.matching.cues import Cues

FLOOR_SHARE = 0.1  # of true seams, which fit so well by a cue that a better fit says little more
RIVALS = 3  # the runners-up of a side, which show how close chance alone comes
LEAST_SPREAD = 0.8  # of true seams' costs, in nats; a few examples can look more alike than they are
TAIL = 12.0  # degrees of freedom of the true seams' Student distribution
TAIL_AREA = 2.5  # under that distribution, when its peak and spread are 1
WEIGHT_PRIOR = 1.0  # how firmly weights are held to their usual values
SLOPE_PRIOR = 10.0  # likewise for the scale of costs, in runners-up
SHARE_PRIOR = 20.0  # likewise for how far true costs follow chance costs, in nats²
NEWTON_STEPS = 6
MAX_EXAMPLES = 2000


@dataclass(frozen=True)
class Odds:
    floors: Floats  # (cues,) the mismatch of a very good true seam
    weights: Floats  # (cues,) scaled so that chance matches become e times commoner with each unit of cost
    chance: Floats  # (sides,) the cost at which one chance match is to be expected
    typical: Floats  # (sides,) the cost of a true seam
    spread: float

    def log_odds(self, seams: Indices, mismatches: Floats) -> Floats:
        """Return the log odds that each seam is true, against its side's partner being absent."""
        costs = np.log1p(mismatches / self.floors) @ self.weights
        excess = np.maximum(costs - self.typical[seams].mean(axis=1), 0) / self.spread
        if_true = -(TAIL + 1) / 2 * np.log1p(excess**2 / TAIL) - np.log(TAIL_AREA * self.spread)
        return if_true - costs + self.chance[seams].mean(axis=1)


def learn_odds(cues: Cues, seams: Indices, mismatches: Floats, trust: Floats) -> Odds:
    """Fit the model to measured seams, each trusted from 0 to 1 to be true."""
    side_count, usual, examples = len(cues.straight), cues.usual_weights, np.flatnonzero(trust > 0)
    floors = cues.resolutions + [
        _quantile(cue, trust[examples], FLOOR_SHARE) for cue in mismatches[examples].T
    ]
    features = np.log1p(mismatches / floors)
    ranked = rank_by_side(seams, features @ usual, side_count, 2 * RIVALS)
    weights = _separating_weights(features, seams, ranked, examples[:MAX_EXAMPLES], trust, usual)
    costs = features @ weights
    ranked = rank_by_side(seams, costs, side_count, RIVALS + 1)
    slope, chance = _chance_levels(np.where(ranked < 0, np.nan, costs[ranked]))
    typical, spread = _true_levels(slope * costs[examples], seams[examples], trust[examples], chance)
    return Odds(floors, weights * slope, chance, typical, spread)


def _separating_weights(
    features: Floats, seams: Indices, ranked: Indices, examples: Indices, trust: Floats, usual: Floats
) -> Floats:
    """Return the weights, none negative, under which true seams best beat their sides' other candidates."""
    rivals, own = ranked[seams[examples].ravel()], np.repeat(examples, 2)
    valid = (rivals >= 0) & (rivals != own[:, None])
    leads = features[rivals] - features[own, None]
    weights, share = usual.copy(), trust[own, None] / 2
    for _ in range(NEWTON_STEPS):
        upsets = np.exp(np.clip(-leads @ weights, -50, 50)) * valid
        upsets /= 1 + upsets.sum(axis=1, keepdims=True)
        pull = (leads * (upsets * share)[..., None]).reshape(-1, len(weights))
        gradient = pull.sum(axis=0) - WEIGHT_PRIOR * (weights - usual)
        curvature = pull.T @ leads.reshape(pull.shape) + WEIGHT_PRIOR * np.eye(len(weights))
        free = (weights > 0) | (gradient > 0)
        weights[free] += np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        weights = np.maximum(weights, 0)
    return weights


def _chance_levels(best_costs: Floats) -> tuple[float, Floats]:
    """Return how fast chance matches multiply with cost, and the scaled cost at which each side expects one.

    The runners-up are chance matches. In an exponential tail, k times the step from the kth to the next has
    the same mean for every k.
    """
    runners_up = best_costs[:, 1:]
    steps = (np.diff(runners_up, axis=1) * np.arange(1, RIVALS)).ravel()
    steps = steps[np.isfinite(steps)]
    slope = (len(steps) + SLOPE_PRIOR) / (steps.sum() + SLOPE_PRIOR)
    levels = slope * runners_up - np.log(np.arange(RIVALS) + 0.5)
    known = np.isfinite(levels)
    overall = float(np.median(levels[known])) if known.any() else 0.0
    return slope, (np.where(known, levels, 0).sum(axis=1) + 0.5 * overall) / (known.sum(axis=1) + 0.5)


def _true_levels(costs: Floats, seams: Indices, trust: Floats, chance: Floats) -> tuple[Floats, float]:
    """Return the cost that each side expects of its true seam, and the spread about it.

    A busy print raises a side's true and chance costs alike, so the one is regressed on the other.
    """
    levels = chance[seams].mean(axis=1)
    centred = levels - np.average(levels, weights=trust)
    share = np.clip(trust @ (centred * costs) / (trust @ centred**2 + SHARE_PRIOR), 0, 1)
    middle, upper = (_quantile(costs - share * levels, trust, quantile) for quantile in (0.5, 0.8))
    return middle + share * chance, max(upper - middle, LEAST_SPREAD)


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values)
    total = weights[order].cumsum()
    return float(values[order[np.searchsorted(total, share * total[-1])]])
