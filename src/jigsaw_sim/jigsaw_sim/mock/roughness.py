"""What the rough table adds to the ideal one. The sizes are assumed, and robot code knows none of them."""

import math
from dataclasses import dataclass

import numpy as np

from jigsaw_core.mock_settings import MockSettings

WAVE_PERIOD = 400.0  # mm


@dataclass(frozen=True)
class Roughness:
    """Lengths are millimetres, and each σ is of x and of y. The defaults are the ideal table's."""

    vent_seconds: float = 0.0  # the cup lets go in 0.5 to 1.5 times this
    sinks_within: float = 1.0  # tolerances; a miss by less sinks part of the way
    play: float = 0.0  # σ of where a piece settles among its neighbours
    shove: float = 0.0  # σ of what a failed try does to the assembly
    tolerance_scale: float = 1.0
    along_seam: float = 1.0  # the tolerance along a seam, over that across it
    wave: float = 0.0  # each axis is off by up to this
    skew: float = 0.0  # radians by which y leans towards x
    homing: float = 0.0  # σ of the origin
    shadow: float = 0.0  # the length of one piece's
    outline_error: float = 0.0  # RMS, of a rehearsed piece's true shape from its scanned one


def roughness_of(mock: MockSettings) -> Roughness:
    if mock.table == "ideal":
        return Roughness()
    size = mock.roughness
    return Roughness(
        vent_seconds=0.2 * size,
        sinks_within=2.0,
        play=0.05 * size,
        shove=0.2 * size,
        tolerance_scale=float(np.random.default_rng([mock.seed, 12]).uniform(0.7, 1.3)),
        along_seam=0.75,
        wave=0.1 * size,
        skew=math.radians(0.2) * size,
        homing=0.05 * size,
        shadow=1.0 * size,
        outline_error=0.05 * size,
    )
