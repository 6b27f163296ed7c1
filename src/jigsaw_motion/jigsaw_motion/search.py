"""Finding a piece's seat by likelihood: each try is the one most likely to work, given those that failed."""

from functools import cache

import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_core.offset import Offset

GUESSES = 1024
CANDIDATES = 48
CENTRING_STEPS = 5  # each moves a try to the middle of the guesses that it would seat

PIECE_ERROR = np.array([0.055, 0.055, 0.0025])  # mm, mm and radians, from vision and the pick's slip
ERROR_SCALES, ERROR_SHARES = (1.0, 2.5, 6.0), (0.92, 0.06, 0.02)  # now and then a piece is much further off
SNAP_TOLERANCE = (0.13, 0.38)  # mm; each seam has its own
TRY_ERROR = 0.02  # mm between two tries at one place
SNAG_CHANCE = 0.01  # of a well-placed piece riding high all the same


class SeatSearch:
    """Weighs many guesses at the true seat. `corners` are the ends of its seams, from the cup."""

    def __init__(self, aim: Offset, corners: Points, seams: int) -> None:
        drift, own, self._weights, luck = _standard_guesses()
        self._aim, self._corners = aim, corners
        self._drifts = aim.mean + drift @ np.linalg.cholesky(aim.covariance).T
        self._seats = self._drifts + own * PIECE_ERROR
        tightest = 1 - luck ** (1 / max(seams, 1))
        self._tolerances = SNAP_TOLERANCE[0] + tightest * (SNAP_TOLERANCE[1] - SNAP_TOLERANCE[0])
        self.tries = 0

    def next_try(self) -> Floats:
        """Return the x, y and angle to add to the planned pose."""
        if self.tries == 0:
            return self._aim.mean
        ranks = (np.arange(CANDIDATES) + 0.5) / CANDIDATES
        candidates = self._seats[np.searchsorted(self._weights.cumsum(), ranks)]
        best = candidates[np.argmax(self._chances(candidates) @ self._weights)]
        for _ in range(CENTRING_STEPS):
            best = np.average(self._seats, axis=0, weights=self._chances(best[None])[0] * self._weights)
        return best

    def record(self, tried: Floats, seated: bool) -> None:
        chances = self._chances(tried[None])[0]
        weights = self._weights * (chances if seated else 1 - chances)
        self._weights = weights / weights.sum()
        self.tries += 1

    def learnt_aim(self) -> Offset:
        """Return what the tries say about the puzzle's drift, leaving out this one piece's error."""
        mean = self._weights @ self._drifts
        apart = self._drifts - mean
        # Few guesses survive a long search, and they alone would claim too much certainty.
        doubt = min(1.0, 4 * float(self._weights @ self._weights))
        covariance = (1 - doubt) * (apart.T * self._weights) @ apart + doubt * self._aim.covariance
        return Offset(mean, covariance)

    def _chances(self, tries: Floats) -> Floats:
        x, y, angle = np.moveaxis(self._seats - tries[:, None], -1, 0)
        misfit = np.abs(x + 1j * (y + angle * self._corners[:, None, None])).max(axis=0)
        fits = 0.5 + 0.5 * np.tanh((self._tolerances - misfit) / (1.5 * TRY_ERROR))
        return (1 - SNAG_CHANCE) * fits + 1e-9


@cache
def _standard_guesses() -> tuple[Floats, Floats, Floats, Floats]:
    """Draw once, in mirrored pairs with exact moments, so that a try which says nothing changes nothing."""
    random = np.random.default_rng(0)
    half = GUESSES // 2
    kinds = np.arange(half) % len(ERROR_SCALES)
    weights = np.tile(np.take(ERROR_SHARES, kinds), 2)
    weights /= weights.sum()
    normal: Floats = random.standard_normal((half, 6))
    normal = np.concatenate([normal, -normal])
    normal = np.linalg.solve(np.linalg.cholesky((normal.T * weights) @ normal), normal.T).T
    own = normal[:, 3:] * np.tile(np.take(ERROR_SCALES, kinds), 2)[:, None]
    return normal[:, :3], own, weights, np.tile(random.random(half), 2)
