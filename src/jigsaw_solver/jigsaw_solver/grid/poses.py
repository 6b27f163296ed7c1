"""Which way up each group on a grid lies, and the pose of each of its pieces."""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Indices, Points, Pose
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import SolveOptions
from jigsaw_solver.grid.board import SPINS, Board
from jigsaw_solver.layout import SeamPoints, adjust, as_poses
from jigsaw_solver.matching.curves import Curves
from jigsaw_solver.matching.fitting import fit_seams, robust_weights
from jigsaw_solver.sides import piece_of, side_after

_SPOILT_MISFITS = 4.0  # a seam this many median misfits out has half the say
_BATCH = 4096


def turned_to_suit(board: Board, pieces: Sequence[Piece], options: SolveOptions) -> Board:
    """Turn each group to suit the grid, or a jigsaw to lie landscape, and then its pieces the least."""
    corners = np.array([piece.corners for piece in pieces])
    spins = _sums(board.group, _upright_spins(np.roll(corners, -1, axis=1) - corners, board.top))
    merits, (rows, cols) = (spins[:, None] * SPINS).real / board.sizes[:, None], board.extents.T
    if not options.upright and (options.grid or not pieces[0].is_tile):
        lie = np.sign(options.grid[1] - options.grid[0]) if options.grid else 1
        merits += 2 * lie * np.outer(np.sign(cols - rows), [1, -1, 1, -1])
    turns = merits.argmax(axis=1)[board.group]
    turned = Board(board.group, board.cell * SPINS[turns], side_after(board.top, -turns))
    return Board(turned.group, turned.cell - turned.corners[turned.group], turned.top)


def tile_poses(board: Board, tiles: Sequence[Piece]) -> list[Pose]:
    corners = np.array([tile.corners for tile in tiles]).ravel()
    width, height = (np.abs(corners[side_after(board.top, step)] - corners[board.top]) for step in (1, -1))
    places = (board.cell.real + 0.5) * width + 1j * (board.cell.imag - 0.5) * height
    return as_poses(corners.reshape(-1, 4).mean(axis=1), places, SPINS[-board.top % 4])


def fitted_poses(board: Board, curves: Curves) -> tuple[list[Pose], float]:
    """Return the poses that fit all seams best, with rows level, and the gap between outlines."""
    centres, seams, group = curves.centres.reshape(-1, 4).mean(axis=1), board.seams, board.group
    contacts = [_contacts(curves, centres, seams[at : at + _BATCH]) for at in range(0, len(seams), _BATCH)]
    places, spins, gap = adjust(contacts, board.cell, _upright_spins(curves.axes.reshape(-1, 4), board.top))
    middles, wanted = ((_sums(group, each) / board.sizes)[group] for each in (places, board.cell))
    level = np.exp(-1j * np.angle(_sums(group, (places - middles) * (board.cell - wanted).conj())))[group]
    places = ((places - middles) * level + wanted) * curves.size
    return as_poses(centres, places, spins * level), (curves.gap + gap) * curves.size


def _sums(group: Indices, points: Points) -> Points:
    return np.bincount(group, points.real) + 1j * np.bincount(group, points.imag)


def _upright_spins(headings: Points, tops: Indices) -> Points:
    """Return the turn that best points each piece's four sides the way that its cell has them."""
    return np.exp(1j * np.angle((SPINS[(np.arange(4) - tops[:, None]) % 4] * headings.conj()).sum(axis=1)))


def _contacts(curves: Curves, centres: Points, seams: Indices) -> SeamPoints:
    fit, (first, second) = fit_seams(curves, seams), seams.T
    # Each probe is moved to face its match squarely, by the distance that the fit left between them.
    own = curves.on_pieces(first, fit.points - fit.across * fit.normals)
    points: Points = (
        np.stack([own, curves.on_pieces(second, fit.sources)], axis=1) - centres[piece_of(seams), None]
    )
    # A seam spoilt by a bad outline must not pull its sound neighbours out of place.
    misfits = np.abs(fit.across).mean(axis=1, keepdims=True)
    soundness = 1 / (1 + (misfits / (_SPOILT_MISFITS * np.median(misfits) + 1e-6)) ** 4)
    normals, weights = fit.normals * curves.axes[first, None], robust_weights(fit.across)
    return SeamPoints(
        piece_of(seams), points / curves.size, normals / curves.size, weights * soundness.clip(1e-3)
    )
