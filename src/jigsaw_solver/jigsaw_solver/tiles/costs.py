"""How badly one side continues another.

Each side extrapolates the row of pixels beyond it, and learns how far to trust each of those pixels from how
well the same rule predicts its own outer rows. A seam's cost is the negative log-likelihood, a pixel and
channel, of each side under the other's prediction. The squared misfit is linear in the other side's pixels
and their products, so that a whole table of costs is a matrix product.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.tiles.edges import Edges

FORBIDDEN = 1000.0  # the cost of sides that cannot meet

_GRADIENT_KEPT = 0.5  # how much of the last step in colour carries on across the seam
_SLANT_KEPT = 0.7  # likewise, of the sideways drift of lines that meet the seam at a slant
_MAX_SLANT = 1.5  # pixels sideways a pixel outwards
_FLAT_CONTRAST = 4.0  # squared grey levels a pixel, below which no slant can be told
_SHARED_ERROR = 0.25  # the part of a pixel's error that its two neighbours along the side explain
_ROW_WEIGHTS = (0.55, 0.28, 0.17)  # of the outer rows' errors; each needs two more rows behind it
_WINDOW = 1.5  # σ, in pixels, of the stretch of side that counts as local
_LOCAL_SHARE = 0.7  # of the expected error; the rest is the whole side's
_NOISE_VARIANCE = 0.2  # grey levels², from rounding
_MIN_MISFIT = 0.05  # keeps an exact match's likelihood finite
_MID_GREY = 128.0  # subtracted to keep the products within float32's precision
_CHUNK_PIXELS = 30_000  # sides are modelled this many pixels at a time, to stay in the cache
_CHANNEL, _OTHER_CHANNEL = np.triu_indices(3)


@dataclass(frozen=True)
class SeamCosts:
    edges: Edges
    expected: Floats  # (sides, features); its product with another side's `shown` is the scaled misfit
    shown: Floats
    spread: Floats  # (sides,) the log of the expected squared error

    def table(self, first: Indices, second: Indices) -> Floats:
        """Return the cost of every side of `first` against every side of `second`."""
        outward = self.expected[first] @ self.shown[second].T
        inward = self.shown[first] @ self.expected[second].T
        return self._combine(outward, inward, first[:, None], second)

    def pairs(self, first: Indices, second: Indices) -> Floats:
        outward = np.einsum("ij,ij->i", self.expected[first], self.shown[second])
        inward = np.einsum("ij,ij->i", self.shown[first], self.expected[second])
        return self._combine(outward, inward, first, second)

    def _combine(self, outward: Floats, inward: Floats, first: Indices, second: Indices) -> Floats:
        # The logarithm stands for an unknown scale of error, so one surprising seam is never ruinous.
        costs = np.maximum(outward, _MIN_MISFIT, out=outward)
        costs *= np.maximum(inward, _MIN_MISFIT, out=inward)
        np.log(costs, out=costs)
        costs += self.spread[first]
        costs += self.spread[second]
        np.putmask(costs, self.edges.cannot_meet(first, second), FORBIDDEN)
        return costs


def model_seams(edges: Edges) -> SeamCosts:
    step = max(_CHUNK_PIXELS // edges.strips.shape[2], 1)
    parts = [_model_sides(edges.strips[start : start + step]) for start in range(0, len(edges.strips), step)]
    return SeamCosts(edges, *(np.concatenate(part) for part in zip(*parts, strict=True)))


def _model_sides(strips: Floats) -> tuple[Floats, Floats, Floats]:
    rows = np.ascontiguousarray(strips.transpose(1, 3, 0, 2)) - _MID_GREY  # (depth, channel, side, pixel)
    predictions = [_extrapolate(rows[depth], rows[depth + 1]) for depth in range(len(_ROW_WEIGHTS) + 1)]
    errors = [_decorrelate(row - guess) for row, guess in zip(rows, predictions[1:], strict=False)]
    local = sum(weight * _products(error) for weight, error in zip(_ROW_WEIGHTS, errors, strict=True))
    precision, log_determinant = _invert(_expected_covariance(np.asarray(local)))

    mean, pixels = _decorrelate(predictions[0]), _decorrelate(rows[0])[..., ::-1]
    pull = (precision * mean).sum(axis=1)
    repeats = np.where(_CHANNEL == _OTHER_CHANNEL, 1, 2)[:, None, None]
    weights = np.concatenate([precision[_CHANNEL, _OTHER_CHANNEL] * repeats, -2 * pull]) / mean[:, 0].size
    constant = (pull * mean).mean(axis=(0, 2)) + _MIN_MISFIT
    shown = np.concatenate([_products(pixels), pixels])
    spread = log_determinant.mean(axis=1) / 3
    return _by_side(weights, constant), _by_side(shown, np.ones_like(constant)), spread.astype(np.float32)


def _extrapolate(outer: Floats, inner: Floats) -> Floats:
    """Predict the next row outwards from two rows of (channel, side, pixel)."""
    step, outer_slope = outer - inner, _slope(outer)
    slope = (outer_slope + _slope(inner)) / 2
    slant = _smooth((slope * step).sum(axis=0)) / (_smooth((slope * slope).sum(axis=0)) + _FLAT_CONTRAST)
    drift = _SLANT_KEPT * slant.clip(-_MAX_SLANT, _MAX_SLANT)
    return outer + _GRADIENT_KEPT * step + drift * (outer_slope - _GRADIENT_KEPT * slope)


def _expected_covariance(products: Floats) -> Floats:
    covariance = _LOCAL_SHARE * _smooth(products) + (1 - _LOCAL_SHARE) * products.mean(axis=-1, keepdims=True)
    covariance[_CHANNEL == _OTHER_CHANNEL] += _NOISE_VARIANCE
    return covariance


def _invert(covariance: Floats) -> tuple[Floats, Floats]:
    """Invert symmetric 3×3 matrices, given as upper triangles; ten times as fast as `np.linalg.inv`."""
    a, b, c, d, e, f = covariance.astype(np.float64)
    ab, ac, bc = c * e - b * f, b * e - c * d, b * c - a * e
    adjugate = np.array([[d * f - e * e, ab, ac], [ab, a * f - c * c, bc], [ac, bc, a * d - b * b]])
    determinant = a * adjugate[0, 0] + b * ab + c * ac
    return adjugate / determinant, np.log(determinant)


def _products(colours: Floats) -> Floats:
    return colours[_CHANNEL] * colours[_OTHER_CHANNEL]


def _by_side(features: Floats, last: Floats) -> Floats:
    flat = features.astype(np.float32).swapaxes(0, 1).reshape(len(last), -1)
    return np.column_stack([flat, last.astype(np.float32)])


def _filter(rows: Floats, kernel: Floats) -> Floats:
    """Correlate the last axis with a kernel."""
    flat = np.ascontiguousarray(rows).reshape(-1, rows.shape[-1])
    return cv2.filter2D(flat, -1, kernel.reshape(1, -1), borderType=cv2.BORDER_REPLICATE).reshape(rows.shape)


def _slope(rows: Floats) -> Floats:
    return _filter(rows, np.array([-0.5, 0, 0.5]))


def _decorrelate(rows: Floats) -> Floats:
    return _filter(rows, np.array([-_SHARED_ERROR / 2, 1, -_SHARED_ERROR / 2]))


def _smooth(rows: Floats) -> Floats:
    return _filter(rows, cv2.getGaussianKernel(2 * round(2.5 * _WINDOW) + 1, _WINDOW))
