"""Things with four corners that the rest of the puzzle shows to be no single piece."""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_vision.merging.views import View
from jigsaw_vision.outlines.corners import MAX_COST

_ORDINARY = (0.78, 1.25)  # breadths
_ODDNESS = 25.0  # added to a piece's corner cost for each factor of e beyond those
_EXTREMES = (0.4, 2.5)
_REGULAR_COST = 4.5  # corners this good make a piece at any size within those
_DOUBLED = 0.45  # log ratio of length to width, beyond the usual
_DOUBTFUL_SPLIT = 2.0  # corner cost beyond the usual


def sound_pieces(views: Sequence[View], sizes: Floats, for_robot: bool) -> Indices:
    """Return the indices of the views to believe, given their breadths relative to the usual one.

    An unusually large piece is still one piece, but two together are also irregular or long.
    """
    if not views:
        return np.empty(0, np.intp)
    costs = np.array([view.corners.cost for view in views])
    quads = np.array([view.shape.outline[view.corners.indices] for view in views])
    sides = np.abs(quads - np.roll(quads, 1, axis=1))
    elongations = np.abs(np.log((sides[:, 0] + sides[:, 2]) / (sides[:, 1] + sides[:, 3])))
    doubled = (sizes > _ORDINARY[1]) & (elongations > np.median(elongations) + _DOUBLED)
    oddness = _ODDNESS * np.log(np.maximum(_ORDINARY[0] / sizes, sizes / _ORDINARY[1]).clip(1))
    regular = costs < np.maximum(_REGULAR_COST, MAX_COST - oddness)
    if for_robot:  # it can pull pieces apart and look again, so a doubtful split is not worth keeping
        regular &= [not view.shape.touching for view in views] | (costs < np.median(costs) + _DOUBTFUL_SPLIT)
    return np.flatnonzero((_EXTREMES[0] < sizes) & (sizes < _EXTREMES[1]) & regular & ~doubled)
