"""Correcting the photos by their sure seams.

Perspective, lens, side walls, shadows and uneven light each change a piece by an amount that varies smoothly
across its photo. So each correction is a polynomial in the piece's place, fitted by ridge regression.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from jigsaw_core.geometry import Floats, Indices, Points, rigid_slopes
from jigsaw_core.pieces import Piece
from jigsaw_solver.matching.curves import Curves, trace_curves
from jigsaw_solver.matching.fitting import fit_seams, robust_weights
from jigsaw_solver.sides import piece_of

_SEAMS_NEEDED = np.array([10, 30, 30, 80, 80, 80])  # for the terms 1, x, y, x², xy and y²
_SHAPE_PRIOR = 0.01  # σ of each coefficient, in piece sizes
_COLOUR_PRIOR = 3.0  # likewise, in Lab units
_INDEPENDENT_POINTS = 8  # along a seam; errors of nearby points are alike
_MAX_SEAMS = 6000
_MID_LIGHTNESS = 50.0


def photo_terms(pieces: Sequence[Piece], seams: Indices) -> sparse.csr_matrix:
    """Return each piece's polynomial terms: those that all photos share, then each photo's own."""
    photos = np.unique([piece.photo for piece in pieces], return_inverse=True)[1]
    places = np.array([piece.photo_corners for piece in pieces]).mean(axis=1)
    places -= places.mean()
    x, y = (
        each / (np.abs(places).std() + np.abs(places).mean() + 1e-9) for each in (places.real, places.imag)
    )
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    counts = np.bincount(photos[piece_of(seams)].ravel(), minlength=photos.max() + 1) / 2
    own = terms * (counts[photos, None] >= _SEAMS_NEEDED)
    rows, columns = np.nonzero(own)
    used = np.unique(photos[rows] * len(_SEAMS_NEEDED) + columns, return_inverse=True)[1]
    by_photo = sparse.coo_matrix((own[rows, columns], (rows, used)), (len(pieces), used.max(initial=0) + 1))
    return sparse.hstack([sparse.coo_matrix(terms * (len(seams) >= _SEAMS_NEEDED)), by_photo], "csr")


def correct_shapes(curves: Curves, seams: Indices, terms: sparse.csr_matrix) -> Curves:
    """Correct each piece's scale and shear, and the offset of its edge in each direction."""
    seams = seams[:: len(seams) // _MAX_SEAMS + 1]
    fit, (first, second) = fit_seams(curves, seams), seams.T
    centres = np.repeat(curves.centres.reshape(-1, 4).mean(axis=1), 4)

    def displacements(sides: Indices, points: Points, normals: Points) -> tuple[Points, Points]:
        arms = (curves.on_pieces(sides, points) - centres[sides, None]) / curves.size
        out = normals * curves.axes[sides, None] / curves.size
        # The first harmonic of the offset would only move the piece.
        modes = [arms, arms.conj(), 1j * arms.conj(), out, out * (out**2).real, out * (out**2).imag]
        return np.stack(modes, axis=1), out[:, None]

    ends = (
        displacements(first, fit.points, fit.normals),
        displacements(second, fit.sources, -fit.normals / fit.spin),
    )
    slopes = np.concatenate([(modes * out.conj()).real for modes, out in ends], axis=1)
    misfits = np.abs(fit.across).mean(axis=1, keepdims=True)
    variances = misfits**2 + np.median(misfits) ** 2 + 1e-9
    weights = robust_weights(fit.across) / variances * _INDEPENDENT_POINTS / fit.across.shape[1]
    # What a seam's own rigid motion could explain says nothing of the photos.
    rigid = rigid_slopes(fit.points, fit.normals)
    weighted = rigid * robust_weights(fit.across)[:, None]
    explained = np.linalg.solve(
        weighted @ rigid.swapaxes(1, 2) + 1e-3 * np.eye(3), weighted @ slopes.swapaxes(1, 2)
    )
    slopes = slopes - explained.swapaxes(1, 2) @ rigid
    amounts = _regress(slopes, fit.across, weights, piece_of(seams), terms, _SHAPE_PRIOR)

    sides = np.arange(len(curves.points))
    modes = displacements(sides, curves.points, curves.normals)[0]
    moves = np.einsum("sm,smp->sp", amounts[piece_of(sides)].astype(np.float32), modes)
    corrected = trace_curves(curves.on_pieces(sides, curves.points) + moves * curves.size, curves.size, 0, 0)
    return replace(corrected, gap=curves.gap + 2 * float(amounts[:, 3].mean()))


def correct_exposure(strips: Floats, seams: Indices, terms: sparse.csr_matrix) -> Floats:
    """Correct the gain of lightness, and the offset of each tint, in (planes, sides, points) Lab strips."""
    strips, means = strips.copy(), strips.mean(axis=2)
    for channel in range(3):
        planes = slice(channel, None, 3)
        own, other = means[planes].mean(axis=0)[seams].T
        level = np.ones(len(seams)) if channel else (own + other) / 2 / _MID_LIGHTNESS
        steps = (other - own)[:, None]
        weights = 1 / (steps**2 + 4 * np.median(steps**2) + 1e-3)
        slopes = np.stack([level, -level], axis=1)[..., None]
        amounts = np.repeat(
            _regress(slopes, steps, weights, piece_of(seams), terms, _COLOUR_PRIOR), 4, axis=0
        )
        strips[planes] += amounts * (1 if channel else strips[planes] / _MID_LIGHTNESS)
    return strips


def _regress(
    slopes: Floats, targets: Floats, weights: Floats, pieces: Indices, terms: sparse.csr_matrix, prior: float
) -> Floats:
    """Fit (pieces, modes) amounts to (seams, points) targets by (seams, 2 × modes, points) slopes."""
    modes, weighted = slopes.shape[1] // 2, slopes * weights[:, None]
    unknowns = (modes * pieces[..., None] + np.arange(modes)).reshape(len(pieces), -1)
    total = modes * terms.shape[0]
    entries = np.repeat(unknowns, 2 * modes, axis=1).ravel(), np.tile(unknowns, 2 * modes).ravel()
    normal = sparse.coo_matrix(((weighted @ slopes.swapaxes(1, 2)).ravel(), entries), (total, total)).tocsr()
    pull = np.bincount(unknowns.ravel(), (weighted @ targets[..., None]).ravel(), total)
    design = sparse.kron(terms, sparse.identity(modes), "csr")
    matrix = design.T @ normal @ design + sparse.identity(design.shape[1]) / prior**2
    return (design @ spsolve(matrix.tocsc(), design.T @ pull)).reshape(-1, modes)
