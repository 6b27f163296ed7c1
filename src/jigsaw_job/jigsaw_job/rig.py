"""All that a job works with, whether local objects or clients of ROS nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Camera, Clock, Photo, Position
from jigsaw_core.geometry import Points
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress
from jigsaw_core.solution import Solution
from jigsaw_core.stop import StopLatch
from jigsaw_motion.hand import Approach, Touch


class PickAndPlace(Protocol):
    """The motions of `jigsaw_motion.hand.Hand`, which describes them."""

    @property
    def position(self) -> Position: ...

    def home(self) -> None: ...

    def travel(self, xy: complex, z: float) -> None: ...

    def press(self, point: complex, angle: float = 0.0, approach: Approach = Approach.TRAVEL) -> float: ...

    def pick(self, point: complex, dwell: float | None = None) -> Touch: ...

    def place(self, point: complex, angle: float, approach: Approach = Approach.TRAVEL) -> Touch: ...

    def holding(self) -> bool | None: ...

    def set_vacuum(self, on: bool) -> None: ...

    def cup_lift(self) -> float: ...


@runtime_checkable
class TwoStepCamera(Protocol):
    """A `Camera` that can hand over a photo while the gantry moves on."""

    def expose(self) -> Callable[[], bytes]:
        """Take a photo. Once its exposure is over, return a function that waits for its data."""


class Outlined(Protocol):
    @property
    def outline(self) -> Points: ...


class Finder(Protocol):
    def add(self, photo: Photo) -> Sequence[Outlined]:
        """Look at one more photo. A job calls this from a worker thread, one photo at a time."""

    def finish(self) -> Findings: ...


class Solver(Protocol):
    def __call__(self, findings: Findings, *, progress: Progress) -> Solution: ...


@dataclass(frozen=True)
class Rig:
    machine: Machine
    calibration: Calibration
    hand: PickAndPlace
    camera: Camera
    clock: Clock
    stop: StopLatch
    new_finder: Callable[[], Finder]  # a job uses one finder at a time
    solve: Solver
    write_results: Callable[[Solution, Path, bool], None]  # into a folder; true if the robot will assemble

    def reaches(self, point: complex) -> bool:
        """Say whether the cup can be brought to a point."""
        return self.machine.travel.contains(point - self.calibration.cup_offset(0.0))
