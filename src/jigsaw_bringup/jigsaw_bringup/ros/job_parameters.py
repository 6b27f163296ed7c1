"""The parameters that the robot's nodes share. Launch arguments are made from the same declarations."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from jigsaw_bringup.terminal import parse_grid
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_core.ros.machine_parameters import MachineParameters
from jigsaw_core.settings import setting

if TYPE_CHECKING:
    from jigsaw_bringup.mock.layout import MockPuzzle

DEVICES = ("gantry", "gripper", "camera")
REPLACEABLE = (*DEVICES, "piece_finder", "solver")
EXTERNAL = "external"


def _replacement(name: str) -> str:
    return setting(f"your own {name} node: PACKAGE/EXECUTABLE, a program's path, or {EXTERNAL}", "")


@dataclass(frozen=True)
class RobotParameters(MachineParameters):
    use_mock_hardware: bool = setting("use the simulated table instead of the machine's drivers", True)
    out: str = setting("the first job's folder; a new one under ./out if empty", "")
    resume: bool = setting("carry on the job in `out` instead of starting a new one", False)
    grid: str = setting("the mock puzzle's size, such as 6x8; the machine file's if empty", "")
    seed: int = setting("the mock puzzle's seed; the machine file's if -1", -1, low=-1, high=2**32 - 1)
    picture: str = setting("a picture to print on the mock puzzle", "")
    pieces_from: str = setting("a solved scan whose pieces lie on the mock table", "")
    speed: float = setting("mock seconds for each real one; 0 is flat out", 0.0, low=0, high=10_000)
    gantry: str = _replacement("gantry")
    gripper: str = _replacement("gripper")
    camera: str = _replacement("camera")
    piece_finder: str = _replacement("piece_finder")
    solver: str = _replacement("solver")
    tf_prefix: str = setting("put before the name of every tf frame", "")
    use_sim_time: bool = setting("stamp messages by /clock, which the mock then publishes", False)

    def device_names(self, machine: Machine) -> dict[str, str]:
        """Map each device to its built-in node's name. A replaced one runs on as `builtin_NAME`."""
        ours = [name for name in DEVICES if name == "camera" or machine.controller.driver != "ros"]
        if self.camera and not machine.is_mock:
            ours.remove("camera")
        return {name: f"builtin_{name}" if getattr(self, name) else name for name in ours}

    def puzzle(self) -> "MockPuzzle":
        from jigsaw_bringup.mock.layout import MockPuzzle  # a real machine never loads the simulator

        picture, pieces_from = (Path(text) if text else None for text in (self.picture, self.pieces_from))
        grid = parse_grid(self.grid) if self.grid else None
        return MockPuzzle(grid, self.seed if self.seed >= 0 else None, picture, pieces_from)

    def load_machine(self) -> Machine:
        machine = super().load_machine()
        if self.use_mock_hardware and not machine.is_mock:
            raise InputError(f"{self.machine} describes real hardware; add use_mock_hardware:=false")
        if machine.is_mock and not self.use_mock_hardware:
            raise InputError("use_mock_hardware:=false needs machine:=FILE, describing real hardware")
        return replace(machine, mock=replace(machine.mock, speed=self.speed))

    def working_machine(self) -> Machine:
        """Return the machine, with a mock's areas fitted to its puzzle."""
        if not self.use_mock_hardware:
            return self.load_machine()
        from jigsaw_bringup.mock.table import fit_machine

        return fit_machine(self.load_machine(), self.puzzle(), Path(self.out) if self.resume else None)


@dataclass(frozen=True)
class JobParameters(RobotParameters):
    autostart: bool = setting("start at once instead of waiting for a goal", False)
    calibrate: bool = setting("have autostart calibrate the machine instead of running a job", False)
    pieces: int = setting("in the box, if the table cannot hold them all", 0, low=0, high=2**32 - 1)
    dry_run: bool = setting("have autostart scan, solve and plan, and touch no piece", False)
    exit_when_done: bool = setting("exit with the status of what autostart started", False)
