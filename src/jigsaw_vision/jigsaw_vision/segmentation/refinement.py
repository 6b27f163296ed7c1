"""Moving a rough outline onto the edge of the top face, to a fraction of a photo's pixel."""

import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_vision.model.inputs import BAND_STEP, BAND_WIDTH, band_points, unrolled_band
from jigsaw_vision.model.networks import predict_edge
from jigsaw_vision.outlines.curves import OUTLINE_POINTS, perimeter, respace, shifted, smooth, tidy
from jigsaw_vision.pyramid import Pyramid, level_for, to_level, to_photo

_GUIDE_SMOOTHING = 2.5  # points, so that neighbouring normals seldom cross
_NEAR = 2.5  # samples of the band
_ACROSS = np.arange(BAND_WIDTH, dtype=np.float32)


def refine(pyramid: Pyramid, rough: Points, side: float) -> tuple[Points, Floats]:
    """Return the posterior mean of the edge, and along it the probability that the true edge is near."""
    count = OUTLINE_POINTS * max(1, round(perimeter(rough) / (2 * BAND_STEP * side * OUTLINE_POINTS)))
    level = max(0, level_for(side * BAND_STEP, 0.7))
    guide = to_level(smooth(respace(rough, count), _GUIDE_SMOOTHING), level)
    points = band_points(guide, side / 2**level)
    posterior = predict_edge(unrolled_band(pyramid[level], points))
    places = _ACROSS @ posterior
    clarity = (posterior * (np.abs(_ACROSS[:, None] - places) < _NEAR)).sum(axis=0)
    places = np.repeat(places, 2)
    places = (shifted(places, -1) + 2 * places + shifted(places, 1)) / 4
    outline = points[0] + (points[-1] - points[0]) * places / (BAND_WIDTH - 1)
    return respace(tidy(to_photo(outline.astype(complex), level)), count), clarity
