"""What a move that passes too low runs into."""

import numpy as np

from jigsaw_core.geometry import Floats, Points, Pose
from jigsaw_core.machine import Speeds
from jigsaw_sim.mock.cup import CUP_RADIUS, Cup
from jigsaw_sim.mock.surface import Surface, overlap
from jigsaw_sim.puzzles.puzzle import NO_PIECE

_SAMPLES_A_MM = 1
_LEAST_SAMPLES = 16


def path(speeds: Speeds, across: complex, rise: float) -> tuple[Points, Floats]:
    """Sample a move's offsets from its start. Each axis has its own trapezoid, so the path bends."""
    count = _LEAST_SAMPLES + int(abs(across) * _SAMPLES_A_MM)
    times = np.linspace(0, speeds.move_seconds(across), count)

    def covered(distance: float, seconds: float, speed: float, acceleration: float) -> Floats:
        if not distance:
            return np.zeros(count)
        ticks = np.linspace(0, seconds, count)
        velocity = np.minimum(speed, acceleration * np.minimum(ticks, seconds - ticks)).cumsum()
        return np.interp(times, ticks, velocity * distance / velocity[-1])

    x, y = (
        covered(each, speeds.move_seconds(each), speeds.xy_speed, speeds.xy_acceleration)
        for each in (across.real, across.imag)
    )
    return x + 1j * y, covered(rise, speeds.move_seconds(0, rise), speeds.z_speed, speeds.z_acceleration)


def first_struck(surface: Surface, cup: Cup, held: int, offsets: Points, heights: Floats) -> int:
    """Return the first piece that the cup or its piece hits along a path from where it is, or NO_PIECE."""
    start, hang = cup.pose, 0.0 if held == NO_PIECE else cup.thickness
    if held != NO_PIECE:
        pose = cup.grip.then(start) if cup.carrying else surface.pose(held)
        outline = pose.apply(surface.shape(held))
    else:
        outline = Pose(cup.centre).apply(CUP_RADIUS * np.exp(1j * np.linspace(0, 2 * np.pi, 12)))
    reach = np.abs(outline - start.shift).max()
    low = heights < cup.clear_height
    for offset, z in zip(offsets[low], heights[low], strict=True):
        for piece in surface.near(start.shift + offset, reach):
            if (
                piece != held
                and z - hang < cup.top_of(piece)
                and overlap(outline + offset, surface.outline(piece))
            ):
                return int(piece)
    return NO_PIECE
