"""Where the cup's turning axis is from the camera, and how it wanders, from turning the target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jigsaw_core.calibration import RUNOUT_HARMONICS
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Points
from jigsaw_vision.calibrate.camera import CameraFit, Shot, true_position

_WORST_TURN_ERROR = np.radians(3)  # beyond it the cup has missed or dropped the target
_LEAST_GOOD_SHARE = 0.7
_ANGLES_CHECKED = np.linspace(-np.pi, np.pi, 36, endpoint=False)


@dataclass(frozen=True, eq=False)
class Turn:
    """The target picked up, turned and set down again."""

    before: Shot
    after: Shot
    commanded: tuple[complex, complex]  # the gantry at the pick and at the release
    approach: complex  # to both
    angles: tuple[float, float]


@dataclass(frozen=True, eq=False)
class AxisFit:
    camera_centre: complex
    runout: Points
    scatter: float  # RMS mm by which single turns miss the fit
    angle_error: float  # RMS radians between the turn asked for and the turn seen
    doubt: float  # RMS mm that the scatter leaves in a calibrated move


def fit_axis(camera: CameraFit, turns: Sequence[Turn]) -> AxisFit:
    """Solve for the axis and its runout, on which each turn's outcome depends linearly."""
    start, start_heading, _ = camera.locate([turn.before for turn in turns])
    end, end_heading, _ = camera.locate([turn.after for turn in turns])
    pick_angle, place_angle = np.array([turn.angles for turn in turns]).T
    pick, place = np.array(
        [[true_position(xy, turn.approach, camera.backlash) for xy in turn.commanded] for turn in turns]
    ).T
    spin = end_heading / start_heading
    angle_errors = np.angle(spin * np.exp(1j * (pick_angle - place_angle)))
    good = np.abs(angle_errors) < _WORST_TURN_ERROR
    if good.mean() < _LEAST_GOOD_SHARE:
        raise InputError(
            f"the target followed the cup in only {good.sum()} of {len(turns)} turns; check the vacuum, "
            "camera_offset, and that the cup turns anticlockwise by the angle asked for"
        )
    effects = _effects(pick_angle, place_angle, spin)[good]
    surprises = (end - place - spin * (start - pick))[good]
    solution, *_ = np.linalg.lstsq(effects, surprises, rcond=None)
    scatter = np.linalg.norm(surprises - effects @ solution) / np.sqrt(len(effects) - len(solution))
    in_use = _effects(0 * _ANGLES_CHECKED, _ANGLES_CHECKED, np.exp(1j * _ANGLES_CHECKED))
    doubt = scatter * np.linalg.norm(in_use @ np.linalg.pinv(effects)) / np.sqrt(len(in_use))
    angle_error = np.sqrt(np.mean(angle_errors[good] ** 2))
    return AxisFit(complex(solution[0]), solution[1:], float(scatter), float(angle_error), float(doubt))


def _effects(pick_angle: Floats, place_angle: Floats, spin: Points) -> Points:
    """Return how far the target moves for each unit of camera offset and of each runout harmonic."""
    at_pick, at_place = (
        np.exp(1j * np.outer(angle, RUNOUT_HARMONICS)) for angle in (pick_angle, place_angle)
    )
    return np.c_[spin - 1, at_place - spin[:, None] * at_pick]
