"""The pose of every assembled piece and the gap between outlines, by least squares over all seams at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix, identity
from scipy.sparse.linalg import splu

from jigsaw_core.geometry import Floats, Indices, Points, Pose
from jigsaw_solver.grid.board import SPINS
from jigsaw_solver.grid.forest import Forest, Group
from jigsaw_solver.matching.curves import Curves
from jigsaw_solver.matching.fitting import fit_seams, robust_weights

MAX_ROUNDS = 8
SETTLED = 1e-3  # a turn, in radians, whose square no longer matters
DAMPING = 1e-7  # fixes the position of each assembly as a whole, which no seam does
SLIDE_WEIGHT = 0.002  # of distance along a seam, against 1 across it
SPOILT_MISFITS = 4.0  # a seam this many median misfits out has half the say
BATCH = 4096


@dataclass(frozen=True)
class Layout:
    poses: dict[int, Pose]  # of each piece in a group, whose top-left cell is near the origin
    gap: float


@dataclass(frozen=True)
class _Contacts:
    """Points that meet across seams, about their own piece's centre and in piece sizes."""

    pieces: Indices  # (seams, 2)
    points: Points  # (seams, 2, probes)
    normals: Points  # (seams, probes) out of the first piece, turning with it
    weights: Floats  # (seams, probes)


def lay_out(curves: Curves, forest: Forest, groups: Sequence[Group]) -> Layout:
    seams = np.array([seam for group in groups for seam in forest.seams(group)], np.intp).reshape(-1, 2)
    centres = curves.centres.reshape(-1, 4).mean(axis=1)
    contacts = [_find_contacts(curves, centres, seams[at : at + BATCH]) for at in range(0, len(seams), BATCH)]
    places, spins = np.array(forest.cell), upright_spins(curves, forest)
    extra_gap = 0.0
    for _ in range(MAX_ROUNDS if contacts else 0):
        step, extra_gap = _gauss_newton_step(contacts, places, spins)
        places, spins = places + step[:, 0] + 1j * step[:, 1], spins * np.exp(1j * step[:, 2])
        if np.abs(step[:, 2]).max() < SETTLED:
            break
    poses: dict[int, Pose] = {}
    for group in groups:
        members = list(group.values())
        poses |= _square_up(curves, forest, members, places[members], spins[members], centres[members])
    return Layout(poses, (curves.gap + extra_gap) * curves.size)


def upright_spins(curves: Curves, forest: Forest) -> Points:
    """Return the turn that best points each piece's sides the way that its cell has them."""
    wanted = SPINS[(np.arange(4) - np.array(forest.top_side)[:, None]) & 3]
    return np.exp(1j * np.angle((wanted * curves.axes.reshape(-1, 4).conj()).sum(axis=1)))


def _find_contacts(curves: Curves, centres: Points, seams: Indices) -> _Contacts:
    fit, (first, second) = fit_seams(curves, seams), seams.T
    # Each probe is moved to face its match squarely, by the distance that the fit left between them.
    own = curves.on_pieces(first, fit.points - fit.across * fit.normals)
    other = curves.on_pieces(second, fit.sources)
    normals = fit.normals * curves.axes[first, None] / curves.size
    points = np.stack([own, other], axis=1)
    points -= centres[seams >> 2, None]
    points /= curves.size
    # A seam spoilt by a bad outline must not pull its sound neighbours out of place.
    misfits = np.abs(fit.across).mean(axis=1, keepdims=True)
    soundness = 1 / (1 + (misfits / (SPOILT_MISFITS * np.median(misfits) + 1e-6)) ** 4)
    return _Contacts(seams >> 2, points, normals, robust_weights(fit.across) * np.maximum(soundness, 1e-3))


def _gauss_newton_step(contacts: list[_Contacts], places: Points, spins: Points) -> tuple[Floats, float]:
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


def _normal_blocks(contacts: _Contacts, places: Points, spins: Points) -> Floats:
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


def _square_up(
    curves: Curves, forest: Forest, members: list[int], places: Points, spins: Points, centres: Points
) -> dict[int, Pose]:
    """Return one group's poses in the pieces' units, with its rows level."""
    cells = np.array([forest.cell[piece] for piece in members])
    level = np.exp(-1j * np.angle(np.vdot(cells - cells.mean(), places - places.mean())))
    places, spins = (places - places.mean()) * level + cells.mean(), spins * level
    shifts = places * curves.size - centres * spins
    return dict(zip(members, map(Pose, shifts.tolist(), np.angle(spins).tolist()), strict=True))
