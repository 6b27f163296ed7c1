"""Learning from one puzzle how to turn mismatches into the odds that two sides belong together.

The model is a logistic regression. Its inputs are by how much a seam beats its sides' runners-up, cue by cue,
which shows how unlike chance it is; and by how much it falls short of a typical true seam.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.matching.model import SeamModel
from jigsaw_solver.sides import rank_by_side

_RIVALS = 4  # the runners-up of a side, which show how close chance alone comes
_SLOPE_PRIOR = 10.0  # how firmly the scale of costs is held to 1, in runners-up
# The prior's mean and σ. Costs are scaled so that chance matches become e times commoner with each unit.
_LEAD, _LEAD_SPREAD, _CUE_SPREAD = 1.4, 0.25, 0.4
_SHORTFALL, _SHORTFALL_SPREAD = 0.25, 0.15
_LEVEL, _LEVEL_SPREAD = -3.2, 0.5
_USUAL_SLOPE = 0.7
_LEAST_SIDES = 60  # fewer teach nothing
_MAX_ROWS = 30_000
_OUTLIER = -9.0  # log odds below which a true seam is damaged, and no example
_CERTAIN = 12.0  # log odds beyond which the model is not extrapolated


@dataclass(frozen=True)
class Odds:
    floors: Floats  # (cues,) the mismatch of a very good true seam
    weights: Floats  # (cues,)
    levels: Floats  # (sides,) the cost at which a side's seam has even odds

    def log_odds(self, seams: Indices, mismatches: Floats) -> Floats:
        """Return the log odds that each seam is true, before counting its sides' other options."""
        levels = (self.levels[seams[:, 0]] + self.levels[seams[:, 1]]) / 2
        log_odds = levels - np.log(mismatches + self.floors) @ self.weights
        return np.minimum(log_odds, _CERTAIN + (log_odds - _CERTAIN) / 4)


def learn_odds(
    model: SeamModel, seams: Indices, mismatches: Floats, trust: Floats, present: float | None
) -> Odds:
    """Fit the model to measured seams, each trusted from 0 to 1 to be true.

    A `present` share of the sides have their partners here. With None, the prior is only scaled.
    """
    floors, examples = model.resolutions, np.flatnonzero(trust > trust.max() / 20)
    if model.noise_share:
        floors = floors + _quantiles(mismatches[examples], trust[examples], model.noise_share)
    features = np.log(mismatches + floors.astype(np.float32))
    costs = features @ model.usual_weights
    ranked = rank_by_side(seams, costs, len(model.straight), _RIVALS + 2)
    slope = _tail_slope(np.where(ranked < 0, np.nan, costs[ranked]))
    # Few sides have unlike rivals and so a low slope, but their true seams are no more varied for that.
    usual, firmness = model.usual_weights * slope, max(_USUAL_SLOPE / slope, 1) if model.noise_share else 1
    rivals = _mean_rivals(features, ranked[:, 1:-1])
    typical = float(_quantiles(features[examples] @ usual[:, None], trust[examples], 0.5)[0])
    fitted = np.array([*(_LEAD * usual), _SHORTFALL * firmness, _LEVEL])
    if present is not None and len(model.straight) >= _LEAST_SIDES:
        # Were a side's partner absent, its best runner-up would come first, and be compared with those after.
        chance, step = rivals[seams], _mean_rivals(features, ranked[:, 2:]) - rivals
        chance += step[seams] * (ranked[seams, 1] == np.arange(len(seams))[:, None])[..., None]
        inputs = np.column_stack(
            [chance.mean(axis=1) - features, typical - features @ usual, np.ones(len(seams))]
        )
        fitted = _regress(inputs, trust, float(np.log(present)), fitted)
    *weights, shortfall, level = fitted
    return Odds(
        floors.astype(np.float32), weights + shortfall * usual, rivals @ weights + shortfall * typical + level
    )


def _regress(inputs: Floats, labels: Floats, offset: float, prior: Floats) -> Floats:
    from scipy.optimize import minimize  # slow to import

    rows = slice(None, None, len(inputs) // _MAX_ROWS + 1)
    inputs, labels = inputs[rows], labels[rows]
    labels = labels * expit(inputs @ prior - _OUTLIER)
    cues = np.append(prior[:-2], [0, 0])
    spreads = np.append(
        np.full(len(prior) - 2, _CUE_SPREAD * np.abs(prior[:-2]).mean()), [_SHORTFALL_SPREAD, _LEVEL_SPREAD]
    )
    precision = np.linalg.inv(np.diag(spreads**2) + _LEAD_SPREAD**2 * np.outer(cues, cues))

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds, pull = inputs @ weights + offset, precision @ (weights - prior)
        total = np.logaddexp(0, log_odds).sum() - labels @ log_odds + pull @ (weights - prior) / 2
        return total, (expit(log_odds) - labels) @ inputs + pull

    def curvature(weights: Floats) -> Floats:
        chances = expit(inputs @ weights + offset)
        return inputs.T * (chances * (1 - chances)) @ inputs + precision

    return minimize(loss, prior, method="trust-exact", jac=True, hess=curvature, tol=0.5).x


def _mean_rivals(features: Floats, ranked: Indices) -> Floats:
    """Average the features of each side's rivals. Those of all sides stand in for any that it lacks."""
    known = ranked >= 0
    overall = features[ranked[known]].mean(axis=0) if known.any() else features.mean(axis=0)
    return np.where(known[..., None], features[ranked], overall).mean(axis=1)


def _tail_slope(best_costs: Floats) -> float:
    """Return how fast chance matches multiply with cost, from each side's cheapest seams after the first.

    In an exponential tail, k times the step from the kth to the next has the same mean for every k.
    """
    steps = np.diff(best_costs[:, 1:_RIVALS], axis=1) * np.arange(1, _RIVALS - 1)
    return float((np.isfinite(steps).sum() + _SLOPE_PRIOR) / (np.nansum(steps) + _SLOPE_PRIOR))


def _quantiles(values: Floats, weights: Floats, share: float) -> Floats:
    """Return a weighted quantile of each column."""
    order = np.argsort(values, axis=0)
    ranks = (weights[order].cumsum(axis=0) < share * weights.sum()).sum(axis=0)
    return np.take_along_axis(values, order, axis=0)[ranks, np.arange(values.shape[1])]
