"""Sliding pairs of sides together, to find how well they fit and which of their points meet."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points, rigid_slopes
from jigsaw_solver.matching.curves import Curves

PROBES = slice(2, -1, 2)  # the points of a side that are tested; the very corners are too often worn
FIT_ROUNDS = 2
ANCHOR = 0.01  # weight of staying put, which matters only where nearly flat sides could slide freely
OUTLIER_MISFITS = 2.0  # a point this many mean misfits away has half the say


@dataclass(frozen=True)
class Fit:
    """Each seam's second side, fitted to the probes of its first."""

    across: Floats  # (seams, probes) the distance left between the sides
    matched: Indices  # (seams, probes) the point of the second side that meets each probe
    sources: Points  # (seams, probes) points of the second side near the probes, in its own frame
    points: Points  # (seams, probes) the same points, fitted into the first side's frame
    normals: Points  # (seams, probes) across the seam, in the first side's frame
    spin: Points  # (seams, 1) the turn, and then
    shift: Points  # (seams, 1) the shift, from the second side's frame to the first's


def fit_seams(curves: Curves, seams: Indices) -> Fit:
    """Fit by point-to-line least squares, so that a misplaced corner or a local bite costs little."""
    count = curves.points.shape[1]
    probes, own_normals = curves.points[seams[:, 0], PROBES], curves.normals[seams[:, 0], PROBES]
    other, rows = seams[:, 1], seams[:, 1:] * count
    spacing = np.abs(curves.points[other, 1] - curves.points[other, 0])[:, None] + np.float32(1e-6)
    matched = np.broadcast_to(np.arange(count)[::-1][PROBES], probes.shape)
    spin, shift = np.full((len(seams), 1), -1, np.complex64), np.zeros((len(seams), 1), np.complex64)
    weights = np.ones(probes.shape, np.float32)
    for _ in range(FIT_ROUNDS):
        sources = curves.points.take(rows + matched)
        points = sources * spin + shift
        # With the mean of both normals, two points of one circular arc are no distance apart.
        normals = own_normals - curves.normals.take(rows + matched) * spin
        normals *= 1 / np.maximum(np.abs(normals), 1e-3)
        offsets = (points - probes) * normals.conj()
        step, across = _least_squares(rigid_slopes(points, normals), offsets.real, weights)
        turn, move = np.exp(1j * step[:, 2:3]), step[:, :1] + 1j * step[:, 1:2]
        spin, shift = spin * turn, shift * turn + move
        points = points * turn + move
        along = ((points - probes) * normals.conj()).imag
        matched = np.clip(matched - np.rint(along / spacing).astype(np.intp), 0, count - 1)
        weights = robust_weights(across)
    return Fit(across, matched, sources, points, normals, spin, shift)


def refit_loosely(fit: Fit) -> tuple[Floats, Floats]:
    """Give each seam its own gap, scale and shear. Return the extra gap, and the distances then left."""
    gap, scale = np.full_like(fit.across, -1), (fit.normals * fit.points.conj()).real
    shear = fit.normals * fit.points
    slopes = np.concatenate(
        [np.stack([gap, scale, shear.real, shear.imag], axis=1), rigid_slopes(fit.points, fit.normals)],
        axis=1,
    )
    step, across = _least_squares(slopes, fit.across, robust_weights(fit.across))
    return step[:, 0], across


def robust_weights(across: Floats) -> Floats:
    """Return Cauchy weights that discount the points of each seam that stand out from the rest."""
    typical = np.abs(across).mean(axis=1, keepdims=True) + np.float32(1e-7)
    return 1 / (1 + (across / (OUTLIER_MISFITS * typical)) ** 2)


def _least_squares(slopes: Floats, residuals: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return each seam's best step along its (unknowns, probes) slopes, and the residuals after it."""
    weighted = slopes * weights[:, None]
    normal = weighted @ slopes.transpose(0, 2, 1)
    normal += np.eye(slopes.shape[1], dtype=np.float32) * ANCHOR
    step = -np.linalg.solve(normal, weighted @ residuals[..., None])
    return step[..., 0], residuals + (step.transpose(0, 2, 1) @ slopes)[:, 0]
