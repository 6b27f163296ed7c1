"""Small jobs on the mock table."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from jigsaw_bringup.hardware import local_rig
from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import open_mock
from jigsaw_core.errors import Cancelled
from jigsaw_core.machine import load_machine
from jigsaw_job.controls import Controls
from jigsaw_job.events import Notice, PieceChanged, PieceState, Status
from jigsaw_job.runner import run_job


def job_machine(**settings):
    machine = load_machine(MOCK_MACHINE)
    return replace(
        machine, mock=replace(machine.mock, **({"grid": (2, 3), "seed": 2, "computing": "none"} | settings))
    )


class Job:
    """Runs a job, keeps its events, and lets a test interfere when a piece changes state."""

    def __init__(self, mock, folder):
        self.machine, self.table, self.devices, self.folder = mock.machine, mock.table, mock.devices, folder
        self.on_status = lambda status: None
        self.rig = local_rig(mock.machine, mock.devices)
        self.controls, self.events, self._hooks = Controls(self.rig.stop), [], {}

    def when(self, state, count, action):
        """Act once, as the `count`th piece enters a state."""
        self._hooks[state, count] = action

    def run(self, resume=False):
        if resume:
            self.rig.stop.release()
            self.controls = Controls(self.rig.stop)
        return run_job(self.rig, self.folder, resume=resume, controls=self.controls, watch=self._watch)

    def cancel_when(self, state, count):
        self.when(state, count, self.controls.cancel)
        with pytest.raises(Cancelled):
            self.run()

    def phases(self):
        return [event.phase for event in self.events if isinstance(event, Status)]

    def notices(self):
        return " / ".join(event.text for event in self.events if isinstance(event, Notice))

    def assert_whole(self, outcome):
        verdict = self.table.verdict()
        assert outcome.complete, outcome.summary()
        assert outcome.seated == verdict.seated == verdict.pieces
        assert verdict.drags == verdict.limit_breaches == verdict.lifted_again == 0

    def _watch(self, event):
        self.events.append(event)
        if isinstance(event, Status):
            self.on_status(event)
        if isinstance(event, PieceChanged) and event.state is not PieceState.LOOSE:
            count = sum(getattr(earlier, "state", None) is event.state for earlier in self.events)
            self._hooks.pop((event.state, count), lambda: None)()


@contextmanager
def open_job(folder, machine=None, **settings):
    with open_mock(machine or job_machine(**settings), MockPuzzle(), folder) as mock:
        yield Job(mock, folder)
