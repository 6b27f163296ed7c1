"""Saving a new calibration where the machine file expects it."""

from pathlib import Path

from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_core.storage import read_bytes, write_atomically
from jigsaw_job.calibration.procedure import CALIBRATION_FILE
from jigsaw_job.calibration.report import CalibrationReport

PREVIOUS_FILE = "previous-calibration.yaml"


def install_calibration(machine: Machine, report: CalibrationReport, folder: Path) -> Path:
    """Copy the folder's calibration to where the machine file looks, and return where it now is.

    The one that it replaces is kept in the folder. The machines that ship with jigsaw are left as they are.
    """
    if not report.passed:
        worst = max(report.residuals, key=lambda residual: residual.mm / residual.limit)
        raise InputError(
            f"the calibration was not saved: {worst.name} is {worst.mm:.3f} mm, "
            f"over its limit of {worst.limit:.3f}; {worst.advice}"
        )
    new, place = folder / CALIBRATION_FILE, machine.calibration
    if place.parent.resolve() == MOCK_MACHINE.parent.resolve():
        return new
    try:
        if place.exists():
            write_atomically(folder / PREVIOUS_FILE, read_bytes(place))
        write_atomically(place, read_bytes(new))
    except OSError as error:
        raise InputError(f"cannot write {place}: {error.strerror}; copy {new} there yourself") from error
    return place
