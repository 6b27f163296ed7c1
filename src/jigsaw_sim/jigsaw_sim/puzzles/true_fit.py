"""The poses at which scanned outlines truly interlock, fitted apart from the robot's own layout."""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from jigsaw_core.contacts import FREE, find_contacts
from jigsaw_core.geometry import Points
from jigsaw_sim.puzzles.puzzle import Puzzle

_ROUNDS = 3
_DAMPING = 1e-3  # holds the whole puzzle still, and any side that is free to slide


def close_seams(puzzle: Puzzle) -> Points:
    """Return the sides, each piece moved rigidly so that all seams are as even in width as they can be."""
    centres, sides = puzzle.centres[:, None, None], puzzle.sides
    for _ in range(_ROUNDS):
        contacts = find_contacts(sides[..., :-1].reshape(len(puzzle), -1))
        if not (touching := contacts.across != FREE).any():
            break
        piece, other = np.nonzero(touching)[0], contacts.across[touching]
        probes, widths = contacts.points[touching, None], contacts.widths[touching]
        normals = -contacts.normals[touching, None]
        widening = _widening(puzzle, piece, probes, normals) - _widening(puzzle, other, probes, normals)
        effects = scipy.sparse.hstack(
            [widening, np.ones((widths.size, 1))], "csr"
        )  # the last is the common gap
        stiffness = effects.T @ effects + _DAMPING * scipy.sparse.identity(effects.shape[1])
        steps = scipy.sparse.linalg.spsolve(stiffness.tocsc(), effects.T @ (widths.mean() - widths).ravel())
        x, y, turn = steps[:-1].reshape(-1, 3).T[..., None, None]
        sides = (sides - centres) * np.exp(1j * turn) + centres + x + 1j * y
    return sides


def _widening(puzzle: Puzzle, movers: np.ndarray, probes: Points, normals: Points) -> scipy.sparse.csr_matrix:
    """Return how far each probe goes along its normal as its mover shifts in x, shifts in y and turns."""
    levers = 1j * (probes - puzzle.centres[movers, None])
    slopes = np.stack([normals.real, normals.imag, (levers * normals.conj()).real], axis=-1)
    columns = np.broadcast_to(3 * movers[:, None, None] + np.arange(3), slopes.shape)
    starts = np.arange(0, slopes.size + 1, 3)
    return scipy.sparse.csr_matrix((slopes.ravel(), columns.ravel(), starts), (probes.size, 3 * len(puzzle)))
