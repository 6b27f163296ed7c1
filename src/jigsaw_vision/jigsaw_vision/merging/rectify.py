"""Undoing the perspective of a tilted photo, from square markers or from the pieces' own corners."""

from collections.abc import Callable

import numpy as np

from jigsaw_core.geometry import Floats, Points, apply_homography
from jigsaw_vision.survey import Survey

_LEAST_MARKERS, _LEAST_PIECES, _LEAST_CELLS = 2, 10, 8
_MARKER_MISFIT = 0.03  # more, and they are not equal squares on one plane
_FOCAL_LENGTH = 0.8  # of the long side: a phone's main camera
_SURE = 4.5  # standard errors; pieces are irregular, and an untilted photo is best left alone
_LEAST_NOISE = 0.003
_FIRST_STEP = 0.2  # a longer one could carry a piece over the horizon
_TOLERANCE = 1e-4  # relative, on the sum of squares


def find_rectification(survey: Survey) -> Floats | None:
    """Return the homography to a view from straight above at about the same scale, or None if it is one."""
    reach = max(survey.extent.real, survey.extent.imag)
    matrix = None
    if len(survey.markers) >= _LEAST_MARKERS:
        matrix = _from_markers((np.array(survey.markers, np.complex128) - survey.centre) / reach)
    quads = [piece.outline[piece.corners.indices] for piece in survey.pieces if piece.corners]
    if matrix is None and len(survey.cells) >= _LEAST_CELLS:
        matrix = _from_cells((np.array(survey.cells, np.complex128) - survey.centre) / reach)
    if matrix is None and len(quads) >= _LEAST_PIECES:
        matrix = _from_pieces((np.array(quads, np.complex128) - survey.centre) / reach)
    to_pixels = np.array([[reach, 0, survey.centre.real], [0, reach, survey.centre.imag], [0, 0, 1]])
    return None if matrix is None else to_pixels @ matrix @ np.linalg.inv(to_pixels)


def _from_markers(quads: Points) -> Floats | None:
    def misfits(terms: Floats) -> Floats:
        skews, aspects, sizes = _departures(apply_homography(_any_view(terms), quads))
        return np.concatenate([skews, aspects, 2 * sizes, 0.01 * terms])

    terms, _ = _minimise(misfits, 4)
    return _any_view(terms) if np.abs(misfits(terms)).max() < 2 * _MARKER_MISFIT else None


def _from_pieces(quads: Points) -> Floats | None:
    """Tilt the camera until the pieces' corners are right angles and their size is the same everywhere."""

    def misfits(tilt: Floats) -> Floats:
        skews, _, sizes = _departures(apply_homography(_tilted_view(tilt), quads))
        return np.array([skews, sizes])

    def fit(guess: Floats) -> tuple[Floats, Floats]:
        noise = 1.5 * np.median(np.abs(misfits(guess)), axis=1, keepdims=True) + _LEAST_NOISE
        return _minimise(lambda tilt: np.arcsinh(misfits(tilt) / noise).ravel(), 2)

    tilt, precision = fit(fit(np.zeros(2))[0])
    return _tilted_view(tilt) if tilt @ precision @ tilt > _SURE**2 else None


def _from_cells(quads: Points) -> Floats:
    """Do the same for a built part's grid, which is exact enough to correct the focal length too."""

    def view(terms: Floats) -> Floats:
        return _tilted_view(terms[:2]) * np.array([[1, 1, 1], [1, 1, 1], [*np.exp(terms[[2, 2]]), 1]])

    def misfits(terms: Floats) -> Floats:
        skews, _, sizes = _departures(apply_homography(view(terms), quads))
        return np.append(np.append(skews, 3 * sizes) / len(quads) ** 0.5, 0.01 * terms[2])

    return view(_minimise(misfits, 3)[0])


def _departures(quads: Points) -> tuple[Floats, Floats, Floats]:
    """Return how far from a square each quadrilateral is in angle and in aspect, and from the usual size."""
    first, second, third, fourth = quads.T
    across, down = second - first + third - fourth, fourth - first + third - second
    ratios, sizes = np.log(down / across * -1j), np.log(np.abs((across.conj() * down).imag)) / 2
    return ratios.imag, ratios.real, sizes - sizes.mean()


def _any_view(terms: Floats) -> Floats:
    stretch, shear, lean_x, lean_y = terms
    return np.array([[1 + stretch, shear, 0], [shear, 1 - stretch, 0], [lean_x, lean_y, 1]])


def _tilted_view(tilt: Floats) -> Floats:
    """Return the view of a camera tilted by the angle whose tangent is the length of `tilt`."""
    lengthening = np.outer(tilt, tilt) / (1 + np.sqrt(1 + tilt @ tilt))
    return np.block([[np.eye(2) + lengthening, np.zeros((2, 1))], [tilt / _FOCAL_LENGTH, 1]])


def _minimise(misfits: Callable[[Floats], Floats], count: int) -> tuple[Floats, Floats]:
    """Return the least-squares terms, searched for from zero, and their precision matrix."""
    from scipy.optimize import least_squares  # slow to import

    fit = least_squares(misfits, np.zeros(count), x_scale=_FIRST_STEP, ftol=_TOLERANCE)
    return fit.x, fit.jac.T @ fit.jac
