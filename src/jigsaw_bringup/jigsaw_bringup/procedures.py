"""Calibrating and running jobs on a machine that stays open, as under `jigsaw serve`."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jigsaw_bringup.calibration_install import install_calibration
from jigsaw_bringup.commands.calibrate import target_laid
from jigsaw_bringup.hardware import local_rig
from jigsaw_core.devices import Camera, Devices
from jigsaw_core.machine import Machine, load_machine
from jigsaw_core.progress import Progress
from jigsaw_core.stop import StopLatch
from jigsaw_job.calibration.procedure import calibrate_machine
from jigsaw_job.controls import Controls
from jigsaw_job.events import Event, Phase, Refill, Status, TurnOver, Watcher, ignore
from jigsaw_job.outcome import Outcome
from jigsaw_job.runner import run_job
from jigsaw_job.selfcheck.bench import Bench
from jigsaw_web.session import stored_box

Tap = Callable[[Camera], Camera]


@dataclass(frozen=True)
class BenchProcedures:
    """On a mock machine, each procedure gets a new table, and shares the bench's stop latch."""

    bench: Bench
    machine_file: Path

    def calibrate(self, folder: Path, progress: Progress, tap: Tap) -> str:
        machine, devices = self.bench.machine, self.bench.devices
        if machine.is_mock:
            from jigsaw_sim.calibration.target import target_table
            from jigsaw_sim.mock.devices import mock_devices

            machine = load_machine(self.machine_file)
            devices = mock_devices(target_table(machine), self.bench.stop)
        with target_laid(machine) if machine.controller.emulated else nullcontext():
            report = calibrate_machine(machine, _tapped(devices, tap), folder, progress)
        return f"{report.summary()}\nSaved {install_calibration(machine, report, folder).name}"

    def run_job(self, folder: Path, tap: Tap, on_start: Callable[[Machine], None], **options: Any) -> Outcome:
        if not self.bench.machine.is_mock:
            on_start(self.bench.machine)
            if self.bench.machine.controller.emulated:
                options["watch"] = _acting_on_resume(self.bench.machine, options["watch"])
            rig = local_rig(self.bench.machine, _tapped(self.bench.devices, tap), stored_box(folder.parent))
            return run_job(rig, folder, **options)
        from jigsaw_bringup.mock.layout import MockPuzzle
        from jigsaw_bringup.mock.simulation import simulate_job
        from jigsaw_bringup.mock.table import open_mock

        machine = load_machine(self.machine_file)
        with open_mock(machine, MockPuzzle(), folder, options["resume"], self.bench.stop) as mock:
            on_start(mock.machine)
            del options["pieces"]  # the mock knows its own box
            return simulate_job(replace(mock, devices=_tapped(mock.devices, tap)), folder, **options)


def _acting_on_resume(machine: Machine, watch: Watcher) -> Watcher:
    """Have the emulator do at the table what the job asked, once a person has resumed it."""
    from jigsaw_bringup.mock.emulation import with_operator

    act, asked = with_operator(machine, Controls(StopLatch()), ignore), []

    def act_as_operator(event: Event) -> None:
        if isinstance(event, Refill | TurnOver):
            asked.append(event)
        elif asked and isinstance(event, Status) and event.phase not in (Phase.PAUSED, Phase.STOPPED):
            act(asked.pop())
        watch(event)

    return act_as_operator


def _tapped(devices: Devices, tap: Tap) -> Devices:
    return replace(devices, camera=tap(devices.camera))
