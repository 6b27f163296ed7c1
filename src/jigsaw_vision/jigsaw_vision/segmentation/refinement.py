"""Moving a rough outline onto the edge of the top face, to a fraction of a photo's pixel."""

from collections.abc import Iterator, Sequence

import cv2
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
_TEMPERING, _LEAST_POWER = 4, 0.45  # the posterior's power is its mean clarity to the first, or the second
_BATCH = 32  # outlines go through each step together, which keeps the weights in the processor's cache

Edge = tuple[Points, Floats]  # the posterior mean, and along it the probability that the true edge is near


def refine(pyramid: Pyramid, rough: Points, side: float) -> Edge:
    return next(refine_all(pyramid, [(rough, side)]))


def refine_all(pyramid: Pyramid, roughs: Sequence[tuple[Points, float]]) -> Iterator[Edge]:
    """Refine outlines, each given with its piece's side."""
    for start in range(0, len(roughs), _BATCH):
        bands = [_band(pyramid, *each) for each in roughs[start : start + _BATCH]]
        posteriors = [predict_edge(levels) for _, levels in bands]
        yield from [_mean_edge(ends, each) for (ends, _), each in zip(bands, posteriors, strict=True)]


def _band(pyramid: Pyramid, rough: Points, side: float) -> tuple[Points, Floats]:
    """Return a band's inner and outer rim in the photo, and the network's input."""
    lengths = max(1, round(samples_along(rough, side) / BAND_LENGTH))
    level = max(0, level_for(side * BAND_STEP, 0.7))
    guide = to_level(smooth(respace(rough, lengths * BAND_LENGTH), _GUIDE_SMOOTHING), level)
    points = band_points(guide, side / 2**level)
    return to_photo(points[[0, -1]].astype(complex), level), unrolled_band(pyramid[level], points)


def _mean_edge(rims: Points, posterior: Floats) -> Edge:
    clarity = (posterior * (np.abs(_ACROSS[:, None] - _ACROSS @ posterior) < _NEAR)).sum(axis=0)
    # Where a wall or a bevel offers a second edge, the network jumps between the two unless tempered.
    tempered = cv2.pow(posterior, max(float(clarity.mean()) ** _TEMPERING, _LEAST_POWER))
    places = np.repeat(_ACROSS @ tempered / tempered.sum(axis=0), 2)
    places = (shifted(places, -1) + 2 * places + shifted(places, 1)) / 4
    outline = rims[0] + (rims[1] - rims[0]) * places / (BAND_WIDTH - 1)
    return respace(tidy(outline), len(outline) // BAND_LENGTH * OUTLINE_POINTS), clarity
