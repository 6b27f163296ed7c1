"""Lines of samples that cross outlines at right angles, which turn an edge into a path through an array."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_core.raster import sample
from jigsaw_vision.outlines.curves import inward_normals, respace, smooth
from jigsaw_vision.pyramid import Pyramid, level_for, to_level

_FINE_BREADTH = 150  # pixels; more detail than this only slows the work
_STEP = 1 / 250  # of a piece's breadth, between samples
_LEAST_STEP = 0.22  # pixels
_JITTER = 0.8  # points over which the depths found are smoothed
_LEAD_IN = 24  # points by which a path overlaps itself, to close
_LANES = 24


@dataclass(frozen=True, eq=False)
class Strips:
    outlines: Points  # (pieces, points)
    normals: Points
    level: int
    step: float  # photo pixels
    outside: int  # samples before the outline
    inside: int

    @classmethod
    def across(cls, outlines: Points, size: float, outside: int, inside: int) -> "Strips":
        level = max(0, level_for(size, _FINE_BREADTH))
        step = max(_STEP * size, _LEAST_STEP)
        return cls(outlines, inward_normals(outlines), level, step, outside, inside)

    @property
    def per_pixel(self) -> float:
        """Samples in a pixel of the level that is read."""
        return 2**self.level / self.step

    def read(self, pyramid: Pyramid) -> Floats:
        """Return (strips, samples) pixels, with a last axis of channels if the photo has them."""
        depths = np.arange(-self.outside, self.inside + 1, dtype=np.float32) / self.per_pixel
        starts = to_level(self.outlines, self.level).astype(np.complex64)
        points = starts[..., None] + self.normals.astype(np.complex64)[..., None] * depths
        image = pyramid[self.level]
        pixels = sample(image, points.reshape(len(points), -1))
        return pixels.reshape(-1, len(depths), *image.shape[2:]).astype(np.float32)

    def points_at(self, samples: Floats) -> Points:
        """Return the outlines through a fractional sample of each strip."""
        depths = smooth(samples.reshape(self.outlines.shape), _JITTER) - self.outside
        return self.outlines + self.normals * depths * self.step

    def moved_to(self, samples: Floats) -> Points:
        return np.array([respace(outline) for outline in self.points_at(samples)])


def best_paths(gains: Floats, pieces: int, stiffness: float) -> Indices:
    """Return the sample of each strip that lies on its outline's best closed path.

    A move of one sample between neighbouring points costs `stiffness`, and of two, four times that.
    """
    points, samples = len(gains) // pieces, gains.shape[1]
    # Each step costs about the same for one lane as for dozens, so a few outlines are each cut into several.
    parts = math.gcd(points, 2 ** int(math.log2(max(1, _LANES // pieces))))
    lanes, length = pieces * parts, points // parts
    order = (np.arange(-_LEAD_IN, length + _LEAD_IN)[:, None] + np.arange(0, points, length)) % points
    by_point = gains.reshape(pieces, points, samples).transpose(1, 2, 0)
    totals = np.full((len(order), samples + 4, lanes), -np.inf, np.float32)
    totals[:, 2:-2] = by_point[order].transpose(0, 2, 3, 1).reshape(len(order), samples, lanes)
    swerves = (stiffness * np.arange(-2, 3)[:, None] ** 2).astype(np.float32)
    for before, now in pairwise(totals):
        near = np.maximum(before[1:-3], before[3:-1]) - stiffness
        far = np.maximum(before[:-4], before[4:]) - 4 * stiffness
        now[2:-2] += np.maximum(np.maximum(near, far), before[2:-2])
    path = np.empty((len(order), lanes), np.intp)
    path[-1] = totals[-1].argmax(axis=0) - 2
    window = np.arange(5)[:, None] * lanes + np.arange(lanes)
    for index in range(len(order) - 2, -1, -1):
        choices = totals[index].take(window + path[index + 1] * lanes) - swerves
        path[index] = path[index + 1] + choices.argmax(axis=0) - 2
    return path[_LEAD_IN:-_LEAD_IN].T.ravel()


def on_path(values: Floats, path: Indices) -> Floats:
    return values[np.arange(len(path)), path.clip(0, values.shape[1] - 1)]


def peaks_near(slopes: Floats, path: Indices) -> Floats:
    """Return the top of the parabola through the slopes around the path."""
    before, at, after = (on_path(slopes, path + offset) for offset in (-1, 0, 1))
    bend = np.maximum(2 * (2 * at - before - after), 0.05 * at + 1e-6)
    return np.clip((after - before) / bend, -1.5, 1.5) + path
