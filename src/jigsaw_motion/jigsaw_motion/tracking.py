"""Where the growing puzzle really is.

A piece snaps to its neighbours, not to the plan. The first piece's error, a slightly wrong gap and every
nudge therefore bend the puzzle away from its planned place. A Kalman filter follows that smooth drift from
photos and from how pieces seat.
"""

import cmath

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.offset import Offset

# Standard deviations before anything is seen, in mm, radians or mm per mm.
SHIFT, TURN, STRAIN, BULGE = 0.05, 0.002, 6e-4, 0.05
CUP_ERROR = 0.02
NUDGE_SHIFT, NUDGE_TURN = 1.0, 0.003

BULGE_PIECES = 4  # the width of one bulge
MAX_BULGES_PER_AXIS = 10
SURPRISE = 16.0  # squared standard deviations, past which a photo shows a nudge rather than drift


class FrameTracker:
    """All points are planned places on the table."""

    def __init__(self, footprint: Area, piece_pitch: float, origin: complex) -> None:
        self._origin = origin
        longest = max(footprint.size.real, footprint.size.imag)
        self._width = max(BULGE_PIECES * piece_pitch, longest / MAX_BULGES_PER_AXIS)
        x, y = (np.arange(low, high + self._width, self._width) for low, high in (footprint.x, footprint.y))
        self._bulges: Points = (x + 1j * y[:, None]).ravel()
        deviations = [SHIFT, SHIFT, TURN, *[STRAIN] * 3, *[BULGE] * 2 * len(self._bulges), *[CUP_ERROR] * 4]
        self._state = np.zeros(len(deviations))
        self._covariance = np.diag(np.square(deviations))

    def drift(self, point: complex) -> Offset:
        """Say how far the puzzle around `point` has moved, as the camera sees it."""
        return self._predict(self._model(point, None))

    def aim(self, point: complex, cup_angle: float) -> Offset:
        """Say how far from its planned place to put a piece that is held at `point`."""
        return self._predict(self._model(point, cup_angle))

    def learn_from_seating(self, point: complex, cup_angle: float, belief: Offset) -> None:
        """Adopt a better `aim`, and with it correct the rest of the puzzle."""
        model = self._model(point, cup_angle)
        before = self._predict(model)
        gain = np.linalg.solve(before.covariance, model @ self._covariance).T
        self._state += gain @ (belief.mean - before.mean)
        self._covariance += gain @ (belief.covariance - before.covariance) @ gain.T

    def learn_from_photo(self, point: complex, seen: Offset) -> bool:
        """Take in a measured `drift`, and say whether it shows that the puzzle was nudged."""
        model = self._model(point, None)
        error = seen.mean - model @ self._state
        nudged = error @ np.linalg.solve(self._predict(model).covariance + seen.covariance, error) > SURPRISE
        if nudged:
            self.allow_nudge(point)
        shared = model @ self._covariance
        gain = np.linalg.solve(shared @ model.T + seen.covariance, shared).T
        self._state += gain @ error
        self._covariance -= gain @ shared
        return bool(nudged)

    def allow_nudge(self, pivot: complex) -> None:
        """Forget where the puzzle is as a whole, but not its shape."""
        arm = (self._origin - pivot) * 1j
        rigid = np.array([[1, 0, arm.real], [0, 1, arm.imag], [0, 0, 1]]) * [
            NUDGE_SHIFT,
            NUDGE_SHIFT,
            NUDGE_TURN,
        ]
        self._covariance[:3, :3] += rigid @ rigid.T

    def _predict(self, model: Floats) -> Offset:
        return Offset(model @ self._state, model @ self._covariance @ model.T)

    def _model(self, point: complex, cup_angle: float | None) -> Floats:
        """Return what each unknown adds to x, y and the angle at `point`."""
        arm = point - self._origin
        away = (point - self._bulges) / self._width
        bulge = np.exp(-(np.abs(away) ** 2))
        slope = -bulge * away / self._width  # half the gradient, as the angle is half the curl
        # A misplaced cup gives one error that stays put and one that turns with the piece.
        cup = np.zeros(2) if cup_angle is None else np.array([1, cmath.rect(1, cup_angle)])
        affine = [1, 1j, 1j * arm, arm, arm.conjugate(), 1j * arm.conjugate()]
        shifts = np.concatenate([affine, bulge, 1j * bulge, cup, 1j * cup])
        angles = np.concatenate([[0, 0, 1, 0, 0, 0], -slope.imag, slope.real, np.zeros(4)])
        return np.stack([shifts.real, shifts.imag, angles])
