"""The grid that a built part's cells lie on. It shows the photo's tilt far better than single cells do."""

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Points, apply_homography, as_pairs

UNIT_CELL = np.array([0, 1, 1 + 1j, 1j])
FACE_SHARE = 0.98  # of the grid's pitch lies between a loose piece's corners

_SEEDS = 5  # cells near the middle, from each of which the grid is grown
_FIRST_REACH, _GROWTH = 1.6, 1.3  # in cells, and from one round to the next
_ON_GRID = 0.2  # of a cell, between a corner and its grid point
_LEAST_SHARE = 0.6  # of the cells lie on the grid, if the cut has one


def on_lattice(cells: Points) -> Points:
    """Replace (n, 4) cells by those of the regular grid, seen in perspective, that fits them best."""
    centres = cells.mean(axis=1)
    seeds = np.argsort(np.abs(centres - centres.mean()))[:_SEEDS]
    view, fits = max((_grown(cells, cells[seed]) for seed in seeds), key=lambda each: each[1].sum())
    if fits.mean() < _LEAST_SHARE:
        return cells
    corners = np.round(apply_homography(view, cells[fits]))
    middles = corners.mean(axis=1, keepdims=True)
    return apply_homography(np.linalg.inv(view), middles + FACE_SHARE * (corners - middles))


def _grown(cells: Points, seed: Points) -> tuple[Floats, Flags]:
    """Return the homography from pixels to the grid, fitted ever farther from a seed, and the cells on it."""
    terms = np.linalg.lstsq(np.column_stack([as_pairs(seed), np.ones(4)]), as_pairs(UNIT_CELL), rcond=None)[0]
    view, reach = np.vstack([terms.T, [0, 0, 1]]), _FIRST_REACH
    distances = np.abs(cells.mean(axis=1) - seed.mean()) / np.abs(seed - np.roll(seed, 1)).mean()
    while True:
        seen = apply_homography(view, cells)
        corners = np.round(seen)
        is_square = np.isclose(np.abs(corners - np.roll(corners, 1, axis=1)), 1).all(axis=1)
        fits = is_square & (np.abs(seen - corners).mean(axis=1) < _ON_GRID) & (distances < reach)
        if reach > _GROWTH**2 * distances.max():
            return view, fits
        if fits.sum() > 2:
            fitted = cv2.findHomography(as_pairs(cells[fits].ravel()), as_pairs(corners[fits].ravel()))[0]
            view = view if fitted is None else fitted
        reach *= _GROWTH
