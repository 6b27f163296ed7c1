"""Laying groups of pieces in a frame, among EMPTY cells."""

import numpy as np
from scipy import sparse

from jigsaw_core.geometry import Indices, Points
from jigsaw_solver.grid.arrangement import GridArrangement
from jigsaw_solver.grid.beam import EMPTY, HOLE
from jigsaw_solver.grid.board import ACROSS, SPINS
from jigsaw_solver.grid.frames import extent
from jigsaw_solver.sides import piece_of, side_after, sides_of

_NEUTRAL = 3.0  # the evidence of an open side's best partner that says nothing of where the border is
_LEAST_GROUP = 4  # smaller ones are left to the beam search
_MOST_TRIALS = 200_000  # a group's pieces times the empty cells
_CONTACT = 0.5  # the worth of touching anything, which keeps the empty cells together


def packed(arrangement: GridArrangement, rng: np.random.Generator) -> Indices:
    """Lay each large group where most of it fits, and where it agrees with the larger ones."""
    board, evidence, cells = arrangement.board, arrangement.evidence, _framed(arrangement, rng)
    known = sparse.csr_matrix((evidence.values.clip(min=0), evidence.seams.T), (evidence.side_count,) * 2)
    known, turns = known + known.T, np.arange(4 if evidence.model.tops is None else 1)[:, None, None]
    worth = np.bincount(arrangement.pairs.ravel(), np.repeat(arrangement.values, 2) / 2, len(board.group))
    for group in np.argsort(-board.sizes, kind="stable")[1 : np.count_nonzero(board.sizes >= _LEAST_GROUP)]:
        pieces, (rows, cols) = np.flatnonzero(board.group == group), np.nonzero(cells == EMPTY)
        if not 0 < len(rows) * len(pieces) <= _MOST_TRIALS:
            continue
        offsets = board.cell[pieces] - np.round(board.cell[pieces].mean())
        at = ((offsets * SPINS[turns]).conj() + (cols + 1j * rows)[:, None]).reshape(-1, len(pieces))
        tops = np.repeat(side_after(board.top[pieces], -turns), len(rows), axis=1).reshape(at.shape)
        fits = _holders(cells, at) == EMPTY
        scores = fits @ worth[pieces]
        for direction, step in enumerate(ACROSS.conj()):
            beside = _holders(cells, at + step)
            scores += _CONTACT * (fits & (beside != EMPTY)).sum(axis=1)
            if (meets := fits & (beside >= 0)).any():
                values = known[side_after(tops[meets], direction), side_after(beside[meets], direction + 2)]
                scores += np.bincount(np.nonzero(meets)[0], np.ravel(values), len(scores))
        best = scores.argmax(), fits[scores.argmax()]
        cells[at[best].imag.astype(np.intp), at[best].real.astype(np.intp)] = tops[best]
    return cells


def _holders(cells: Indices, at: Points) -> Indices:
    """Return what is at each col + i·row, with HOLE outside the frame."""
    rows, cols = at.imag.astype(np.intp).clip(-1, len(cells)), at.real.astype(np.intp).clip(-1, len(cells.T))
    return np.pad(cells, (0, 1), constant_values=HOLE)[rows, cols]


def _framed(arrangement: GridArrangement, rng: np.random.Generator) -> Indices:
    """Lay the largest group in one of the frames.

    The frame goes where it holds the most seams, and the most open sides that have a likely partner.
    """
    board, evidence = arrangement.board, arrangement.evidence
    pieces = board.largest
    sides = sides_of(pieces)
    worth = evidence.best_by_side(board.is_open[evidence.seams].all(axis=1))[sides] - _NEUTRAL
    closed = ~board.is_open[sides]
    worth[closed] = evidence.of(np.column_stack([sides, board.partner[sides]])[closed]).clip(min=_NEUTRAL)
    middles = board.cell[piece_of(sides)] + ACROSS[board.facing[sides]] / 2
    corner = complex(middles.real.min(), middles.imag.max())
    (height, width), margin = extent(board), max(map(max, arrangement.frames))
    # At twice the grid's resolution, so that each seam has a place of its own.
    places = 2 * (middles - corner).conj() + (2 * margin + 1) * (1 + 1j)
    sums = np.zeros((2 * (height + 2 * margin) + 2, 2 * (width + 2 * margin) + 2))
    np.add.at(sums, (places.imag.astype(np.intp), places.real.astype(np.intp)), worth)
    sums = sums.cumsum(axis=0).cumsum(axis=1)
    choices = []
    for rows, cols in arrangement.frames:
        tops, lefts = (
            2 * (margin + np.arange(min(spare, 0), max(spare, 0) + 1)) + 1
            for spare in (height - rows, width - cols)
        )
        bands = sums[tops + 2 * rows - 1] - sums[tops]
        totals = bands[:, lefts + 2 * cols - 1] - bands[:, lefts] + rng.random((len(tops), len(lefts)))
        row, col = np.unravel_index(totals.argmax(), totals.shape)
        choices.append((totals.max(), rows, cols, row + min(height - rows, 0), col + min(width - cols, 0)))
    _, rows, cols, top, left = max(choices)
    at = (board.cell[pieces] - corner).conj() - complex(left + 0.5, top + 0.5)
    inside = (at.real >= 0) & (at.real < cols) & (at.imag >= 0) & (at.imag < rows)
    cells = np.full((rows, cols), EMPTY)
    cells[at.imag[inside].astype(np.intp), at.real[inside].astype(np.intp)] = board.top[pieces[inside]]
    return cells
