"""Opening a machine for `jigsaw check` and `jigsaw manual`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jigsaw_bringup.hardware import local_rig, open_camera, open_devices
from jigsaw_core.lock import hold_machine
from jigsaw_core.machine import load_machine
from jigsaw_core.stop import StopLatch
from jigsaw_job.selfcheck.bench import Bench


@contextmanager
def open_bench(machine_file: Path) -> Iterator[Bench]:
    machine, mock = load_machine(machine_file), None
    with hold_machine(machine_file), ExitStack() as opened:
        if machine.is_mock:
            from jigsaw_bringup.mock.layout import MockPuzzle
            from jigsaw_bringup.mock.table import fit_machine

            machine = fit_machine(machine, MockPuzzle())  # its pieces then lie together, in view
            mock = opened.enter_context(open_devices(machine))
        yield Bench(machine, opened, mock.stop if mock else StopLatch(), open_camera, local_rig, mock)
