"""Where the growing puzzles really are, and how far the gantry is out.

A piece snaps to its neighbours, not to the plan. The first piece's error, a slightly wrong gap and every
shove therefore move and bend a puzzle away from its planned place. The gantry is also off by a little that
varies along each axis, so a piece is never quite where the camera put it. One Kalman filter follows all of
that from photos and from how pieces seat.
"""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.offset import Offset

# Standard deviations before anything is seen, in mm, radians or mm per mm.
SHIFT, TURN, STRAIN, BULGE = 0.07, 0.002, 1.2e-3, 0.06
CUP_ERROR, ANGLE_ERROR, FRAME_ERROR, AXIS_ERROR = 0.06, 0.001, 1.5e-3, 0.06
NUDGE_SHIFT, NUDGE_TURN, HOMING_ERROR = 1.0, 0.003, 0.1
OVERLAP_ERROR = 0.04  # between two photos of one piece
DRAG_ERROR = 0.15  # of one piece on the cup, and of where it drops in

BULGE_PIECES = 4  # the width of one bulge
MAX_BULGES_PER_AXIS = 10
AXIS_WAVE = 80.0  # mm; the shortest stretch over which an axis's error changes
SURPRISE = 25.0  # squared standard deviations, past which a photo shows a nudge rather than drift

_PER_PUZZLE = 6


@dataclass(frozen=True)
class Carry:
    """How a piece gets to its place, which decides what errors it brings."""

    seen_from: complex  # where the gantry stood for its photo
    pick: complex
    place: complex  # as planned
    turn: float

    def shifted(self, offset: Floats) -> tuple[complex, float]:
        """Return the cup's point and angle for an x, y and angle from the plan."""
        x, y, angle = map(float, offset)
        return self.place + complex(x, y), self.turn + angle


class FrameTracker:
    """Points on a puzzle are planned places. `origins` are where each puzzle's first piece goes."""

    def __init__(
        self,
        footprints: Sequence[Area],
        origins: Sequence[complex],
        pitch: float,
        travel: Area,
        camera: complex,
    ) -> None:
        self._footprints, self._origins, self._camera = footprints, origins, camera
        whole = Area.enclosing(*footprints)
        self._width = max(BULGE_PIECES * pitch, max(whole.size.real, whole.size.imag) / MAX_BULGES_PER_AXIS)
        x, y = (np.arange(low, high + self._width, self._width) for low, high in (whole.x, whole.y))
        self._bulges: Points = (x + 1j * y[:, None]).ravel()
        self._knots = [np.arange(low, high + AXIS_WAVE, AXIS_WAVE) for low, high in (travel.x, travel.y)]
        parts = {
            "puzzles": [SHIFT, SHIFT, TURN, *[STRAIN] * 3] * len(footprints),
            "bulges": [BULGE] * 2 * len(self._bulges),
            "cup": [CUP_ERROR] * 4,
            "angle": [ANGLE_ERROR],
            "frame": [FRAME_ERROR] * 4,
            "axes": [AXIS_ERROR] * sum(map(len, self._knots)),
        }
        ends = np.cumsum([len(part) for part in parts.values()])
        self._at = {name: slice(end - len(parts[name]), end) for name, end in zip(parts, ends, strict=True)}
        self._state = np.zeros(ends[-1])
        self._covariance = np.diag(np.square(np.concatenate(list(parts.values()))))

    def drift(self, point: complex, seen_from: complex | None = None) -> Offset:
        """Say how far the puzzle around `point` has moved, as a photo from there would show it."""
        return self._predict(self._drift_model(point, seen_from))

    def aim(self, carry: Carry) -> Offset:
        """Say how far from its planned place to put a piece."""
        return self._predict(self._aim_model(carry))

    def axis_error(self, gantry: complex) -> complex:
        """Say how far beyond a commanded place the gantry stands, but for what is even over the table."""
        return complex(self._axis_errors(gantry) @ self._state[self._at["axes"]])

    def learn_from_seating(self, carry: Carry, found: Offset) -> None:
        """Adopt a better `aim` and a move of the puzzle, as `SeatSearch.conclude` gives them."""
        model = self._aim_model(carry)
        before = self._predict(model)
        gain = np.linalg.solve(before.covariance, model @ self._covariance).T
        effects = np.hstack([gain, np.eye(len(self._state), 2, -self._first_of(carry.place))])
        self._state += effects @ (found.mean - np.pad(before.mean, (0, 2)))
        self._covariance += effects @ (found.covariance - np.pad(before.covariance, (0, 2))) @ effects.T

    def learn_from_drag(self, carry: Carry, offset: Floats) -> None:
        """Take in that a piece has dragged the puzzle, so that its seat is where the cup left it."""
        self._update(self._aim_model(carry)[:2], Offset(offset[:2], DRAG_ERROR**2 * np.eye(2)))

    def learn_from_photo(self, point: complex, seen_from: complex | None, seen: Offset) -> bool:
        """Take in a measured `drift`, and say whether it shows that the puzzle was nudged."""
        model = self._drift_model(point, seen_from)
        error = seen.mean - model @ self._state
        nudged = error @ np.linalg.solve(self._predict(model).covariance + seen.covariance, error) > SURPRISE
        if nudged:
            self.allow_nudge(point, max(NUDGE_SHIFT, float(np.hypot(*error[:2]))))
        self._update(model, seen)
        return bool(nudged)

    def learn_from_overlap(self, first: complex, second: complex, apart: complex) -> None:
        """Take in how much farther a photo from `first` put some pieces than one from `second` did."""
        shifts = self._photo_errors(first, second - first) - self._photo_errors(second, 0j)
        seen = Offset(np.array([apart.real, apart.imag]), OVERLAP_ERROR**2 * np.eye(2))
        self._update(np.stack([shifts.real, shifts.imag]), seen)

    def allow_nudge(self, pivot: complex, shift: float = NUDGE_SHIFT, turn: float = NUDGE_TURN) -> None:
        """Forget where a puzzle is as a whole, but not its shape."""
        first = self._first_of(pivot)
        arm = (self._origins[first // _PER_PUZZLE] - pivot) * 1j
        rigid = np.array([[1, 0, arm.real], [0, 1, arm.imag], [0, 0, 1]]) * [shift, shift, turn]
        self._covariance[first : first + 3, first : first + 3] += rigid @ rigid.T

    def allow_homing(self) -> None:
        """The origin has moved a little, so each piece is picked that far from where it was seen."""
        self._covariance[self._at["cup"], self._at["cup"]] += np.diag([0, 0, 1, 1]) * HOMING_ERROR**2
        for origin in self._origins:
            self.allow_nudge(origin)

    def _predict(self, model: Floats) -> Offset:
        return Offset(model @ self._state, model @ self._covariance @ model.T)

    def _update(self, model: Floats, seen: Offset) -> None:
        shared = model @ self._covariance
        gain = np.linalg.solve(shared @ model.T + seen.covariance, shared).T
        self._state += gain @ (seen.mean - model @ self._state)
        self._covariance -= gain @ shared
        self._covariance = (self._covariance + self._covariance.T) / 2

    def _first_of(self, point: complex) -> int:
        """Return where the unknowns of the puzzle nearest to a point begin."""
        distances = [abs(footprint.clamp(point) - point) for footprint in self._footprints]
        return _PER_PUZZLE * distances.index(min(distances))

    def _drift_model(self, point: complex, seen_from: complex | None) -> Floats:
        """Return what each unknown adds to x, y and the angle at `point`."""
        first = self._first_of(point)
        arm, away = point - self._origins[first // _PER_PUZZLE], (point - self._bulges) / self._width
        bulge = np.exp(-(np.abs(away) ** 2))
        slope = -bulge * away / self._width  # half the gradient, as the angle is half the curl
        shifts, angles = np.zeros(len(self._state), complex), np.zeros(len(self._state))
        shifts[first : first + _PER_PUZZLE] = 1, 1j, 1j * arm, arm, arm.conjugate(), 1j * arm.conjugate()
        shifts[self._at["bulges"]] = np.concatenate([bulge, 1j * bulge])
        angles[self._at["bulges"]] = np.concatenate([-slope.imag, slope.real])
        angles[first + 2] = angles[self._at["angle"]] = 1
        # The plan is in the camera's measure, so a gantry that is out of square finds the puzzle sheared.
        shifts[self._at["frame"]] = -_linear_terms(arm)
        if seen_from is not None:
            shifts += self._photo_errors(seen_from, point - seen_from - self._camera)
        return np.stack([shifts.real, shifts.imag, angles])

    def _aim_model(self, carry: Carry) -> Floats:
        # Where the cup is on the piece is an error that turns with it.
        on_piece = self._photo_errors(carry.seen_from, carry.pick - carry.seen_from - self._camera)
        on_piece[self._at["axes"]] += self._axis_errors(carry.pick)
        on_piece[self._at["cup"]] = 0, 0, 1, 1j
        shifts = on_piece * cmath.rect(1, carry.turn)
        shifts[self._at["cup"]][:2] = 1, 1j
        shifts[self._at["axes"]] -= self._axis_errors(carry.place)
        return self._drift_model(carry.place, None) + np.stack([shifts.real, shifts.imag, 0 * shifts.real])

    def _photo_errors(self, gantry: complex, in_frame: complex) -> Points:
        """Return what each unknown adds to the place of something `in_frame` from a photo's middle."""
        shifts = np.zeros(len(self._state), complex)
        shifts[self._at["frame"]] = _linear_terms(in_frame)
        shifts[self._at["axes"]] = -self._axis_errors(gantry)
        return shifts

    def _axis_errors(self, gantry: complex) -> Points:
        x, y = (
            np.exp(-(((along - knots) / AXIS_WAVE) ** 2))
            for along, knots in zip((gantry.real, gantry.imag), self._knots, strict=True)
        )
        return np.concatenate([x, 1j * y])


def _linear_terms(vector: complex) -> Points:
    """Return what each entry of a 2×2 matrix adds to a vector."""
    return np.outer([1, 1j], [vector.real, vector.imag]).ravel()
