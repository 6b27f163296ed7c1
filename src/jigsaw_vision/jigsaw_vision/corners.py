"""Which four points of an outline are a piece's corners, and how much like a piece it is."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Floats, Points
from jigsaw_vision.curves import breadth, perimeter, shifted, turning

# Lengths are fractions of the outline's breadth.
_SHORT_ARM = 0.07
_LONG_ARM = 0.16
_SHOULDER = 0.2
_MAX_CANDIDATES = 14
_LEAST_TURN = np.radians(22)

# Each cost is a squared departure from the ideal piece, in units of what real pieces often show.
_SHARP_TURN, _BLUNTNESS = np.radians(80), np.radians(30)
_ROUNDNESS = np.radians(45)
_SHOULDER_SLANT = np.radians(30)
_SKEW = np.radians(20)
_AREA_LOG_RATIO = 0.25
_USUAL_WINDING, _EXTRA_WINDING = 2.2, 0.4  # a side's length over its chord's

_MAX_COST = 22.0
_MAX_ASPECT = 2.6
_MAX_WINDING = 3.4
_MAX_OVERHANG = 0.25  # of a side beyond its corners, in chords
_FLAT_DEPTH = 0.06


@dataclass(frozen=True, eq=False)
class Corners:
    indices: NDArray[np.intp]  # (4,) rising, into the outline
    cost: float  # 0 for a square with tabs


def find_corners(outline: Points) -> Corners | None:
    """Return the best four corners of an evenly spaced outline, or None if it is no piece's."""
    size = breadth(outline)
    per_breadth = size * len(outline) / perimeter(outline)
    short, long, shoulder = (max(1, round(arm * per_breadth)) for arm in (_SHORT_ARM, _LONG_ARM, _SHOULDER))
    turn = turning(outline, short)
    at = _sharpest_points(turn, short)
    if len(at) < 4:
        return None
    corner_costs = (np.maximum(_SHARP_TURN - turn[at], 0) / _BLUNTNESS) ** 2
    corner_costs += ((turning(outline, long)[at] - turn[at]) / _ROUNDNESS) ** 2
    side_costs = _side_costs(outline, at, shoulder, size / per_breadth) + corner_costs
    starts, ends = _quadruples(len(at))
    costs = side_costs[starts, ends].sum(axis=0) + _frame_costs(outline[at][starts], size)
    best = costs.argmin()
    corners = Corners(at[starts[:, best]], float(costs[best]))
    return corners if corners.cost < _MAX_COST and _has_piece_sides(outline, corners, size) else None


def split_at(outline: Points, indices: NDArray[np.intp]) -> list[Points]:
    """Return the four stretches of outline between corners, both ends included."""
    twice = np.concatenate([outline, outline])
    return [twice[start : end + 1] for start, end in pairwise([*indices, indices[0] + len(outline)])]


def _sharpest_points(turn: Floats, reach: int) -> NDArray[np.intp]:
    wrapped = np.concatenate([turn[-reach:], turn, turn[:reach]])
    highest = cv2.dilate(wrapped[None], np.ones((1, 2 * reach + 1), np.uint8))[0, reach:-reach]
    peaks = np.flatnonzero((turn >= highest) & (turn > _LEAST_TURN))
    return np.sort(peaks[np.argsort(-turn[peaks])[:_MAX_CANDIDATES]])


def _side_costs(outline: Points, at: NDArray[np.intp], shoulder: int, spacing: float) -> Floats:
    """Cost each stretch from one candidate to another: a side leaves and arrives along its chord."""
    points = outline[at]
    chords = points - points[:, None]
    leaving = outline[(at + shoulder) % len(outline)] - points
    arriving = points - outline[at - shoulder]
    slants = np.angle(leaving[:, None] * chords.conj()) ** 2 + np.angle(arriving * chords.conj()) ** 2
    winding = (at - at[:, None]) % len(outline) * spacing / np.maximum(np.abs(chords), 1e-9)
    return slants / _SHOULDER_SLANT**2 + (np.maximum(winding - _USUAL_WINDING, 0) / _EXTRA_WINDING) ** 2


def _frame_costs(quads: Points, size: float) -> Floats:
    """Cost (4, n) corners by how far they are from a rectangle of the outline's area."""
    edges = quads[[1, 2, 3, 0]] - quads
    skews = np.angle(edges[[1, 2, 3, 0]] * edges.conj() * -1j)
    areas = ((quads[2] - quads[0]).conj() * (quads[3] - quads[1])).imag / 2
    area_misfit = np.log(np.maximum(areas / size**2, 1e-3)) / _AREA_LOG_RATIO
    return (skews**2).sum(axis=0) / _SKEW**2 + area_misfit**2


@cache
def _quadruples(count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    starts = np.array(list(combinations(range(count), 4)))
    return starts.T.copy(), shifted(starts, 1).T.copy()


def _has_piece_sides(outline: Points, corners: Corners, size: float) -> bool:
    sides = split_at(outline, corners.indices)
    chords = [abs(side[-1] - side[0]) for side in sides]
    if max(chords) > _MAX_ASPECT * min(chords):
        return False
    spacing = perimeter(outline) / len(outline)
    deepest = 0.0
    for side, chord in zip(sides, chords, strict=True):
        level = (side - side[0]) / (side[-1] - side[0])
        if len(side) * spacing > _MAX_WINDING * chord or np.abs(level.real - 0.5).max() > 0.5 + _MAX_OVERHANG:
            return False
        deepest = max(deepest, np.abs(level.imag).max() * chord)
    return deepest > _FLAT_DEPTH * size
