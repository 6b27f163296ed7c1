"""How far a calibration would misplace pieces on the mock machine that it was made for."""

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.calibration import Calibration
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.machine import Machine
from jigsaw_sim.mock.hidden import hidden_machine

_PIECE_REACH = 17.0  # mm from the grip to the corners of a usual piece
_CORNERS = _PIECE_REACH * np.exp(1j * np.pi * (0.25 + np.arange(4) / 2))


def placement_errors(machine: Machine, calibration: Calibration, count: int = 1000, seed: int = 0) -> Floats:
    """Photograph, pick, turn and place imaginary pieces, and return the miss of each one's worst corner.

    They lie anywhere in the staging area and anywhere in the frame, and every axis arrives from either
    side. Slip and repeatability are left out: they are random, and no calibration can correct them.
    """
    true, rng = hidden_machine(machine).geometry, np.random.default_rng(seed)
    half_view = complex(*machine.mock.field) / 2 - _PIECE_REACH * (1 + 1j)
    in_frame = _anywhere(Area.between(-half_view, half_view), count, rng) + complex(*machine.camera_offset)
    slack = (calibration.backlash - true.backlash) / 2
    errors = []
    for grip, offset in zip(_anywhere(machine.staging, count, rng), in_frame, strict=True):
        at_photo, at_pick, at_place = rng.choice([-1, 1], (3, 2)) @ [slack.real, 1j * slack.imag]
        angle, gantry = rng.uniform(-np.pi, np.pi), grip - offset
        corners = grip + _CORNERS * np.exp(1j * rng.uniform(0, np.pi))
        seen = calibration.to_table(true.to_pixels(corners, gantry + at_photo), gantry)
        on_cup = corners - seen - at_pick + calibration.cup_offset(0) - true.cup_offset(0)
        missed = (
            on_cup * np.exp(1j * angle) + at_place + true.cup_offset(angle) - calibration.cup_offset(angle)
        )
        errors.append(np.abs(missed).max())
    return np.array(errors)


def _anywhere(area: Area, count: int, rng: np.random.Generator) -> Points:
    return rng.uniform(*area.x, count) + 1j * rng.uniform(*area.y, count)
