"""Moving a rough outline onto the edge of the top face, to a fraction of a photo's pixel."""

import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_vision.model.inputs import (
    BAND_LENGTH,
    BAND_STEP,
    BAND_WIDTH,
    band_points,
    samples_along,
    unrolled_band,
)
from jigsaw_vision.model.networks import predict_edge
from jigsaw_vision.outlines.curves import OUTLINE_POINTS, respace, shifted, smooth, tidy
from jigsaw_vision.pyramid import Pyramid, level_for, to_level, to_photo

_GUIDE_SMOOTHING = 1.7  # points, so that neighbouring normals seldom cross
_NEAR = 2.5  # samples of the band
_ACROSS = np.arange(BAND_WIDTH, dtype=np.float32)


def refine(pyramid: Pyramid, rough: Points, side: float) -> tuple[Points, Floats]:
    """Return the posterior mean of the edge, and along it the probability that the true edge is near."""
    lengths = max(1, round(samples_along(rough, side) / BAND_LENGTH))
    level = max(0, level_for(side * BAND_STEP, 0.7))
    guide = to_level(smooth(respace(rough, lengths * BAND_LENGTH), _GUIDE_SMOOTHING), level)
    points = band_points(guide, side / 2**level)
    posterior = predict_edge(unrolled_band(pyramid[level], points))
    places = _ACROSS @ posterior
    clarity = (posterior * (np.abs(_ACROSS[:, None] - places) < _NEAR)).sum(axis=0)
    places = np.repeat(places, 2)
    places = (shifted(places, -1) + 2 * places + shifted(places, 1)) / 4
    outline = points[0] + (points[-1] - points[0]) * places / (BAND_WIDTH - 1)
    return respace(tidy(to_photo(outline.astype(complex), level)), lengths * OUTLINE_POINTS), clarity
