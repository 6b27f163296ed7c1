"""From an outline and its corners to the sides, the border marks and the grip point."""

from typing import NamedTuple

import cv2
import numpy as np

from jigsaw_core.geometry import Indices, Points, bounds, resample
from jigsaw_core.pieces import SIDE_POINTS
from jigsaw_core.raster import fill
from jigsaw_vision.outlines.corners import split_at
from jigsaw_vision.outlines.curves import breadth, fit_line, intersect

# Lengths are fractions of the outline's breadth.
_DENT = 0.035  # this much of each side next to a corner is not trusted
_ARM = 0.085  # the stretch after the dent that gives the side's direction
_BLUR_PIXELS = 2.5  # a photo rounds every corner by about this much
_STRAIGHT_BOW = 0.025
_ROUNDED_END = 0.18  # a puzzle's own corners may be rounded this far along its border
_GRIP_RASTER = 96


class _Joint(NamedTuple):
    """A mended corner, and how many points it replaces of the side before and the side after."""

    point: complex
    dropped_before: int
    dropped_after: int


def trace_sides(outline: Points, indices: Indices) -> tuple[Points, tuple[bool, ...]]:
    """Return (4, SIDE_POINTS) sides that meet where unworn corners would be, and which are straight."""
    size = breadth(outline)
    dent = max(_DENT * size, _BLUR_PIXELS)
    stretches = split_at(outline, indices)
    straight = tuple(is_straight(stretch, size) for stretch in stretches)
    joints = [
        _mend_corner(stretches[index - 1][::-1], after, _ROUNDED_END * size, size / 2)
        if straight[index - 1] and straight[index]
        else _mend_corner(stretches[index - 1][::-1], after, dent, _ARM * size)
        for index, after in enumerate(stretches)
    ]
    sides = []
    for stretch, start, end in zip(stretches, joints, [*joints[1:], joints[0]], strict=True):
        kept = stretch[start.dropped_after : len(stretch) - end.dropped_before]
        sides.append(resample(np.concatenate([[start.point], kept, [end.point]]), SIDE_POINTS))
    return np.array(sides), straight


def find_grip(outline: Points) -> complex:
    """Return the point farthest from any edge."""
    low, high = bounds(outline)
    step = max((high - low).real, (high - low).imag) / _GRIP_RASTER
    origin = low - (1 + 1j) * step
    raster = np.zeros((_GRIP_RASTER + 3, _GRIP_RASTER + 3), np.uint8)
    fill(raster, (outline - origin) / step, 1)
    depth = cv2.distanceTransform(raster, cv2.DIST_L2, cv2.DIST_MASK_5)
    return origin + complex(*cv2.minMaxLoc(depth)[3]) * step


def is_straight(stretch: Points, size: float) -> bool:
    return bow(stretch, size) < _STRAIGHT_BOW


def bow(stretch: Points, size: float) -> float:
    """Return the median distance of a side's middle from a straight line, in breadths."""
    end = _points_within(stretch, stretch[0], _ROUNDED_END * size)
    middle = stretch[end:-end]
    centre, direction = fit_line(middle)
    offsets = ((middle - centre) / direction).imag
    return float(np.sort(np.abs(offsets))[len(offsets) // 2]) / size


def _mend_corner(before: Points, after: Points, dent: float, arm: float) -> _Joint:
    """Intersect the arms of two stretches that start at one tip. A dent shows as a tip far from there."""
    tip = complex(after[0])
    joint, reach = _Joint(tip, 1, 1), dent
    for _ in range(2):
        dropped = [_points_within(stretch, joint.point, reach) for stretch in (before, after)]
        count = _points_within(after, tip, arm) + 1
        meeting = intersect(fit_line(before[dropped[0] :][:count]), fit_line(after[dropped[1] :][:count]))
        if abs(meeting - tip) > 2 * dent:
            break
        joint, reach = _Joint(meeting, *dropped), dent + abs(meeting - tip) / 2
        if abs(meeting - tip) < max(dent / 2, _BLUR_PIXELS):
            break
    return joint


def _points_within(stretch: Points, centre: complex, reach: float) -> int:
    """Count a stretch's first points that lie near `centre`: at least one, and at most a third of them."""
    near = np.abs(stretch[: len(stretch) // 3 + 1] - centre) < reach
    near[-1] = False
    return int(near.argmin()) or 1
