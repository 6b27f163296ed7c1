"""From the evidence for merges that compete for the same sides to the log odds of each."""

import numpy as np

from jigsaw_core.geometry import Floats, Indices

SURE = float(np.log(500))  # the log odds at which a join is made
WORTH_MENTIONING = -1.4  # those of a doubtful join, a chance of one in five
PRESENT_SHARES = np.geomspace(0.001, 0.9, 24)  # of open sides whose partner is among the pieces


def probability(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def against_rivals(claims: Indices, weights: Floats) -> Floats:
    """Return the log odds of each row of claimed sides, against leaving one open or to another row."""
    sides, each = claims.ravel(), np.repeat(weights, claims.shape[1])
    peak = np.zeros(sides.max(initial=0) + 1)  # an open side has weight 0
    np.maximum.at(peak, sides, each)
    shares = np.exp(each - peak[sides])
    others = (np.bincount(sides, shares, len(peak)) + np.exp(-peak))[sides] - shares
    return weights - (peak[sides] + np.log(np.maximum(others, 1e-15))).reshape(claims.shape).max(axis=1)


def merge_cost(seams: Indices, evidence: Floats, open_count: int) -> float:
    """Return the log prior odds against any one merge, when `open_count` sides look for partners.

    The share of them whose partner is present is estimated from how well open sides fit at all.
    """
    open_count = max(open_count, 2)
    totals = np.bincount(seams.ravel(), np.repeat(np.exp(np.minimum(evidence, 40)) / open_count, 2))
    totals, shares = totals[totals > 0], PRESENT_SHARES
    both_sides = np.log1p(shares[:, None] * (totals - 1)).sum(axis=1)
    both_sides += max(open_count - len(totals), 0) * np.log1p(-shares)
    belief = both_sides / 2 + np.log(shares)
    share = np.average(shares, weights=np.exp(belief - belief.max()))
    return float(np.log(open_count * (1 - share) / share))
