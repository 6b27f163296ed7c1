"""What would follow from joining two groups at a seam: other seams, collisions and overrun borders."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.board import ACROSS, SPINS, Board, cell_keys
from jigsaw_solver.sides import equal_pairs, piece_of

NEARBY = np.outer([1, 1 + 1j, 2, 3 + 3j], ACROSS).ravel()
BORDER_WITNESSES = 3  # straight sides in line beyond this many prove a border no further


@dataclass(frozen=True)
class GridTrials:
    """Different ways to put two groups together without a collision."""

    seams: Indices  # (contacts, 2) every seam that some merge makes
    merge: Indices  # (contacts,) which merge makes it
    overruns: Floats  # (merges,) how many straight sides each would reach beyond


@dataclass(frozen=True)
class _Moves:
    """Smaller groups, each turned and then shifted onto a larger one."""

    host: Indices
    guest: Indices
    turns: Indices
    shift: Points
    leader: Indices  # the guest's piece at the seam that suggested the move

    def __getitem__(self, chosen: Indices | Flags) -> "_Moves":
        return _Moves(*(column[chosen] for column in vars(self).values()))

    def carry(self, cells: Points) -> Points:
        """Return where (..., moves) cells of the guests land."""
        return cells * SPINS[self.turns] + self.shift


def try_merges(board: Board, seams: Indices, straight: Flags, frames: Sequence[Grid]) -> GridTrials:
    """Return the merges that any of these seams between open sides would bring about."""
    moves = _distinct_moves(
        board, seams[board.group[piece_of(seams[:, 0])] != board.group[piece_of(seams[:, 1])]]
    )
    overruns, fits = _overruns(board, moves, straight, frames)
    fits &= ~_collide_nearby(board, moves)
    moves, overruns = moves[fits], overruns[fits]
    # Only a guest's rim can touch its host, or be the first to collide with it.
    rim = np.flatnonzero(board.is_open)
    merge, index = equal_pairs(moves.guest, board.group[piece_of(rim)])
    sides, moved = rim[index], moves[merge]
    landing, facing = moved.carry(board.cell[piece_of(sides)]), (board.facing[sides] + moved.turns) % 4
    clear = np.bincount(merge, board.piece_at(moved.host, landing) >= 0, len(moves.host)) == 0
    met = board.side_at(moved.host, landing + ACROSS[facing], facing + 2)
    made = clear[merge] & (met >= 0)
    return GridTrials(
        np.column_stack([met[made], sides[made]]), (np.cumsum(clear) - 1)[merge[made]], overruns[clear]
    )


def _distinct_moves(board: Board, seams: Indices) -> _Moves:
    groups = board.group[piece_of(seams)]
    rank = board.sizes[groups] * len(board.sizes) + groups
    fixed, moved = np.where(rank[:, :1] < rank[:, 1:], seams[:, ::-1], seams).T
    turns = (board.facing[fixed] + 2 - board.facing[moved]) % 4
    shift = (
        board.cell[piece_of(fixed)] + ACROSS[board.facing[fixed]] - board.cell[piece_of(moved)] * SPINS[turns]
    )
    moves = _Moves(board.group[piece_of(fixed)], board.group[piece_of(moved)], turns, shift, piece_of(moved))
    places = np.unique(cell_keys(4 * moves.host + turns, shift), return_inverse=True)[1]
    return moves[np.unique(places * len(board.sizes) + moves.guest, return_index=True)[1]]


def _collide_nearby(board: Board, moves: _Moves) -> Flags:
    """Spot most wrong moves of large groups by a few cells beside the seam, without walking their rims."""
    collide, large = np.zeros(len(moves.host), bool), board.sizes[moves.guest] > len(NEARBY) // 2
    moves = moves[large]
    cells = board.cell[moves.leader] + NEARBY[:, None]
    taken = (board.piece_at(moves.guest, cells) >= 0) & (board.piece_at(moves.host, moves.carry(cells)) >= 0)
    collide[large] = taken.any(axis=0)
    return collide


def _overruns(board: Board, moves: _Moves, straight: Flags, frames: Sequence[Grid]) -> tuple[Floats, Flags]:
    """Return how many straight sides each move reaches beyond, and whether it stays within a frame."""
    reach, border = _borders(board, straight)
    turned = (moves.guest[:, None], (np.arange(4) - moves.turns[:, None]) % 4)
    own, other = reach[moves.host], reach[turned] + (moves.shift[:, None] * ACROSS.conj()).real
    farthest = np.maximum(own, other)
    spans = farthest[:, None, :2] + farthest[:, None, 2:] + 1
    fits = (spans <= np.reshape(frames, (-1, 2))).all(axis=2).any(axis=1) | (not frames)
    return (border[moves.host] * (other > own) + border[turned] * (own > other)).sum(axis=1), fits


def _borders(board: Board, straight: Flags) -> tuple[Floats, Floats]:
    """Return how far each group reaches in each direction, and by how many sides straight ones lead there."""
    rim = np.flatnonzero(board.is_open)
    where = (board.group[piece_of(rim)], board.facing[rim])
    heights = (board.cell[piece_of(rim)] * ACROSS[board.facing[rim]].conj()).real
    reach, votes = np.full((len(board.sizes), 4), -np.inf), np.zeros((len(board.sizes), 4))
    np.maximum.at(reach, where, heights)
    np.add.at(votes, where, (heights == reach[where]) * np.where(straight[rim], 1.0, -1.0))
    return reach, np.clip(votes, 0, BORDER_WITNESSES)
