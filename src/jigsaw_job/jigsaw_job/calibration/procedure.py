"""A whole machine's calibration, against any devices."""

from pathlib import Path

import numpy as np

from jigsaw_core.calibration import RUNOUT_HARMONICS, Calibration, HeightMap, Lens
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.devices import Devices
from jigsaw_core.machine import Machine
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.storage import write_atomically
from jigsaw_job.calibration.probing import map_table
from jigsaw_job.calibration.report import CalibrationReport, describe, judge
from jigsaw_job.calibration.survey import Survey
from jigsaw_job.calibration.target_camera import TargetCamera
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
    controller, started, head = machine.controller, devices.clock.now(), Head(machine, devices)
    (folder / "photos").mkdir(parents=True)
    head.home()
    if controller.can_turn:
        devices.gripper.set_vacuum(False)  # an interrupted run may have left the target on the cup
    photos = TargetCamera(head, devices.camera, machine, folder / "photos", lens)
    survey = Survey(machine, devices, photos)
    survey.find_target(progress)
    survey.sweep(progress)
    if lens is None:
        survey.descend()
    survey.measure_target()
    if controller.can_turn:
        survey.turn_target(progress)

    moved = [turn.after for turn in survey.turns]
    camera = fit_camera(photos.size, survey.still, moved, lens)
    axis = fit_axis(camera, survey.turns) if survey.turns else None
    residuals = judge(machine, camera, camera.misfits(survey.still, moved), axis)
    seconds = devices.clock.now() - started

    table = HeightMap(0j, 1.0, np.zeros((1, 1)))
    if machine.has_seat_sensor and all(residual.passed for residual in residuals):
        reach = _CARD_OVER_CORNERS * float(np.abs(camera.locate(survey.still)[2]).max())
        table = map_table(machine, head, devices.gripper, survey.target_position, reach, progress)
    head.park()
    middle = complex(camera.to_plane(np.array([complex(*photos.size) / 2]))[0])
    centre = axis.camera_centre if axis else complex(*machine.camera_offset) - middle
    # Runout is known by the motor's angle, which means nothing at the next start unless it is homed.
    runout = axis.runout if axis and controller.turn_is_homed else np.zeros(len(RUNOUT_HARMONICS), complex)
    at_target = Calibration(
        camera.lens,
        camera.homography(centre),
        centre,
        camera.height,
        camera.backlash,
        runout,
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
