"""The machine file: one YAML that describes a robot. Lengths are millimetres, and times seconds."""

import json
import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import yaml

from jigsaw_core.area import Area, diagonal
from jigsaw_core.device_settings import CameraSettings, ControllerSettings
from jigsaw_core.errors import InputError
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.settings import load_settings, setting
from jigsaw_core.storage import write_atomically

_PARKING_MARGIN = 1.0
_UNSET = Area((0, 0), (0, 0))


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
    vent_dwell: float = setting("seconds for the cup to let go", 0.5, low=0, high=30)

    def move_seconds(self, across: complex, rise: float = 0.0) -> float:
        """Time one move in which each axis speeds up and slows down on its own."""
        farthest = max(abs(across.real), abs(across.imag))
        return max(
            trapezoid_seconds(farthest, self.xy_speed, self.xy_acceleration),
            trapezoid_seconds(abs(rise), self.z_speed, self.z_acceleration),
        )


@dataclass(frozen=True)
class Strips:
    """Two fixed strips that run along x and y from a corner of the assembly area."""

    corner: tuple[float, float] = setting("x and y of the strips' inside corner")
    accuracy: float = setting("how far off that measurement may be", 0.5, low=0.1, high=0.55)

    @property
    def point(self) -> complex:
        return complex(*self.corner)


@dataclass(frozen=True, kw_only=True)
class Machine:
    travel: Travel = setting("where the gantry may go")
    staging: Area = setting("the part of the table where loose pieces lie, outside assembly")
    assembly: Area = setting("where the puzzle is built; left out, the job finds room within staging", _UNSET)
    strips: Strips | None = setting("registration strips to build the puzzle against", None)
    heights: Heights = setting("working heights of the cup")
    speeds: Speeds = setting("how fast the machine is", Speeds())
    piece_size: float = setting("the largest piece, from tab tip to tab tip", 45.0, low=5, high=300)
    piece_thickness: float = setting("of one piece", 1.9, low=0.3, high=20)
    camera_offset: tuple[float, float] = setting("a photo's middle from the cup, to 3 mm", (-153.6, -14.3))
    calibration: Path = setting("the calibration file, relative to this one")
    controller: ControllerSettings = setting("the gantry and gripper electronics", ControllerSettings())
    camera: CameraSettings = setting("the camera", CameraSettings())
    mock: MockSettings = setting("the simulated table, for mock devices", MockSettings())

    def __post_init__(self) -> None:
        if self.assembly is _UNSET:
            object.__setattr__(self, "assembly", self.staging)
        self._check_areas()
        self._check_heights()
        if self.is_mock and self.camera.driver != "mock":
            raise InputError("controller.driver is mock, so camera.driver must be mock too")

    @property
    def is_mock(self) -> bool:
        return self.controller.driver == "mock"

    @property
    def is_simulated(self) -> bool:
        return self.is_mock or self.controller.emulated

    @property
    def has_seat_sensor(self) -> bool:
        return self.mock.seat_sensor if self.is_mock else self.controller.has_seat_sensor

    @property
    def shares_table(self) -> bool:
        """Say whether the loose pieces and the puzzle have one area, which the job divides."""
        return self.assembly == self.staging

    @property
    def building_area(self) -> Area:
        """The assembly area, on the inner side of any strips."""
        if self.strips is None:
            return self.assembly
        corner, area = self.strips.point, self.assembly
        return Area.around(
            np.array([corner, area.clamp(corner + 2 * abs(area.size) * diagonal(area.centre - corner))])
        )

    def parking_height(self, z: float) -> float:
        """Return the nearest z that clears the pieces, and from which a blind lift clears the hard stop."""
        lift = self.controller.blind_lift
        highest = self.travel.z[1] - lift - _PARKING_MARGIN if lift else z
        return max(min(z, highest), self.heights.travel)

    def may_touch(self, point: complex) -> bool:
        """Say whether a point is in one of the two areas or, where no strip can lie, between them."""
        areas = self.staging, self.building_area
        if self.strips:
            return any(area.contains(point) for area in areas)
        return Area.enclosing(*areas).contains(point)

    def _check_areas(self) -> None:
        for name, area in (("travel", self.travel), ("staging", self.staging), ("assembly", self.assembly)):
            for axis in fields(area):
                least, greatest = getattr(area, axis.name)
                if least >= greatest:
                    raise InputError(f"{name}.{axis.name} must be [least, greatest]")
            if not (self.travel.contains(area.low) and self.travel.contains(area.high)):
                raise InputError(f"{name} must lie within travel")
        overlaps = self.staging.grown(-1e-6).contains(self.assembly.clamp(self.staging.centre))
        if overlaps and (self.strips or not self.staging.encloses(self.assembly.corners).all()):
            raise InputError(
                "staging and assembly must not overlap, unless staging lies all round it, with no strips"
            )
        if self.strips and not self.assembly.contains(self.strips.point):
            raise InputError("strips.corner must lie within assembly")

    def _check_heights(self) -> None:
        heights, (lowest, highest) = self.heights, self.travel.z
        if not lowest <= heights.press < heights.hop <= heights.travel <= heights.photo <= highest:
            raise InputError("heights must rise from press through hop and travel to photo, within travel.z")
        if heights.press >= self.piece_thickness / 3:
            raise InputError(
                "heights.press must be under a third of piece_thickness, for the cup to feel a piece"
            )
        if heights.travel <= 2 * self.piece_thickness:
            raise InputError(
                "heights.travel must be over twice piece_thickness, to carry one piece over another"
            )


def load_machine(path: Path) -> Machine:
    return load_settings(Machine, path)


def save_machine(machine: Machine, path: Path) -> None:
    plain = json.loads(json.dumps(asdict(machine), default=str))  # paths become text
    write_atomically(path, yaml.safe_dump(plain, default_flow_style=None, sort_keys=False).encode())


def trapezoid_seconds(distance: float, speed: float, acceleration: float) -> float:
    if distance * acceleration <= speed**2:
        return 2 * math.sqrt(distance / acceleration)
    return distance / speed + speed / acceleration
