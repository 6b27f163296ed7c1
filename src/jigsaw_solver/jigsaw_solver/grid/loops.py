"""Closed 2×2 loops among candidate matches. Four wrong matches rarely close one."""

import numpy as np

from jigsaw_core.geometry import Indices
from jigsaw_solver.sides import equal_pairs, piece_of, side_after


def find_loops(seams: Indices) -> Indices:
    """Return each loop of four different pieces once, as (loops, 4) rows of the (n, 2) distinct `seams`."""
    # Crossing a seam and turning to the previous side walks round a corner; four such steps come home.
    start, crossed = np.concatenate([seams, seams[:, ::-1]]).T
    end = side_after(crossed, -1)
    first, second = equal_pairs(end, start)
    # Each loop is walked from its lowest side only, so the halves out and back can be told apart.
    low, middle, far = start[first], start[second], end[second]
    out, back = (low < middle) & (low < far), (far < low) & (far < middle)
    span = int(seams.max(initial=0)) + 4
    going, coming = equal_pairs(low[out] * span + far[out], far[back] * span + low[back])
    steps = np.column_stack(
        [first[out][going], second[out][going], first[back][coming], second[back][coming]]
    )
    pieces = np.sort(piece_of(start[steps]), axis=1)
    return steps[(np.diff(pieces, axis=1) > 0).all(axis=1)] % max(len(seams), 1)
