"""Comparing a photo of placed pieces with their expected outlines.

Seams and free edges both show as steep places in the picture, whatever the print and the backdrop.
"""

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, Pose, as_pairs, outward_normals, rigid_slopes
from jigsaw_core.offset import Offset, motion_about
from jigsaw_vision.table.view import TableView

# Lengths are in a view's pixels.
SEARCH_RANGE = 36
PROFILE = np.linspace(-3.5, 3.5, 8)
BESIDE = np.array([-7.0, -5.0, 5.0, 7.0])
FIT_STEPS = 8
FEWEST_POINTS = 60
CLEAR_SEAM = 1.5  # how much steeper the picture is on an outline than beside it

PHOTO_ERROR = 0.05  # mm, from the gantry's repeatability, the calibration, shadows and the pieces' play


def seam_strength(view: TableView, sides: Points) -> Floats:
    """For (..., n) points along sides, return (..., 2) sums of the steepness on them and beside them."""
    points, normals = sides.reshape(-1, 1), outward_normals(sides).reshape(-1, 1)
    profile = _profiles(view, points, normals, np.concatenate([[0], BESIDE]))
    profile *= view.shows(points, BESIDE.max() / view.scale)
    strength = np.stack([profile[:, 0], profile[:, 1:].mean(axis=1)], axis=-1)
    return strength.reshape(*sides.shape, 2).sum(axis=-2)


def seam_clarity(strength: Floats) -> Floats:
    return strength[..., 0] / np.maximum(strength[..., 1], 1e-6)


def register(view: TableView, sides: Points) -> tuple[complex, Offset] | None:
    """Find the small motion, about the point returned, that lays (m, n) expected sides on the photo."""
    shown = view.shows(sides, BESIDE.max() / view.scale)
    if shown.sum() < FEWEST_POINTS:
        return None
    points, normals = sides[shown], outward_normals(sides)[shown]
    centre = complex(points.mean())
    ridges = cv2.pyrDown(view.edges)
    shift = best_shift(view, ridges - cv2.blur(ridges, (7, 7)), points, 1.0)
    offset = np.array([shift.real, shift.imag, 0.0])
    solver = np.linalg.pinv(rigid_slopes(points - centre, normals))
    for _ in range(FIT_STEPS):
        offset += solver @ _distances_to_edges(view, motion_about(centre, offset), points, normals)
    fitted = motion_about(centre, offset).apply(sides)
    # Over many points, even seams that are fainter than the print stand out.
    needed = 1 + (CLEAR_SEAM - 1) * min(1, (4 * FEWEST_POINTS / len(points)) ** 0.5)
    if seam_clarity(seam_strength(view, fitted).sum(axis=0)) < needed:
        return None
    radius = float(np.std(points))
    return centre, Offset(offset, np.diag(np.square([PHOTO_ERROR, PHOTO_ERROR, PHOTO_ERROR / radius])))


def _profiles(view: TableView, points: Points, normals: Points, steps: Floats) -> Floats:
    return view.read(view.edges, points + normals * steps / view.scale)


def best_shift(view: TableView, layer: Floats, points: Points, weights: Floats | float) -> complex:
    """Return the shift of some points at which their weighted sum over a half-size layer is greatest."""
    reach = SEARCH_RANGE // 2
    expected = np.zeros_like(layer)
    cols, rows = as_pairs(view.to_pixels(points) / 2).round().astype(int).T
    expected[rows.clip(max=len(layer) - 1), cols.clip(max=layer.shape[1] - 1)] = weights
    scores = cv2.matchTemplate(np.pad(layer, reach), expected, cv2.TM_CCORR)
    return (complex(*cv2.minMaxLoc(scores)[3]) - complex(reach, reach)) * 2 / view.scale


def _distances_to_edges(view: TableView, motion: Pose, points: Points, normals: Points) -> Floats:
    moved = motion.apply(points)[:, None]
    profiles = _profiles(view, moved, normals[:, None], PROFILE)
    weights = (profiles - profiles.min(axis=1, keepdims=True)) ** 2 * view.shows(moved, 0.0)
    return weights @ PROFILE / (weights.sum(axis=1) + 1e-6) / view.scale
