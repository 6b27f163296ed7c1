"""What every phase of a job shares: the hand, the camera, the journal and the operator."""

from dataclasses import replace
from pathlib import Path

from jigsaw_core.area import Area
from jigsaw_core.errors import Cancelled
from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Findings
from jigsaw_job.controls import Controls
from jigsaw_job.dwells import Dwells
from jigsaw_job.events import Notice, Phase, Refill, Status, TurnOver, Watcher
from jigsaw_job.journal import Journal
from jigsaw_job.parking import Parking
from jigsaw_job.photographer import Photographer
from jigsaw_job.rig import Rig
from jigsaw_vision.table.view import TableView

GUESS_WEIGHT = 3  # steps, after which the measured pace counts for more than the guessed one


class Station:
    def __init__(self, rig: Rig, folder: Path, journal: Journal, controls: Controls, watch: Watcher) -> None:
        self.rig, self.machine, self.hand, self.folder = rig, rig.machine, rig.hand, folder
        self.journal, self.state, self.controls, self.watch = journal, journal.state, controls, watch
        self.photographer = Photographer(rig, folder, watch, in_focus=bool(journal.state.solved))
        self.dwells = Dwells(rig, journal)
        self.parking = Parking(rig, journal, self.dwells)
        self.home: complex | None = None  # where homing ended; None until then, and after a stop
        # On a shared table, nothing is kept clear for the puzzle until there is a plan.
        self.puzzle_area: Area | None = None if rig.machine.shares_table else rig.machine.building_area
        self._status = Status(Phase.HOMING)
        self._pace_since = 0.0, 0  # the time and the steps done when the phase began or went on

    @property
    def backdrop(self) -> Floats:
        assert self.state.backdrop is not None
        return self.state.backdrop

    def find_in(self, view: TableView) -> Findings:
        """Run the piece finder on one photo. That ends any scan that it was part of."""
        finder = self.rig.new_finder()
        finder.add(view.photo)
        return finder.finish()

    def notice(self, text: str) -> None:
        self.watch(Notice(text))

    def report(self, phase: Phase, done: int = 0, total: int = 1, step_seconds: float | None = None) -> None:
        """Tell the watcher how far a phase is, and obey the operator."""
        seconds_left = None
        if step_seconds is not None:
            now = self.rig.clock.now()
            if phase is not self._status.phase:
                self._pace_since = now, done
            start, done_before = self._pace_since
            steps = max(done - done_before, 0) + GUESS_WEIGHT
            seconds_left = (total - done) * (now - start + GUESS_WEIGHT * step_seconds) / steps
        self._status = Status(phase, done, total, seconds_left)
        self.watch(self._status)
        self.obey()

    def report_halt(self, phase: Phase) -> None:
        """Say that the job is paused or stopped, and how far it had come."""
        self._status = replace(self._status, phase=phase)
        self.watch(self._status)

    def obey(self) -> None:
        self.rig.stop.check()
        if self.controls.paused:
            working = self._status
            self.park()
            self.report_halt(Phase.PAUSED)
            self.controls.wait_while_paused()
            self.rig.stop.check()
            self.watch(working)

    def ask(self, request: str, event: TurnOver | Refill) -> None:
        """Wait for a person, with the head out of their way. With nobody to resume the job, it ends."""
        self.hand.travel(self.hand.position[0], self.machine.heights.photo)
        if not self.controls.waits_after:
            raise Cancelled(request)
        self.controls.pause()
        self.notice(request)
        self.watch(event)
        self.obey()

    def park(self) -> None:
        """Leave the head clear of the table, where it is safe to switch the machine off."""
        if self.home is not None:
            xy, z = self.hand.position
            self.hand.travel(xy, self.machine.parking_height(z))
