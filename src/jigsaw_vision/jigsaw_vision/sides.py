"""From an outline and its corners to the sides, the border marks and the grip point."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Points, resample
from jigsaw_core.pieces import SIDE_POINTS, Piece
from jigsaw_vision.corners import split_at
from jigsaw_vision.curves import bounds, breadth, fill, fit_line, intersect

# Lengths are fractions of the outline's breadth.
_DENT = 0.035  # this much of each side next to a corner is not trusted
_ARM = 0.085  # the stretch after the dent that gives the side's direction
_BLUR_PIXELS = 2.5  # a photo rounds every corner by about this much
_STRAIGHT_RMS = 0.025
_SURELY_STRAIGHT = 0.008
_BORDER_SPREAD = 8.0  # times the upper quartile of the border sides' RMS
_ROUNDED_END = 0.18  # a puzzle's own corners may be rounded this far along its border
_GRIP_RASTER = 96


def trace_sides(outline: Points, indices: NDArray[np.intp]) -> tuple[Points, tuple[bool, ...]]:
    """Return (4, SIDE_POINTS) sides that meet where unworn corners would be, and which are straight."""
    size = breadth(outline)
    dent = max(_DENT * size, _BLUR_PIXELS)
    stretches = split_at(outline, indices)
    straight = tuple(_bow(stretch, size) < _STRAIGHT_RMS for stretch in stretches)
    corners, trims = [], []
    for index, after in enumerate(stretches):
        trim, arm = dent, _ARM * size
        if straight[index - 1] and straight[index]:
            trim, arm = _ROUNDED_END * size, size / 2
        corners.append(_meeting_point(stretches[index - 1][::-1], after, trim, arm))
        trims.append(trim)
    sides = []
    for index, stretch in enumerate(stretches):
        following = (index + 1) % 4
        kept = _trimmed(stretch, trims[index], trims[following])
        sides.append(resample(np.concatenate([[corners[index]], kept, [corners[following]]]), SIDE_POINTS))
    return np.array(sides), straight


def with_true_borders(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Unmark the gentle curves that pass for straight until the puzzle's real border shows how true it is."""
    bows = {
        (piece, side): _bow(piece.sides[side], piece.size)
        for piece in pieces
        for side in range(4)
        if piece.straight[side]
    }
    limit = max(_SURELY_STRAIGHT, _BORDER_SPREAD * np.percentile(list(bows.values()), 75)) if bows else 0
    return tuple(
        replace(piece, straight=tuple(bool(bows.get((piece, side), np.inf) < limit) for side in range(4)))
        for piece in pieces
    )


def find_grip(outline: Points) -> complex:
    """Return the point farthest from any edge."""
    low, high = bounds(outline)
    step = max((high - low).real, (high - low).imag) / _GRIP_RASTER
    origin = low - (1 + 1j) * step
    raster = np.zeros((_GRIP_RASTER + 3, _GRIP_RASTER + 3), np.uint8)
    fill(raster, (outline - origin) / step, 1)
    depth = cv2.distanceTransform(raster, cv2.DIST_L2, cv2.DIST_MASK_5)
    return origin + complex(*cv2.minMaxLoc(depth)[3]) * step


def _bow(stretch: Points, size: float) -> float:
    """Return the RMS distance of a side's middle from a straight line, in breadths."""
    middle = _trimmed(stretch, _ROUNDED_END * size, _ROUNDED_END * size)
    centre, direction = fit_line(middle)
    offsets = ((middle - centre) / direction).imag
    return float(offsets @ offsets / len(offsets)) ** 0.5 / size


def _trimmed(stretch: Points, start: float, end: float) -> Points:
    most = len(stretch) // 3
    return stretch[min(_steps(stretch, start), most) : len(stretch) - min(_steps(stretch, end), most)]


def _steps(stretch: Points, length: float) -> int:
    middle = len(stretch) // 2
    return max(1, round(length / abs(stretch[middle] - stretch[middle - 1])))


def _meeting_point(first: Points, second: Points, trim: float, arm: float) -> complex:
    """Intersect the arms of two stretches that start at one corner; keep the tip if they hardly meet."""
    start = min(_steps(first, trim), len(first) // 3, len(second) // 3)
    arms = slice(start, start + _steps(first, arm) + 1)
    meeting = intersect(fit_line(first[arms]), fit_line(second[arms]))
    return meeting if abs(meeting - first[0]) < 2 * trim else first[0]
