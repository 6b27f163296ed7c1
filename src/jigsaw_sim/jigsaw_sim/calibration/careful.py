"""A calibration for any mock machine, as good as a careful real one and no better."""

from dataclasses import replace

import numpy as np

from jigsaw_core.calibration import Calibration, HeightMap
from jigsaw_core.machine import Machine
from jigsaw_sim.mock.hidden import hidden_machine
from jigsaw_sim.puzzles.curves import scattered

# Standard deviations, about those that `jigsaw calibrate machine` leaves.
_LENGTH_ERROR = 0.008
_SCALE_AND_TURN_ERROR = 1e-4
_DISTORTION_ERROR = 0.003
_HEIGHT_ERROR = 0.01
_MAP_STRIDE = 5


def careful_calibration(machine: Machine) -> Calibration:
    """Return the hidden geometry with an error in every part, without the minutes that measuring takes."""
    true = hidden_machine(machine).geometry
    rng = np.random.default_rng([machine.mock.machine_seed, 2])
    gain = 1 + complex(scattered(rng, _SCALE_AND_TURN_ERROR))
    shift = true.camera_centre * (1 - gain) + complex(scattered(rng, _LENGTH_ERROR))
    skewed = np.array([[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag], [0, 0, 1]])
    heights = true.table.heights[::_MAP_STRIDE, ::_MAP_STRIDE]
    return replace(
        true,
        lens=replace(true.lens, distortion=true.lens.distortion * rng.normal(1, _DISTORTION_ERROR, 5)),
        homography=skewed @ true.homography,
        backlash=true.backlash + complex(scattered(rng, _LENGTH_ERROR)),
        runout=true.runout + scattered(rng, _LENGTH_ERROR, len(true.runout)),
        table=HeightMap(
            true.table.origin, true.table.pitch * _MAP_STRIDE, rng.normal(heights, _HEIGHT_ERROR)
        ),
    )
