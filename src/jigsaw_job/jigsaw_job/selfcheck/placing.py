"""A trial of what a job does to every piece: pick it, turn it, place it, and see where it lies."""

import math

import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.geometry import Points, Pose, as_pairs, resample_closed
from jigsaw_core.pieces import Piece
from jigsaw_job.selfcheck.results import Failed
from jigsaw_job.station import Station
from jigsaw_motion.hand import Touch, await_vacuum

TURN = math.tau / 3  # no piece looks the same turned this far one way and the other
MAX_ERROR = 0.5  # mm; a job learns and corrects an error of this size
OUTLINE_POINTS = 2000
MEASURED_SHARE = 0.9  # of the outline; dust may spoil the rest


def check_placing(station: Station, piece: Piece, spot: complex) -> str:
    """An error in the cup's calibrated place shows only when a piece is turned, as does a reversed turn."""
    hand = station.hand
    # Skewed axes misplace a piece that is seen off centre. A job corrects that, so it must not count here.
    piece = _look_for_piece(station, piece.grip) or piece

    def carry(start: complex, end: complex, angle: float) -> None:
        if hand.pick(start) is Touch.NOTHING:
            raise Failed("the cup's sensors report no piece on it; check the vacuum's switch or gauge")
        hand.press(end, angle)
        hand.set_vacuum(False)
        await_vacuum(hand.holding, False, station.rig.clock, station.rig.machine.speeds.vent_dwell)

    def expected(angle: float) -> Points:
        return Pose(-piece.grip).then(Pose(spot, angle)).apply(piece.outline)

    carry(piece.grip, spot, TURN)
    found = _look_for_piece(station, spot)
    carry(spot, piece.grip, -TURN)
    if not found:
        raise Failed(
            "no piece lies where it was placed; check the pump, hose and output,"
            " and run `jigsaw calibrate machine` again"
        )
    seen = found.outline
    error = _distance(expected(TURN), seen)
    result = f"a piece turned by {math.degrees(TURN):.0f}° lands {error:.2f} mm off (limit {MAX_ERROR})"
    if error <= MAX_ERROR:
        return result
    right, wrong = (
        _distance(each - each.mean(), seen - seen.mean()) for each in map(expected, (TURN, -TURN))
    )
    if wrong < right:
        raise Failed("the cup turns the wrong way; reverse its motor, or the sign of turn_units_per_degree")
    raise Failed(f"{result}; check the cup's steps per turn, and run `jigsaw calibrate machine` again")


def _look_for_piece(station: Station, spot: complex) -> Piece | None:
    """Photograph a spot from straight above, and return the piece that is nearest to it."""
    finder = station.rig.new_finder()
    finder.add(station.photographer.look(spot).photo)
    return min(finder.finish().pieces, key=lambda each: abs(each.grip - spot), default=None)


def _distance(outline: Points, other: Points) -> float:
    distances, _ = KDTree(as_pairs(resample_closed(other, OUTLINE_POINTS))).query(as_pairs(outline))
    return float(np.quantile(distances, MEASURED_SHARE))
