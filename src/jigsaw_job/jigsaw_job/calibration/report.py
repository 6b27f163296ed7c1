"""What a machine's calibration found, and whether it is good enough to use."""

import math
from dataclasses import dataclass

import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.geometry import Points
from jigsaw_core.machine import Machine
from jigsaw_vision.calibrate.axis import AxisFit
from jigsaw_vision.calibrate.camera import CameraFit

BUDGET = 0.13  # mm: the tightest seam's snap tolerance
_RMS_TO_95 = 1.73  # for a round normal error in the plane


@dataclass(frozen=True)
class Residual:
    name: str
    mm: float
    limit: float
    advice: str

    @property
    def passed(self) -> bool:
        return self.mm <= self.limit


@dataclass(frozen=True)
class CalibrationReport:
    calibration: Calibration
    residuals: tuple[Residual, ...]
    measured: dict[str, str]  # the main figures, for people
    seconds: float  # on the machine's clock, without the height map
    simulated: bool

    @property
    def passed(self) -> bool:
        return all(residual.passed for residual in self.residuals)

    def summary(self) -> str:
        lines = ["Simulated machine"] * self.simulated
        lines += [f"{name:<24}{value}" for name, value in self.measured.items()]
        lines += ["", f"{'Residual':<24}{'mm':>6}{'limit':>7}  of the {BUDGET} mm budget"]
        for each in self.residuals:
            verdict = "ok" if each.passed else f"FAILED: {each.advice}"
            lines.append(f"{each.name:<24}{each.mm:6.3f}{each.limit:7.3f}{each.mm / BUDGET:6.0%}  {verdict}")
        return "\n".join(lines)


def judge(
    machine: Machine, camera: CameraFit, misfits: tuple[Points, Points], axis: AxisFit | None
) -> tuple[Residual, ...]:
    """A machine with no turning `axis` places nothing, so its gantry need only bring photos together."""
    optics, gantry = (float(np.sqrt(np.mean(np.abs(each) ** 2))) for each in misfits)
    drives = "tighten the drives and the camera's mount"
    seeing = (
        Residual("lens and perspective", optics, BUDGET / 4, "flatten the target, and lock the focus"),
        Residual("gantry repeatability", gantry, BUDGET / 2 if axis else 2 * BUDGET, drives),
        Residual(
            "axes, across a piece",
            abs(camera.strain) * machine.piece_size,
            2 * BUDGET,
            "square x to y, and check the steps per millimetre of both",
        ),
    )
    if axis is None:
        return seeing
    expected = _RMS_TO_95 * math.hypot(optics, 2 * gantry / math.sqrt(len(misfits[1])), axis.doubt)
    swing = axis.angle_error * machine.piece_size / 2
    return (
        *seeing,
        Residual(
            "pick and release", axis.scatter, BUDGET, "clean the cup, and check its bearing and the vacuum"
        ),
        Residual("turning, at a tab's tip", swing, BUDGET, "check the cup's steps per turn and its coupling"),
        Residual("calibrated move, 95%", expected, BUDGET / 2, "reduce the largest of the residuals above"),
    )


def describe(camera: CameraFit, calibration: Calibration) -> dict[str, str]:
    def pair(point: complex) -> str:
        return f"x {point.real:.3f}, y {point.imag:.3f} mm"

    lens, focal, heights = calibration.lens, calibration.lens.matrix[0, 0], calibration.table.heights
    return {
        "Scale": f"{focal / calibration.camera_height:.3f} px a mm, {lens.width}×{lens.height} px",
        "Lens": f"focal length {focal:.0f} px, {calibration.camera_height:.1f} mm above the pieces",
        "Camera tilt": f"{math.degrees(abs(camera.tilt)):.2f}°",
        "Camera rotation": f"{math.degrees(camera.rotation):.3f}°",
        "Lens from the cup": pair(calibration.camera_centre),
        "Backlash": pair(calibration.backlash),
        "Axes": f"{math.degrees(2 * camera.strain.imag):.2f}° out of square; "
        f"x's scale is {2 * camera.strain.real:+.2%} from y's",
        "Runout": f"{np.abs(calibration.runout).sum():.3f} mm",
        "Table height": f"{heights.min():.2f} to {heights.max():.2f} mm",
    }
