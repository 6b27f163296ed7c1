"""The hard rules for shaped pieces: flat sides lie on the border, and a tab meets a hole."""

import numpy as np

from jigsaw_core.geometry import Flags, Floats
from jigsaw_solver.matching.cues import Cues

BROKEN_RULE = 1000.0  # outweighs all seams' costs, so a rule gives way only where no grid keeps it

_CLEAR_BULGE = 0.05  # in piece sizes: a side that stands out less may be a tab or a hole
_NEARLY_FLAT = 0.04  # in piece sizes, the mean distance from its chord of a side that may be flat but bitten
_BITTEN_BORDER = 3.0  # nats


def tab_meets_hole(cues: Cues) -> Flags:
    """Say for every pair of sides whether they may meet."""
    heights = _heights(cues)
    bulges = heights.max(axis=1) + heights.min(axis=1)
    kind = np.sign(bulges) * (np.abs(bulges) > _CLEAR_BULGE)
    return (kind[:, None] * kind <= 0) & ~cues.straight[:, None] & ~cues.straight


def border_costs(cues: Cues) -> Floats:
    """Return what each side costs on the puzzle's border."""
    nearly_flat = np.abs(_heights(cues)).mean(axis=1) < _NEARLY_FLAT
    return np.where(nearly_flat, _BITTEN_BORDER, BROKEN_RULE) * ~cues.straight


def _heights(cues: Cues) -> Floats:
    across = cues.curves.points.imag
    return across - across[:, [0, -1]].mean(axis=1, keepdims=True)
