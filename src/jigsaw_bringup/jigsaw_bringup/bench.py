"""Opening a machine for `jigsaw check` and `jigsaw manual`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jigsaw_bringup.hardware import open_camera, open_devices
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import fit_machine
from jigsaw_core.lock import hold_machine
from jigsaw_core.machine import load_machine
from jigsaw_job.selfcheck.bench import Bench


@contextmanager
def open_bench(machine_file: Path) -> Iterator[Bench]:
    machine, mock = load_machine(machine_file), None
    with hold_machine(machine_file), ExitStack() as opened:
        if machine.is_mock:
            machine = fit_machine(machine, MockPuzzle())  # its pieces then lie together, in view
            mock = opened.enter_context(open_devices(machine))
        yield Bench(machine, opened, open_camera, mock)
