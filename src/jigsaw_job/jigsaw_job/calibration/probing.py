"""Mapping the table's height with the sprung cup."""

import math

import numpy as np
from scipy.ndimage import median_filter, uniform_filter

from jigsaw_core.area import Area
from jigsaw_core.calibration import HeightMap
from jigsaw_core.devices import Gripper
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_core.progress import Progress
from jigsaw_motion.head import Head

_WIDEST_PITCH = 60.0
_LEAST_CELLS = 4  # along the shorter side
_PROBE_Z = -1.5
_LEAST_LIFT = 0.05  # mm; less is the noise of a free cup
_LARGEST_BUMP = 0.5  # of a piece's thickness


def map_table(
    machine: Machine, head: Head, gripper: Gripper, target: complex, target_radius: float, progress: Progress
) -> HeightMap:
    """Probe the staging and assembly areas on a grid. Nodes under the target take their neighbours' mean."""
    areas = machine.staging, machine.assembly
    bounds = Area.around(np.array([corner for area in areas for corner in (area.low, area.high)]))
    pitch = min(_WIDEST_PITCH, min(bounds.size.real, bounds.size.imag) / _LEAST_CELLS)
    row, col = np.indices((math.ceil(bounds.size.imag / pitch) + 1, math.ceil(bounds.size.real / pitch) + 1))
    nodes = np.vectorize(bounds.clamp)(bounds.low + pitch * (col + 1j * row))
    bare = np.abs(nodes - target) > target_radius
    serpentine = sorted(zip(*np.nonzero(bare), strict=True), key=lambda at: (at[0], at[1] * (-1) ** at[0]))

    heights = np.zeros(nodes.shape)
    for done, node in enumerate(serpentine):
        progress("mapping the table", done, len(serpentine))
        heights[node] = _probe(machine, head, gripper, complex(nodes[node]))
    heights[~bare] = heights[bare].mean()
    for _ in range(max(heights.shape)):
        heights[~bare] = uniform_filter(heights, 3)[~bare]

    bumps = heights - median_filter(heights, 3)
    if bumps.max() > _LARGEST_BUMP * machine.piece_thickness:
        spot = nodes.flat[bumps.argmax()]
        raise InputError(f"something lies on the table at x = {spot.real:.0f}, y = {spot.imag:.0f}; clear it")
    return HeightMap(bounds.low, pitch, heights)


def _probe(machine: Machine, head: Head, gripper: Gripper, xy: complex) -> float:
    z = max(_PROBE_Z, machine.travel.z[0])
    head.travel(xy, z)
    lift = gripper.cup_lift()
    head.lift()
    if lift < _LEAST_LIFT:
        raise InputError(
            f"the cup does not touch the table at x = {xy.real:.0f}, y = {xy.imag:.0f}, z = {z:g}; "
            "check z's zero"
        )
    return z + lift
