"""A whole machine's calibration, against any devices."""

from pathlib import Path

import numpy as np

from jigsaw_core.calibration import Calibration, HeightMap, Lens
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.devices import Devices
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.storage import write_atomically
from jigsaw_job.calibration.lookout import Lookout
from jigsaw_job.calibration.probing import map_table
from jigsaw_job.calibration.report import CalibrationReport, describe, judge
from jigsaw_job.calibration.survey import Survey
from jigsaw_motion.head import Head
from jigsaw_vision.calibrate.axis import fit_axis
from jigsaw_vision.calibrate.camera import fit_camera

CALIBRATION_FILE = "calibration.yaml"
_CARD_OVER_CORNERS = 2.2  # the reach of a generously cut card, over that of its corners


def calibrate_machine(
    machine: Machine,
    devices: Devices,
    folder: Path,
    progress: Progress = no_progress,
    lens: Lens | None = None,
) -> CalibrationReport:
    """Calibrate from the target, which lies near the middle of the staging area on an otherwise bare table.

    `folder` gets the photos, `report.txt` and, only if every residual passes, `calibration.yaml`.
    """
    if not machine.controller.can_turn:
        raise InputError("calibration finds the cup by turning it, and this machine has no turning axis")
    started, head = devices.clock.now(), Head(machine, devices)
    (folder / "photos").mkdir(parents=True)
    head.home()
    devices.gripper.set_vacuum(False)  # an interrupted run may have left the target on the cup
    lookout = Lookout(head, devices.camera, machine.heights, folder / "photos", lens)
    survey = Survey(machine, devices, lookout)
    survey.find_target(progress)
    survey.sweep(progress)
    if lens is None:
        survey.descend()
    survey.turn_target(progress)

    moved = [turn.after for turn in survey.turns]
    camera = fit_camera(lookout.size, survey.still, moved, lens)
    axis = fit_axis(camera, survey.turns)
    residuals = judge(machine, *camera.misfits(survey.still, moved), axis)
    seconds = devices.clock.now() - started

    table = HeightMap(0j, 1.0, np.zeros((1, 1)))
    if all(residual.passed for residual in residuals):
        reach = _CARD_OVER_CORNERS * float(np.abs(camera.locate(moved)[2]).max())
        table = map_table(machine, head, devices.gripper, survey.target_position, reach, progress)
    head.park()
    centre = axis.camera_centre
    at_target = Calibration(
        camera.lens,
        camera.homography(centre),
        centre,
        camera.height,
        camera.backlash,
        axis.runout,
        table,
        survey.target_height,
    )
    calibration = at_target.for_thickness(machine.piece_thickness)

    report = CalibrationReport(
        calibration, residuals, describe(camera, calibration), seconds, machine.is_simulated
    )
    write_atomically(folder / "report.txt", f"{report.summary()}\n".encode())
    if report.passed:
        save_calibration(calibration, machine, folder / CALIBRATION_FILE)
    return report
