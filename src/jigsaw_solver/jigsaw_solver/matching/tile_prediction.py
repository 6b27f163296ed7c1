"""What each side of a tile predicts of the row of pixels beyond it, and how far to trust each pixel.

The prediction is linear in a few slopes behind the side. Its error's covariance is a multiple of the like
errors in the tile's own outer rows, plus noise. Arrays are (channel, side, pixel), in luma and chroma.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.matching.curves import filtered

CHANNEL, OTHER_CHANNEL = np.triu_indices(3)  # the entries kept of a symmetric 3×3 matrix
DIAGONAL = CHANNEL == OTHER_CHANNEL

_LUMA_CHROMA = np.array([[0.114, 0.587, 0.299], [0.5, -0.331, -0.169], [-0.081, -0.419, 0.5]], np.float32)
_MID_GREY = 128.0  # subtracted to keep products within float32's precision
_MAX_SLANT = 1.5  # pixels sideways a pixel outwards
_FLAT_CONTRAST = 2.0  # squared grey levels a pixel, below which no slant can be told
_SHARED_ERROR = 0.2  # the part of a pixel's error that its two neighbours along the side explain
_ROW_WEIGHTS = (0.55, 0.28, 0.17)  # of the outer rows' errors; each needs two more rows behind it
_WINDOW = 1.5  # σ, in pixels, of the stretch of side that counts as local
_LOCAL_SHARE = 0.7  # of the expected error; the rest is the whole side's
_ROUNDING = 0.04  # grey levels², the least noise
_TAIL = 5.0  # degrees of freedom of the errors' Student distribution
_FIT_STEPS = 12
_PRIOR = 30.0  # how firmly coefficients are held to their usual values, in pixels


@dataclass(frozen=True)
class Predictor:
    coefficients: Floats  # (3, terms)
    gains: Floats  # (3,) the error's variance, over that in the outer rows
    noise: Floats  # (3,) and what is added to it

    def predict(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the next row of (depth, 3, sides, pixels), its error's precision and log variance."""
        mean = rows[0] + np.einsum("ct,tcsp->csp", self.coefficients, _terms(rows))
        covariance = (
            _inner_errors(rows) * np.sqrt(self.gains[CHANNEL] * self.gains[OTHER_CHANNEL])[:, None, None]
        )
        covariance[DIAGONAL] += self.noise[:, None, None]
        precision, log_determinant = _invert(covariance)
        return decorrelate(mean), precision.astype(np.float32), log_determinant.mean(axis=1) / 3


# For clean tiles that touch: half of the last step in colour carries on, and slanted lines drift sideways.
USUAL_PREDICTOR = Predictor(
    np.tile(np.array([0.5, 0.7, -0.35, 0, 0, 0, 0], np.float32), (3, 1)),
    np.ones(3),
    np.array([0.3, 0.1, 0.1]),
)


def as_rows(strips: Floats) -> Floats:
    """Turn (sides, depth, pixels, BGR) strips into (depth, channel, sides, pixels)."""
    return np.ascontiguousarray(((strips - _MID_GREY) @ _LUMA_CHROMA.T).transpose(1, 3, 0, 2))


def fit_predictor(strips: Floats, seams: Indices) -> Predictor:
    """Fit true seams by maximum likelihood, which adapts to compression noise and to missing pixels."""
    rows, beyond = as_rows(strips[seams.ravel()]), as_rows(strips[seams[:, ::-1].ravel(), :1, ::-1])[0]
    terms, inner, fits = _terms(rows), _inner_errors(rows)[DIAGONAL].reshape(3, -1), []
    for channel, usual in enumerate(USUAL_PREDICTOR.coefficients):
        slopes, steps = terms[:, channel].reshape(len(terms), -1), (beyond - rows[0])[channel]
        weighted = slopes / (inner[channel] + np.median(inner[channel]) + _ROUNDING)
        normal = weighted @ slopes.T + _PRIOR * np.eye(len(terms))
        coefficients = np.linalg.solve(normal, weighted @ steps.ravel() + _PRIOR * usual).astype(np.float32)
        errors = decorrelate(steps - (coefficients @ slopes).reshape(steps.shape))
        fits.append((coefficients, *_fit_variance(errors.ravel() ** 2, inner[channel])))
    return Predictor(*map(np.array, zip(*fits, strict=True)))


def _fit_variance(squares: Floats, inner: Floats) -> tuple[float, float]:
    gain = noise = 1.0
    for _ in range(_FIT_STEPS):
        inverse = 1 / (gain * inner + noise)
        ratios = (_TAIL + 1) / (_TAIL + squares * inverse) * squares * inverse**2
        gain *= float((ratios @ inner + 1) / (inverse @ inner + 1))
        noise = max(noise * float(ratios.sum() / inverse.sum()), _ROUNDING)
    return gain, noise


def _terms(rows: Floats) -> Floats:
    step, outer_slope = rows[0] - rows[1], slope(rows[0])
    both = (outer_slope + slope(rows[1])) / 2
    slant = _smooth((both * step).sum(axis=0)) / (_smooth((both * both).sum(axis=0)) + _FLAT_CONTRAST)
    slant = slant.clip(-_MAX_SLANT, _MAX_SLANT)
    bend = filtered(rows[0], [0.25, -0.5, 0.25])
    return np.array(
        [
            step,
            slant * outer_slope,
            slant * both,
            bend,
            _smooth(rows[0]) - rows[0],
            _smooth(step),
            rows[1] - rows[2],
        ]
    )


def _inner_errors(rows: Floats) -> Floats:
    """Return the local covariance of the outer rows about what the rows behind them predict."""
    steps = rows[:-1] - rows[1:]
    errors = (products(steps[depth] - steps[depth + 1] / 2) for depth in range(len(_ROW_WEIGHTS)))
    local = np.asarray(sum(weight * error for weight, error in zip(_ROW_WEIGHTS, errors, strict=True)))
    return _LOCAL_SHARE * _smooth(local) + (1 - _LOCAL_SHARE) * local.mean(axis=-1, keepdims=True)


def _invert(covariance: Floats) -> tuple[Floats, Floats]:
    """Invert symmetric 3×3 matrices, given as upper triangles; ten times as fast as `np.linalg.inv`."""
    a, b, c, d, e, f = covariance.astype(np.float64)
    adjugate = np.array(
        [d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b]
    )
    determinant = a * adjugate[0] + b * adjugate[1] + c * adjugate[2]
    return adjugate / determinant, np.log(determinant)


def products(colours: Floats) -> Floats:
    return colours[CHANNEL] * colours[OTHER_CHANNEL]


def slope(rows: Floats) -> Floats:
    return filtered(rows, [-0.5, 0, 0.5])


def decorrelate(rows: Floats) -> Floats:
    return filtered(rows, [-_SHARED_ERROR / 2, 1, -_SHARED_ERROR / 2])


def _smooth(rows: Floats) -> Floats:
    return filtered(rows, cv2.getGaussianKernel(2 * round(2.5 * _WINDOW) + 1, _WINDOW))
