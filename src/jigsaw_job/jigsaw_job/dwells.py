"""How long the cup takes to seal and to vent, as measured during the job."""

from dataclasses import replace
from functools import cached_property

from jigsaw_job.journal import Journal
from jigsaw_job.rig import Rig
from jigsaw_motion.hand import Touch, await_vacuum

SHORTENING = 0.97  # of the sealing time, after each piece that arrives
SEAL_MARGIN = 1.1  # over a sealing time that failed
LONGEST_VENT = 2.0  # seconds, unless the machine file says more


class Dwells:
    """Sealing follows a staircase: it is cut until a pick fails, and then stays a margin above that.

    The machine file's time is its upper limit. A failed release does harm, so venting is measured on bare
    table (`assembly.venting`), and after that only ever lengthened.
    """

    def __init__(self, rig: Rig, journal: Journal) -> None:
        self._rig, self._journal, self._speeds = rig, journal, rig.machine.speeds
        self.seal = self._speeds.vacuum_dwell

    @cached_property
    def are_sensed(self) -> bool:
        """Say whether a vacuum sensor ends each wait by itself."""
        return self._rig.hand.holding() is not None

    @property
    def vent(self) -> float:
        measured = self._journal.state.dwells.vent
        return self._speeds.vent_dwell if measured is None else measured

    def pick(self, point: complex) -> Touch:
        return self._rig.hand.pick(point, self.seal)

    def take_hold(self) -> None:
        """Grip the piece that the cup is pressing."""
        self._rig.hand.set_vacuum(True)
        await_vacuum(self._rig.hand.holding, True, self._rig.clock, self._speeds.vacuum_dwell)

    def let_go(self, seconds: float | None = None) -> None:
        hand, seconds = self._rig.hand, self.vent if seconds is None else seconds
        hand.set_vacuum(False)
        if seconds:
            await_vacuum(hand.holding, False, self._rig.clock, seconds)

    def piece_arrived(self) -> None:
        if not self.are_sensed:
            self.seal = min(self.seal, max(self.seal * SHORTENING, self._journal.state.dwells.least_seal))

    def pick_failed(self) -> None:
        self.seal = min(self.seal * SEAL_MARGIN, self._speeds.vacuum_dwell)
        self._journal.append(replace(self._journal.state.dwells, least_seal=self.seal))

    def set_vent(self, seconds: float) -> None:
        self._journal.append(replace(self._journal.state.dwells, vent=seconds))

    def release_failed(self) -> None:
        self.set_vent(min(1.5 * self.vent + 0.1, max(LONGEST_VENT, self._speeds.vent_dwell)))
