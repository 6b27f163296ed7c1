"""Setting down whatever is on the cup, on bare table."""

import cmath
import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.area import Area
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.geometry import Points, as_pairs
from jigsaw_job.dwells import Dwells
from jigsaw_job.journal import Journal
from jigsaw_job.records import Parked
from jigsaw_job.rig import Rig
from jigsaw_motion.hand import Touch

MAX_PRESSES = 8
HEAP = 2  # layers of pieces, beyond those that the travel height clears
# In piece sizes. A piece may be held far off its centre.
REACH, SPACING, LEAST_SPACING = 0.7, 1.3, 0.8
GRIPS_A_LIFT, GRIP_SPACING = 7, 0.06
GOLDEN_ANGLE = math.pi * (3 - 5**0.5)


def retry_offset(tries: int) -> complex:
    """Return where to grip next, in piece sizes, as the cup may have been on a piece's edge so far.

    The points follow a sunflower's spiral, which covers ever more of a tangle evenly.
    """
    return cmath.rect(GRIP_SPACING * tries**0.5, GOLDEN_ANGLE * tries)


class Parking:
    def __init__(self, rig: Rig, journal: Journal, dwells: Dwells) -> None:
        self._dwells = dwells
        self._machine, self._hand, self._journal = rig.machine, rig.hand, journal

    def empty_cup(self, taken: Points, puzzles: Sequence[Area] = ()) -> None:
        """Press on bare spots until the cup feels nothing. One that cannot feel presses once."""
        for _ in range(MAX_PRESSES):
            spot = self.choose(self._hand.position[0], taken, puzzles)
            self._cross_over_heaps(spot)
            touch = Touch.of(self._hand.press(spot))
            if touch is Touch.NOTHING:
                self._hand.set_vacuum(False)
                return
            self._journal.append(Parked(spot))
            if touch is Touch.ONE_PIECE:
                self._shake_off()
            if not self._machine.has_seat_sensor:
                return
        raise MachineFault(
            Fault.UNSAFE_MOVE, "the cup feels a piece wherever it presses; clear it, or run jigsaw check"
        )

    def choose(self, near: complex, taken: Points, puzzles: Sequence[Area] = ()) -> complex:
        """Return the nearest spot clear of `taken` points and the puzzles, in the staging area if one is."""
        size, spots = self._machine.piece_size, self._candidates(near)
        taken = np.concatenate([taken, self._journal.state.parked])
        room = KDTree(as_pairs(taken)).query(as_pairs(spots))[0] / size
        clear = room > SPACING
        for puzzle in puzzles:
            clear &= ~puzzle.grown(size).encloses(spots)
        # On a full table, the only bare spots may be where a puzzle is yet to grow, or tight ones.
        for usable in (clear, room > SPACING, room >= room.max(initial=LEAST_SPACING)):
            if usable.any():
                return complex(spots[usable.argmax()])
        raise InputError("the table has no bare spot on which to set a piece down; clear one, then resume")

    def _cross_over_heaps(self, spot: complex) -> None:
        """Pieces are parked when the table is untidy, and may lie on one another anywhere on the way."""
        machine, (xy, z) = self._machine, self._hand.position
        high = min(machine.heights.travel + HEAP * machine.piece_thickness, machine.heights.photo)
        self._hand.travel(xy, max(z, high))
        self._hand.travel(machine.travel.clamp(spot), high)

    def _shake_off(self) -> None:
        """Release with a pulse of vacuum first, which frees a piece that clings to the cup."""
        self._dwells.take_hold()
        self._dwells.let_go(max(self._dwells.vent, self._machine.speeds.vent_dwell))

    def _candidates(self, near: complex) -> Points:
        machine, size, parts = self._machine, self._machine.piece_size, list[Points]()
        for area in (machine.staging, machine.building_area):
            room = area.grown(-REACH * size)
            x, y = (np.arange(*span, size / 4) for span in (room.x, room.y))
            spots = (x + 1j * y[:, None]).ravel()
            if not parts:  # the staging area may lie all round the other
                spots = spots[~machine.assembly.grown(REACH * size).encloses(spots)]
            parts.append(spots[np.argsort(abs(spots - near))])
        return np.concatenate(parts)
