"""Which pieces a photo alone may confirm as seated."""

from collections.abc import Sequence

import numpy as np

from jigsaw_vision.table.gaps import SNUG, Gaps

MEDIAN_MISFIT = 1.83  # standard deviations of one term; the median of χ for the four that are fitted
MARGIN = 3.0  # standard deviations


def snug_pieces(gaps: Gaps, shown: Sequence[int]) -> set[int]:
    """Return those of the pieces whose seams are even, by a margin that the others show to be enough.

    A fit's own standard error misses what is wrong along a whole seam, such as a bevel or a bad outline, and
    that can cancel a true offset. Most pieces are seated, so their median misfit measures the whole error.
    """
    measured = [change for change, error in map(gaps.misfit, shown) if np.isfinite(error)]
    margin = MARGIN * float(np.median(measured)) / MEDIAN_MISFIT if measured else np.inf
    return {piece for piece in shown if gaps.is_snug(piece) and gaps.misfit(piece)[0] + margin < SNUG}
