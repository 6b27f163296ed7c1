"""All that a job works with, whether local objects or clients of ROS nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Devices, Photo
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress
from jigsaw_core.solution import Solution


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
    write_results: Callable[[Solution, Path], None]  # the solution and its report, into a folder
