"""All that a job works with, whether local objects or clients of ROS nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from jigsaw_core.calibration import Calibration
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.devices import Devices, Photo
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress
from jigsaw_core.solution import Solution
from jigsaw_solver.solve import solve
from jigsaw_vision.finder import PieceFinder


class Finder(Protocol):
    def add(self, photo: Photo) -> object:
        """Look at one more photo. A job calls this from a worker thread, one photo at a time."""

    def finish(self) -> Findings: ...


class Solver(Protocol):
    def __call__(self, findings: Findings, *, progress: Progress) -> Solution: ...


@dataclass(frozen=True)
class Rig:
    machine: Machine
    calibration: Calibration
    devices: Devices
    new_finder: Callable[[], Finder]  # a job uses one finder at a time
    solve: Solver


def local_rig(machine: Machine, devices: Devices) -> Rig:
    calibration = load_calibration(machine)
    return Rig(machine, calibration, devices, partial(PieceFinder, calibration), solve)
