"""The machine file: one YAML that describes a robot. Lengths are millimetres, and times seconds."""

from dataclasses import dataclass, replace
from pathlib import Path

from jigsaw_core.device_settings import CameraSettings, ControllerSettings
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.settings import load_settings, setting


@dataclass(frozen=True)
class Area:
    x: tuple[float, float] = setting("least and greatest x")
    y: tuple[float, float] = setting("least and greatest y")


@dataclass(frozen=True)
class Travel(Area):
    z: tuple[float, float] = setting("lowest and highest z")


@dataclass(frozen=True)
class Heights:
    photo: float = setting("z for photos")
    travel: float = setting("the lowest z at which the head may cross the table with a piece")
    hop: float = setting("z between tries at seating a piece")
    press: float = setting("z for picking and placing")


@dataclass(frozen=True)
class Speeds:
    """What plans and time estimates assume. The controller sets the real speeds."""

    xy_speed: float = setting("mm/s of each horizontal axis", 934.4, low=0.1)
    xy_acceleration: float = setting("mm/s² of each horizontal axis", 934.4, low=0.1)
    z_speed: float = setting("mm/s", 300.0, low=0.1)
    z_acceleration: float = setting("mm/s²", 300.0, low=0.1)
    turn_degrees_per_second: float = setting("of the cup", 180.0, low=0.1)
    vacuum_dwell: float = setting("seconds for the cup to seal", 1.0, low=0, high=30)


@dataclass(frozen=True, kw_only=True)
class Machine:
    travel: Travel = setting("where the gantry may go")
    staging: Area = setting("the part of the table where loose pieces lie")
    assembly: Area = setting("the part of the table where the puzzle is built")
    heights: Heights = setting("working heights of the cup")
    speeds: Speeds = setting("how fast the machine is", Speeds())
    piece_size: float = setting("the largest piece, from tab tip to tab tip", 45.0, low=5, high=300)
    piece_thickness: float = setting("of one piece", 1.9, low=0.3, high=20)
    calibration: Path = setting("the calibration file, relative to this one")
    controller: ControllerSettings = setting("the gantry and gripper electronics", ControllerSettings())
    camera: CameraSettings = setting("the camera", CameraSettings())
    mock: MockSettings = setting("the simulated table, for mock devices", MockSettings())


def load_machine(path: Path) -> Machine:
    machine = load_settings(Machine, path)
    return replace(machine, calibration=path.parent / machine.calibration)
