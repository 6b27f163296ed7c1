"""Shapes that pass for a piece by themselves, but that the rest of the puzzle shows to be none."""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Flags, Floats
from jigsaw_vision.merging.views import View
from jigsaw_vision.outlines.corners import MAX_COST, REGULAR_COST
from jigsaw_vision.segmentation.thresholds import LARGEST_PIECE

_ORDINARY = (0.78, 1.25)  # breadths
_ODDNESS = 25.0  # added to a piece's corner cost for each factor of e beyond those
_EXTREMES = (0.4, 2.5)
_DOUBLED = 0.45  # log ratio of length to width, beyond the usual
_DOUBTFUL_SPLIT = 2.0  # corner cost beyond the usual
GRID_SHARE = 0.8  # of the pieces have four corners, in a puzzle that is cut to a grid
_MANY = 12
_OUTSIZED, _LEAST_SPREAD = 6.0, 0.025  # median absolute deviations of log breadth, and the least of one
_LEAST_PLAIN = 5  # shapes with no tabs, for a puzzle to be cut into them


def is_free_form(views: Sequence[View]) -> bool:
    """Say whether so many pieces lack four corners that those of the others are chance."""
    return len(views) >= _MANY and sum(bool(view.shape.corners) for view in views) < GRID_SHARE * len(views)


def are_sound(views: Sequence[View], sizes: Floats, for_robot: bool) -> Flags:
    """Mark the views to believe, given their breadths relative to the usual one.

    An unusually large piece is still one piece, but two together are also irregular or long.
    """
    if not views:
        return np.zeros(0, bool)
    cornered, touching, tabbed = np.array(
        [(bool(view.shape.corners), view.shape.touching, view.shape.has_tabs) for view in views]
    ).T
    costs = np.array([view.shape.corners.cost if view.shape.corners else MAX_COST for view in views])
    sound = (_EXTREMES[0] < sizes) & (sizes < _EXTREMES[1])
    if (cornered & ~tabbed).sum() < max(_LEAST_PLAIN, GRID_SHARE * len(views)):
        sound &= tabbed | (cornered.mean() < GRID_SHARE and tabbed.sum() >= _MANY)
    if cornered.mean() >= GRID_SHARE:
        oddness = _ODDNESS * np.log(np.maximum(_ORDINARY[0] / sizes, sizes / _ORDINARY[1]).clip(1))
        sound &= (costs <= np.maximum(REGULAR_COST, MAX_COST - oddness)) & (cornered | ~touching)
        # A piece alone in its photo may have been photographed from any distance.
        alone = np.array([view.survey.position is None and len(view.survey.pieces) == 1 for view in views])
        quads = np.array([view.shape.outline[view.shape.quarters] for view in views])
        sides = np.abs(quads - np.roll(quads, 1, axis=1))
        elongations = np.abs(np.log((sides[:, 0] + sides[:, 2]) / (sides[:, 1] + sides[:, 3])))
        sound &= (sizes < _ORDINARY[1]) | (elongations < np.median(elongations) + _DOUBLED)
        if len(views) >= _MANY:
            spread = max(np.median(np.abs(np.log(sizes))), _LEAST_SPREAD)
            overlapped = (np.log(sizes) > _OUTSIZED * spread) & (sizes**2 < 2)
            sound &= alone | ~overlapped | (costs < np.median(costs) - _DOUBTFUL_SPLIT / 2)
        else:  # too few to show how much their sizes vary
            sound &= alone | (sizes**2 < LARGEST_PIECE) | (costs < REGULAR_COST)
    if for_robot:  # it can pull pieces apart and look again, so a doubtful outline is not worth keeping
        sound &= cornered | np.array([view.shape.is_well_formed for view in views])
        sound &= ~touching | (costs < np.median(costs) + _DOUBTFUL_SPLIT)
    return sound
