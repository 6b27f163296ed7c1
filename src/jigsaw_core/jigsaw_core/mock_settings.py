"""The machine file's `mock` section. Lengths are millimetres, and times seconds."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from jigsaw_core.settings import setting

CutStyle = Literal["curved", "ribbon", "straight", "square", "free"]
TableKind = Literal["rough", "ideal"]


def _rate(description: str) -> Any:
    return setting(description, 0.0, low=0, high=1)


@dataclass(frozen=True)
class FaultRates:
    missed_pick: float = _rate("of picks: the cup does not seal")
    dropped: float = _rate("of picks: the piece falls in transit")
    stuck: float = _rate("of releases: the piece stays on the cup until the vacuum is cycled")
    will_not_seat: float = _rate("of picks: the piece hangs askew, and seats only once picked afresh")
    nudged: float = _rate("of releases into the puzzle: the placed pieces shift")
    touching: float = _rate("of pieces: it lies against another in the staging area")
    lost_photo: float = _rate("of photos: none arrives")
    blurred_photo: float = _rate("of photos: the camera shakes")
    dropout: float = _rate("of picks and photos: the serial link soon drops for a moment")
    reset: float = _rate("of picks and photos: the controller soon resets")
    soft_stop: float = _rate("of picks and photos: the soft stop is soon pressed")
    emergency_stop: float = _rate("of picks and photos: the emergency stop is soon pressed")
    damaged: float = _rate("of pieces: it never seats")

    @classmethod
    def every(cls, rate: float) -> "FaultRates":
        """Set every fault that a robot can recover from."""
        return cls(**{field.name: rate for field in fields(cls) if field.name != "damaged"})


@dataclass(frozen=True)
class MockErrors:
    backlash: float = setting("lost motion of x and of y", 0.06, low=0, high=2)
    repeatability: float = setting("σ of each axis, each time that it moves", 0.02, low=0, high=2)
    slip: float = setting("σ of a piece's shift in x and in y as it is picked", 0.03, low=0, high=2)
    slip_degrees: float = setting("σ of its turn as it is picked", 0.1, low=0, high=10)
    runout: float = setting(
        "how far the cup is off its axis, and how far that axis wanders", 0.1, low=0, high=2
    )
    unevenness: float = setting("σ of the table's height", 0.08, low=0, high=1)
    tilt_degrees: float = setting("of the camera from the vertical", 0.5, low=0, high=10)
    rotation_degrees: float = setting("of the camera about the vertical", 0.35, low=-180, high=180)
    distortion: float = setting(
        "the share by which the lens moves a photo's corners", 0.01, low=-0.1, high=0.1
    )
    offset: float = setting("how far the camera truly is from camera_offset", 2.0, low=0, high=20)


@dataclass(frozen=True)
class Heap:
    puzzles: int = setting("in the box, each of the same grid and style", 1, low=1, high=9)
    missing: int = setting("pieces that are not in the box", 0, low=0)
    overlapping: float = setting("the share of pieces that lie on another", 0.0, low=0, high=0.5)
    face_down: float = _rate("of pieces: it shows its back")


@dataclass(frozen=True)
class MockSettings:
    table: TableKind = setting("ideal leaves out the rough table's troubles, to compare strategies", "rough")
    roughness: float = setting("multiplies the sizes of those troubles", 1.0, low=0, high=5)
    seed: int = setting("of the puzzle, its scatter, the noise and the faults", 0, low=0)
    machine_seed: int = setting("of the hidden machine, to which a calibration belongs", 0, low=0)
    grid: tuple[int, int] = setting("rows and columns of the puzzle", (6, 8), low=1, high=1000)
    style: CutStyle = setting("of the cut", "curved")
    printed: bool = setting("false for a white puzzle", True)
    picture: Path | None = setting("what to print, in place of a generated picture", None)
    pixels_per_mm: float = setting("of photos; 25.76 gives the reference's 12 MP", 6.0, low=1, high=40)
    field: tuple[float, float] = setting("width and height of the view", (155.0, 116.0), low=40, high=500)
    lens_height: float = setting("above the pieces, at photo height", 536.0, low=80, high=3000)
    photo_seconds: float = setting("simulated time for one photo", 2.7, low=0)
    command_seconds: float = setting("simulated time for the controller to answer", 0.02, low=0, high=10)
    vacuum_sensor: bool = setting("whether the cup can tell that it has sealed", False)
    seat_sensor: bool = setting("whether the cup can tell how high it rides", True)
    seal_seconds: float = setting("the cup seals in 0.5 to 1.5 times this", 0.4, low=0)
    speed: float = setting("simulated seconds a real second, for watching; 0 is flat out", 0.0, low=0)
    computing: Literal["wall", "cpu", "none"] = setting("which clock times the work between commands", "wall")
    fit_areas: bool = setting("resize separate areas to suit the puzzle; false keeps the file's", True)
    heap: Heap = setting("what the box holds, and how it is laid out", Heap())
    errors: MockErrors = setting("how imperfect the machine is", MockErrors())
    faults: FaultRates = setting("how often things go wrong, from 0 to 1", FaultRates())
