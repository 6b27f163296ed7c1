"""Attaching whole patches of tiles to a core, by the scores of all the seams that each position makes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jigsaw_core.geometry import Indices, Points
from jigsaw_solver.grid.board import motions
from jigsaw_solver.grid.forest import DIRECTIONS
from jigsaw_solver.grid.indices import side_after
from jigsaw_solver.grid.mosaic import Mosaic, moved
from jigsaw_solver.tiles.frame import Frame
from jigsaw_solver.tiles.matches import Matches

_MIN_PATCH = 4
_MAX_PATCHES = 12
_POSITIONS_TRIED = 20
_MAX_PAIRS = 4_000_000
_WORST_SCORE = 3.0  # one seam counts against a position by at most this
_MIN_GAIN = 1.0
_MIN_KEPT = 0.9  # of a patch; a few wrong tiles at its fringe may collide or overhang the frame


def dock(matches: Matches, core: Mosaic, patches: Sequence[Mosaic], frame: Frame, tolerance: float) -> Mosaic:
    """Return the core with those patches, largest first, whose seams with it score below `tolerance`."""
    mosaic, rim = dict(core), None
    for patch in patches[:_MAX_PATCHES]:
        if len(patch) < _MIN_PATCH:
            break
        rim = rim or _open_sides(mosaic)
        for turns, shift in _positions(matches, rim, _open_sides(patch), tolerance):
            landed = {cell: top for cell, top in moved(patch, turns, shift).items() if cell not in mosaic}
            least = len(mosaic) + _MIN_KEPT * len(patch)
            if len(mosaic) + len(landed) >= least and len(joined := frame.trim(mosaic | landed)) >= least:
                mosaic, rim = joined, None
                break
    return mosaic


class Rim(NamedTuple):
    """A mosaic's open sides."""

    cells: Points
    directions: Indices
    sides: Indices


def _open_sides(mosaic: Mosaic) -> Rim:
    found = [
        (cell, direction, side_after(top, direction))
        for cell, top in mosaic.items()
        for direction, step in enumerate(DIRECTIONS)
        if cell + step not in mosaic
    ]
    return Rim(*map(np.array, zip(*found, strict=True)))


def _positions(matches: Matches, fixed: Rim, moving: Rim, tolerance: float) -> list[tuple[int, complex]]:
    """Return the best turns and shifts. Each pair of open sides votes for the one that makes them meet."""
    used = slice(None, None, len(fixed.sides) * len(moving.sides) // _MAX_PAIRS + 1)
    found = motions(
        fixed.cells[:, None], fixed.directions[:, None], moving.cells[used], moving.directions[used]
    )
    turns, shifts = found[0].ravel(), found[1].ravel()
    scores = matches.table(fixed.sides, moving.sides[used]).clip(max=_WORST_SCORE).ravel()
    xs, ys = ((part - part.min()).astype(np.intp) for part in (shifts.real, shifts.imag))
    position = (xs * (ys.max() + 1) + ys) * 4 + turns
    gains = np.bincount(position, tolerance - scores)
    good = np.flatnonzero(gains > _MIN_GAIN)
    example = np.empty(len(gains), np.intp)
    example[position] = np.arange(len(position))
    best = example[good[np.argsort(-gains[good])[:_POSITIONS_TRIED]]]
    return list(zip(turns[best].tolist(), shifts[best].tolist(), strict=True))
