"""The pose of every assembled piece and the gap between outlines, by least squares over all seams at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix, identity
from scipy.sparse.linalg import splu

from jigsaw_core.geometry import Floats, Indices, Points, Pose

MAX_ROUNDS = 8
SETTLED = 1e-3  # a turn, in radians, whose square no longer matters
DAMPING = 1e-7  # fixes the position of each assembly as a whole, which no seam does
SLIDE_WEIGHT = 0.002  # of distance along a seam, against 1 across it


@dataclass(frozen=True)
class SeamPoints:
    """Points that meet across seams, about their own piece's centre and in piece sizes."""

    pieces: Indices  # (seams, 2)
    points: Points  # (seams, 2, probes)
    normals: Points  # (seams, probes) out of the first piece, turning with it
    weights: Floats  # (seams, probes)


def adjust(contacts: Sequence[SeamPoints], places: Points, spins: Points) -> tuple[Points, Points, float]:
    """Return better places and turns for the pieces' centres, and the gap that is left between contacts."""
    gap = 0.0
    for _ in range(MAX_ROUNDS if contacts else 0):
        step, gap = _gauss_newton_step(contacts, places, spins)
        places, spins = places + step[:, 0] + 1j * step[:, 1], spins * np.exp(1j * step[:, 2])
        if np.abs(step[:, 2]).max() < SETTLED:
            break
    return places, spins, gap


def as_poses(centres: Points, places: Points, spins: Points) -> list[Pose]:
    """Return the motions that take the pieces' centres to their places."""
    return list(map(Pose, (places - centres * spins).tolist(), np.angle(spins).tolist()))


def _gauss_newton_step(contacts: Sequence[SeamPoints], places: Points, spins: Points) -> tuple[Floats, float]:
    """Return each piece's (x, y, angle) step, and the gap beyond the one that the curves assume."""
    blocks = np.concatenate([_normal_blocks(batch, places, spins) for batch in contacts])
    pieces = np.concatenate([batch.pieces for batch in contacts])
    unknowns, total = (3 * pieces[..., None] + np.arange(3)).reshape(-1, 6), 3 * len(places)
    entries = (np.repeat(unknowns, 6, axis=1).ravel(), np.tile(unknowns, 6).ravel())
    matrix = coo_matrix((blocks[:, :6, :6].ravel(), entries), (total, total)) + DAMPING * identity(total)
    factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    # The gap touches every seam, so it is eliminated by hand to keep the matrix sparse.
    by_gap, by_misfit = (np.bincount(unknowns.ravel(), blocks[:, :6, k].ravel(), total) for k in (6, 7))
    for_gap, for_misfit = factors.solve(by_gap), factors.solve(by_misfit)
    gap = (blocks[:, 6, 7].sum() - by_gap @ for_misfit) / (blocks[:, 6, 6].sum() - by_gap @ for_gap + 1e-3)
    return (for_gap * gap - for_misfit).reshape(-1, 3), float(gap)


def _normal_blocks(contacts: SeamPoints, places: Points, spins: Points) -> Floats:
    """Return each seam's 8×8 products of the slopes for two poses and the gap, and of the misfit."""
    arms = contacts.points * spins[contacts.pieces, None]
    ends = arms + places[contacts.pieces, None]
    offsets, normals = ends[:, 1] - ends[:, 0], contacts.normals * spins[contacts.pieces[:, :1]]
    # The normal turns with the first piece, so both levers reach to the second piece's point.
    arms[:, 0] += offsets

    def products(directions: Points, gap_slope: float, weights: Floats) -> Floats:
        levers = (directions[:, None] * arms.conj()).imag
        x, y, misfit = directions.real, directions.imag, (offsets * directions.conj()).real
        rows = np.stack(
            [-x, -y, -levers[:, 0], x, y, levers[:, 1], np.full_like(x, gap_slope), misfit], axis=1
        )
        return rows * weights[:, None] @ rows.transpose(0, 2, 1)

    return products(normals, 1, contacts.weights) + products(1j * normals, 0, SLIDE_WEIGHT * contacts.weights)
