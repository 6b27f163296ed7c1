"""Which four points of an outline are a piece's corners, and how much like a piece it is."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_vision.outlines.curves import breadth, peaks, perimeter, shifted, turning

# Lengths are fractions of the outline's breadth.
_SHORT_ARM = 0.06
_LONG_ARM = 0.12
_SHOULDER = 0.1
_TAB_DETOUR = 1.0  # how much longer than its chord a side with one tab may be
_MAX_CANDIDATES = 14
_LEAST_TURN = 0.35  # radians
_SHARP_TURN = 1.4

# The weights of the departures from an ideal piece, fitted to real and generated cuts with blur and skew.
_BLUNTNESS = 1.1
_ROUNDNESS = 1.5
_ASKEW_POINTING = 1.0
_SHOULDER_SLANT = 1.0
_DETOUR = 0.8
_SKEW = 0.9
_SMALLNESS = 0.2
_TAPER = 1.2

MAX_COST = 10.0
REGULAR_COST = 4.5
_MAX_ASPECT = 2.6
_MAX_WINDING = 3.4
_MAX_OVERHANG = 0.25  # of a side beyond its corners, in chords
_FLAT_DEPTH = 0.09


@dataclass(frozen=True, eq=False)
class Corners:
    indices: Indices  # (4,) rising, into the outline
    cost: float  # about 2 for a regular piece and 6 for an odd one
    flat: bool  # no side has a tab or a socket


def find_corners(outline: Points) -> Corners | None:
    """Return the best four corners of an evenly spaced outline, or None if it is no piece's."""
    size = breadth(outline)
    per_breadth = size * len(outline) / perimeter(outline)
    short, long, shoulder = (max(1, round(arm * per_breadth)) for arm in (_SHORT_ARM, _LONG_ARM, _SHOULDER))
    turn = turning(outline, short)
    at = _sharpest_points(turn, short)
    if len(at) < 4:
        return None
    side_costs = _side_costs(outline, at, shoulder, per_breadth, size)
    side_costs += _corner_costs(outline, at, turn[at], long)
    starts, ends = _quadruples(len(at))
    partial = side_costs[starts, ends].sum(axis=0)
    hopeful = np.flatnonzero(partial < MAX_COST)
    costs = partial[hopeful] + _frame_costs(outline[at[starts[:, hopeful]]], size)
    if costs.min(initial=MAX_COST) >= MAX_COST:
        return None
    indices = at[starts[:, hopeful[costs.argmin()]]]
    depth = _deepest_side(split_at(outline, indices), size / per_breadth)
    return None if depth is None else Corners(indices, float(costs.min()), depth < _FLAT_DEPTH * size)


def corner_candidates(outline: Points) -> Indices:
    """Return the sharpest convex points of an evenly spaced outline, however many it has."""
    arm = max(1, round(_SHORT_ARM * breadth(outline) * len(outline) / perimeter(outline)))
    return _sharpest_points(turning(outline, arm), arm)


def widest_quad(outline: Points) -> Indices:
    """Return four points that span about the largest quadrilateral, for a piece that has no four corners."""
    at = np.linspace(0, len(outline), 24, endpoint=False).astype(np.intp)
    choices = at[_quadruples(len(at))[0]]
    first, second, third, fourth = outline[choices]
    return choices[:, ((third - first).conj() * (fourth - second)).imag.argmax()]


def split_at(outline: Points, indices: Indices) -> list[Points]:
    """Return the four stretches of outline between corners, both ends included."""
    twice = np.concatenate([outline, outline])
    return [twice[start : end + 1] for start, end in pairwise([*indices, indices[0] + len(outline)])]


def _sharpest_points(turn: Floats, reach: int) -> Indices:
    at = peaks(turn, reach, _LEAST_TURN)
    return np.sort(at[np.argsort(-turn[at])[:_MAX_CANDIDATES]])


def _corner_costs(outline: Points, at: Indices, turn: Floats, arm: int) -> Floats:
    """A corner is sharp, has stopped turning farther out, and points away from the piece's middle."""
    points = outline[at]
    behind, ahead = points - outline[at - arm], outline[(at + arm) % len(outline)] - points
    return (
        _BLUNTNESS * np.maximum(_SHARP_TURN - turn, 0) ** 2
        + _ROUNDNESS * np.maximum(np.angle(ahead * behind.conj()) - turn, 0)
        + _ASKEW_POINTING * np.abs(np.angle((behind - ahead) * (points - outline.mean()).conj()))
    )


def _side_costs(outline: Points, at: Indices, shoulder: int, per_breadth: float, size: float) -> Floats:
    """Cost each stretch from one candidate to another: a side leaves and arrives along its chord."""
    points = outline[at]
    chords = (points - points[:, None]).conj()
    leaving = outline[(at + shoulder) % len(outline)] - points
    arriving = points - outline[at - shoulder]
    slants = np.abs(np.angle(leaving[:, None] * chords)) + np.abs(np.angle(arriving * chords))
    detours = (at - at[:, None]) % len(outline) / per_breadth - np.abs(chords) / size
    return _SHOULDER_SLANT * slants + _DETOUR * np.maximum(detours - _TAB_DETOUR, 0)


def _frame_costs(quads: Points, size: float) -> Floats:
    """Cost (4, n) corners by how far they are from a rectangle of the outline's area."""
    edges = quads[[1, 2, 3, 0]] - quads
    skews = np.angle(edges[[1, 2, 3, 0]] * edges.conj() * -1j)
    lengths = np.log(np.abs(edges) + 1e-9)
    areas = ((quads[2] - quads[0]).conj() * (quads[3] - quads[1])).imag / 2
    return (
        _SKEW * (skews**2).sum(axis=0)
        + _TAPER * ((lengths[:2] - lengths[2:]) ** 2).sum(axis=0)
        + _SMALLNESS * np.log(np.clip(areas / size**2, 1e-3, 1)) ** 2
    )


@cache
def _quadruples(count: int) -> tuple[Indices, Indices]:
    starts = np.array(list(combinations(range(count), 4)))
    return starts.T.copy(), shifted(starts, 1).T.copy()


def _deepest_side(sides: list[Points], spacing: float) -> float | None:
    """Return how far any side strays from its chord, or None if they are not a piece's sides."""
    chords = [abs(side[-1] - side[0]) for side in sides]
    if max(chords) > _MAX_ASPECT * min(chords):
        return None
    deepest = 0.0
    for side, chord in zip(sides, chords, strict=True):
        level = (side - side[0]) / (side[-1] - side[0])
        if len(side) * spacing > _MAX_WINDING * chord or np.abs(level.real - 0.5).max() > 0.5 + _MAX_OVERHANG:
            return None
        deepest = max(deepest, np.abs(level.imag).max() * chord)
    return deepest
