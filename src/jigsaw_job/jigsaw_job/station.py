"""What every phase of a job shares: the hand, the camera, the journal and the operator."""

from pathlib import Path

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_job.controls import Controls
from jigsaw_job.events import Notice, Phase, Status, Watcher
from jigsaw_job.journal import Journal
from jigsaw_job.parking import Parking
from jigsaw_job.photographer import Photographer
from jigsaw_job.rig import Rig
from jigsaw_motion.hand import Hand
from jigsaw_vision.table.strays import backdrop_colour

GUESS_WEIGHT = 3  # steps, after which the measured pace counts for more than the guessed one


class Station:
    def __init__(self, rig: Rig, folder: Path, journal: Journal, controls: Controls, watch: Watcher) -> None:
        self.rig, self.machine, self.folder = rig, rig.machine, folder
        self.journal, self.controls, self.watch = journal, controls, watch
        self.hand = Hand(rig.machine, rig.calibration, rig.devices)
        self.photographer = Photographer(rig, self.hand.head, folder, watch)
        self.parking = Parking(rig.machine, self.hand, journal)
        self._status = Status(Phase.HOMING)
        self._pace_since = 0.0, 0  # the time and the steps done when the phase began or went on

    def notice(self, text: str) -> None:
        self.watch(Notice(text))

    def report(self, phase: Phase, done: int = 0, total: int = 1, step_seconds: float | None = None) -> None:
        """Tell the watcher how far a phase is, and obey the operator. Call it with nothing on the cup."""
        seconds_left = None
        if step_seconds is not None:
            now = self.rig.devices.clock.now()
            if phase is not self._status.phase:
                self._pace_since = now, done
            start, done_before = self._pace_since
            steps = max(done - done_before, 0) + GUESS_WEIGHT
            seconds_left = (total - done) * (now - start + GUESS_WEIGHT * step_seconds) / steps
        self._status = Status(phase, done, total, seconds_left)
        self.watch(self._status)
        self.obey()

    def obey(self) -> None:
        if self.controls.paused:
            working, self._status = self._status, Status(Phase.PAUSED)
            self.hand.head.lift_if_homed()
            self.watch(self._status)
            self.controls.wait_while_paused()
            self.watch(working)
        self.controls.raise_if_ending()

    def backdrop(self) -> Floats:
        """Return the bare table's colour, from a photo of the assembly area before anything is in it."""
        if not self.journal.read("backdrop"):
            view = self.photographer.look(self.machine.assembly.centre)
            self.journal.append("backdrop", colour=backdrop_colour(view))
        return np.array(self.journal.read("backdrop")[0]["colour"], np.float32)
