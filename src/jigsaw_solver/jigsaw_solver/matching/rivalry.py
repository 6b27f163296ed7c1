"""From the evidence for seams that compete for the same sides to the odds of each."""

import numpy as np

from jigsaw_core.geometry import Floats, Indices

PRESENT_SHARES = np.geomspace(0.001, 0.9, 24)  # of open sides whose partner is among the pieces


def probability(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def posterior_log_odds(seams: Indices, evidence: Floats, open_count: int) -> Floats:
    """Return each seam's log odds, when `open_count` sides are looking for partners that may be absent."""
    ratios = evidence - np.log(open_count)
    return against_rivals(seams, ratios + _log_odds_of_partner(seams, ratios, open_count))


def against_rivals(seams: Indices, weights: Floats) -> Floats:
    """Return each seam's log odds against leaving a side open, of weight 0, or giving it to another seam."""
    sides, both = seams.ravel(), np.repeat(weights, 2)
    peak = np.zeros(sides.max(initial=0) + 1)
    np.maximum.at(peak, sides, both)
    shares = np.exp(both - peak[sides])
    others = (np.bincount(sides, shares, len(peak)) + np.exp(-peak))[sides] - shares
    return weights - (peak[sides] + np.log(np.maximum(others, 1e-15))).reshape(-1, 2).max(axis=1)


def _log_odds_of_partner(seams: Indices, ratios: Floats, open_count: int) -> float:
    """Return the log odds that an open side has its partner here, from how well open sides fit at all."""
    totals = np.bincount(seams.ravel(), np.repeat(np.exp(np.minimum(ratios, 30)), 2))
    totals, shares = totals[totals > 0], PRESENT_SHARES
    both_sides = np.log1p(shares[:, None] * (totals - 1)).sum(axis=1)
    both_sides += max(open_count - len(totals), 0) * np.log1p(-shares)
    belief = both_sides / 2 + np.log(shares)
    share = np.average(shares, weights=np.exp(belief - belief.max()))
    return float(np.log(share / (1 - share)))
