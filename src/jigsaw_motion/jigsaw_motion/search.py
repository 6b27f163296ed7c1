"""Finding a piece's seat with a particle filter.

The piece is pressed down at its likeliest place. If it rides high it is slid, still pressed, along whichever
short stroke is likeliest to drop it in, given the heights felt so far. A piece that drops in while it
turns would swing the whole puzzle, so it is turned only now and then, well away from its seat.
"""

import cmath
import math
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache

import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_core.offset import Offset

PARTICLES = 2048
CANDIDATES = 20
STROKE, LONGEST_STROKE = 0.5, 0.8  # mm, in a search and on the way to somewhere
STROKES_PER_ANGLE = 9
CLEAR_OF_SEAT = 1.3  # mm from the likeliest seat, where a piece may be turned
WORTH_TURNING = 1.25  # times as likely as the present angle
TURN_ARM = 0.7  # of the reach; the mean misfit that a turn of one radian makes
TRY_ERROR = 0.03  # mm between two visits to one place
SNAG = 0.01  # the chance that a piece rides at a height that its place does not explain
HOMEWARD = 0.15  # how much a stroke is preferred that would drag the puzzle back towards its planned place


class Seating(IntEnum):
    SEATED = 0
    PARTLY = 1  # it has sunk part of the way
    HIGH = 2


@dataclass
class Estimate:
    """A distribution over a few values, which starts broad and follows what each search shows."""

    values: Floats
    counts: Floats  # at first, the worth of the prior in searches

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.counts))

    def draw(self, ranks: Floats) -> Indices:
        shares = self.counts / self.counts.sum() + 0.02  # no value is ever ruled out
        return np.searchsorted(shares.cumsum() / shares.sum(), ranks)

    def learn(self, drawn: Indices, weights: Floats) -> None:
        shares = self.counts / self.counts.sum()
        odds = np.bincount(drawn, weights, len(shares)) / np.bincount(drawn, None, len(shares)).clip(1)
        self.counts += shares * odds / (shares @ odds)


def _estimate(*pairs: tuple[float, float]) -> Estimate:
    return Estimate(*np.array(pairs, float).T.copy())


@dataclass
class SeatModel:
    """What is known of how this puzzle seats on this machine. Lengths are millimetres."""

    tolerance: Estimate = field(default_factory=lambda: Estimate(np.geomspace(0.07, 0.6, 8), np.full(8, 0.4)))
    # σ of a piece's own error, from vision and the pick
    error: Estimate = field(default_factory=lambda: _estimate((0.04, 1), (0.08, 1), (0.16, 0.4), (0.4, 0.1)))
    # σ of what a failed touchdown does to the puzzle
    shove: Estimate = field(default_factory=lambda: _estimate((0, 0.4), (0.12, 0.4), (0.25, 0.4), (0.5, 0.2)))
    # tolerances within which a piece sinks part of the way
    funnel: Estimate = field(default_factory=lambda: _estimate((1, 0.4), (1.6, 0.4), (2.4, 0.4), (4, 0.2)))


class SeatSearch:
    """Places are the x, y and angle to add to the planned pose. `reach` is from the cup to the seams.

    `own_error` replaces the model's σ for a piece that is known to be an outlier, as a badly seen one is.
    """

    def __init__(self, model: SeatModel, aim: Offset, reach: float, own_error: float | None = None) -> None:
        normal, ranks = _standard_particles()
        self._estimates: tuple[Estimate, ...] = model.tolerance, model.error, model.shove, model.funnel
        self._drawn = [each.draw(rank) for each, rank in zip(self._estimates, ranks, strict=True)]
        self._tolerances, errors, shoves, self._funnels = (
            each.values[drawn] for each, drawn in zip(self._estimates, self._drawn, strict=True)
        )
        self._aim, self._reach = aim, reach
        self._drifts = aim.mean + normal[:, :3] @ np.linalg.cholesky(aim.covariance).T
        spreads = errors[:, None] * [1, 1, 0.7 / reach]
        if own_error:
            spreads, self._estimates, self._drawn = own_error * np.array([1, 1, 1.2 / reach]), (), []
        x, y, angle = (self._drifts + normal[:, 3:6] * spreads).T
        self._seats, self._angles = x + 1j * y, angle
        self._shoves = shoves * (normal[:, 6] + 1j * normal[:, 7])
        self._moved: Points = np.zeros(PARTICLES, complex)  # how far this search has moved the puzzle
        self._weights = np.full(PARTICLES, 1 / PARTICLES)
        self._at: Floats | None = None
        self._strokes, self._detour = 0, list[Floats]()

    def next_place(self) -> Floats:
        """Return where to touch down, and from then on where to slide."""
        if self._at is not None and not self._detour:
            self._strokes += 1
            if self._strokes % STROKES_PER_ANGLE == 0:
                self._detour = self._way_to_turn(self._at)
        return self._detour.pop(0) if self._detour else self.next_straight_place()

    def next_straight_place(self) -> Floats:
        """Do likewise, but never turn."""
        if (at := self._at) is None:
            return self._aim.mean
        chosen, start = self._candidates(), complex(*at[:2])
        strokes = self._seats[chosen] + self._moved[chosen] - start
        strokes *= STROKE / np.abs(strokes).clip(STROKE / 1.5)  # on past the seat, as it is only a guess
        misfits, _ = self._pass(start, strokes[:, None], at[2])
        drift = complex(*self._aim.mean[:2])
        outward = (strokes * drift.conjugate()).real / STROKE / max(abs(drift), 1.0)
        # A seat that is still out of reach counts a little, so that the piece heads for it.
        gains = (_below(misfits, self._tolerances) + 0.02 / (1 + misfits / STROKE)) @ self._weights
        best = int(np.argmax(gains * (1 - HOMEWARD * outward)))
        end = start + strokes[best]
        return np.array([end.real, end.imag, at[2]])

    def record(self, place: Floats, seating: Seating | None) -> None:
        """Take in what was felt at the end of a touchdown or a stroke. None is not seated, at some height."""
        end = complex(*place[:2])
        start = end if self._at is None else complex(*self._at[:2])
        nearest, share = self._pass(start, np.array(end - start), place[2])
        seated = _below(nearest, self._tolerances)
        sunk = _below(self._pass(end, np.array(0j), place[2])[0], self._tolerances * self._funnels)
        chances = {
            Seating.SEATED: seated,
            Seating.PARTLY: (1 - seated) * sunk,
            Seating.HIGH: (1 - seated) * (1 - sunk),
        }
        chance = 1 - seated if seating is None else chances[seating]
        weights = self._weights * (chance + SNAG * (1e-3 if seating is Seating.SEATED else 1))
        self._weights = weights / weights.sum()
        if self._at is None:
            self._moved += self._shoves * (seating is not Seating.SEATED)
        elif seating is Seating.SEATED:  # from where it dropped in, the piece drags the puzzle along
            early = np.sqrt((self._tolerances**2 - nearest**2).clip(0)) / max(abs(end - start), 1e-9)
            self._moved += (end - start) * (1 - (share - early).clip(0, 1))
        self._at = place

    def lift_off(self) -> Floats:
        """Note that the piece leaves the table, and return the likeliest place to touch down again."""
        self._at, self._shoves = None, np.abs(self._shoves) * np.exp(1j * np.angle(np.roll(self._shoves, 1)))
        chosen = self._candidates()
        seats, angles = (self._seats + self._moved)[chosen], self._angles[chosen]
        misfits = np.abs(self._seats + self._moved - seats[:, None])
        misfits += TURN_ARM * self._reach * np.abs(self._angles - angles[:, None])
        best = int(np.argmax(_below(misfits, self._tolerances) @ self._weights))
        return np.array([seats[best].real, seats[best].imag, angles[best]])

    def conclude(self) -> Offset:
        """Teach the model. Return the x, y and angle of the puzzle's drift, and the x and y of its move."""
        for estimate, drawn in zip(self._estimates, self._drawn, strict=True):
            estimate.learn(drawn, self._weights)
        particles = np.column_stack([self._drifts, self._moved.real, self._moved.imag])
        mean = self._weights @ particles
        covariance = ((particles - mean).T * self._weights) @ (particles - mean)
        # Few particles survive a long search, and they alone would claim too much certainty.
        doubt = min(1.0, 4 * float(self._weights @ self._weights))
        covariance[:3, :3] += doubt * self._aim.covariance
        return Offset(mean, covariance)

    def _candidates(self) -> Indices:
        return np.searchsorted(self._weights.cumsum(), (np.arange(CANDIDATES) + 0.5) / CANDIDATES)

    def _way_to_turn(self, at: Floats) -> list[Floats]:
        """Return places that lead clear of the seat and end with a turn, if another angle is likelier."""
        angles = np.append(at[2], self._angles[self._candidates()])
        misfits = TURN_ARM * self._reach * np.abs(self._angles - angles[:, None])
        chances = _below(misfits, self._tolerances / 2) @ self._weights  # half is left for the stroke's miss
        if chances.max() < WORTH_TURNING * chances[0]:
            return []
        seat = complex(self._weights @ (self._seats + self._moved))
        clear = seat + cmath.rect(CLEAR_OF_SEAT, cmath.phase(complex(*at[:2]) - seat))
        way = slide_to(at, np.array([clear.real, clear.imag, at[2]]))
        return [*way, np.array([clear.real, clear.imag, angles[chances.argmax()]])]

    def _pass(self, start: complex, strokes: Points, angle: float) -> tuple[Floats, Floats]:
        """Return each seat's least misfit along strokes, and the share of each stroke at which it comes."""
        seats = self._seats + self._moved - start
        share = (seats * strokes.conj()).real / (np.abs(strokes) ** 2 + 1e-12)
        apart = np.abs(seats - share.clip(0, 1) * strokes)
        return apart + TURN_ARM * self._reach * np.abs(self._angles - angle), share


def slide_to(start: Floats, end: Floats) -> list[Floats]:
    """Return places along a line, up to its end, that are each one stroke from the last."""
    return list(np.linspace(start, end, math.ceil(np.hypot(*(end - start)[:2]) / LONGEST_STROKE) + 1)[1:])


@cache
def blind_path(reach: float, strokes: int, own_error: float | None) -> tuple[Floats, ...]:
    """Return places that pass over nearly every seat and end at the aim, for a cup that feels nothing."""
    aim = Offset(np.zeros(3), np.diag(np.square([0.1, 0.1, 0.002])))
    search, path = SeatSearch(SeatModel(), aim, reach, own_error), []
    for _ in range(strokes):
        path.append(search.next_straight_place())
        search.record(path[-1], None)
    return (*path, aim.mean)


def _below(misfits: Floats, limits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh((limits - misfits) / (1.5 * TRY_ERROR))


@cache
def _standard_particles() -> tuple[Floats, Floats]:
    """Draw once, in mirrored pairs with exact moments, so that a try which says nothing changes nothing."""
    random = np.random.default_rng(0)
    normal: Floats = random.standard_normal((PARTICLES // 2, 8))
    normal = np.concatenate([normal, -normal])
    normal = np.linalg.solve(np.linalg.cholesky(normal.T @ normal / PARTICLES), normal.T).T
    return normal, np.tile(random.random((4, PARTICLES // 2)), 2)
