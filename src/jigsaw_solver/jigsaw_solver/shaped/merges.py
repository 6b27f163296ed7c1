"""What would follow from joining two groups at a seam: other seams, collisions and overrun borders."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.board import ACROSS, SPINS, Board, cell_keys, motions
from jigsaw_solver.grid.indices import equal_pairs

NEARBY = np.outer([1, 1 + 1j, 2, 3 + 3j], ACROSS).ravel()
BORDER_WITNESSES = 3  # straight sides in line beyond this many prove a border no further


@dataclass(frozen=True)
class Merges:
    """Different ways to put two groups together without a collision."""

    seams: Indices  # (contacts, 2) every seam that some merge makes
    merge: Indices  # (contacts,) which merge makes it
    trespass: Floats  # (merges,) how many straight sides each would reach beyond; the grid's edge counts too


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


def find_merges(board: Board, seams: Indices, straight: Flags, grid: Grid | None) -> Merges:
    """Return the merges that any of these seams between open sides would bring about."""
    moves = _distinct_moves(board, seams[board.group[seams[:, 0] >> 2] != board.group[seams[:, 1] >> 2]])
    moves = moves[~_collide_nearby(board, moves)]
    # Only a guest's rim can touch its host, or be the first to collide with it.
    rim = np.flatnonzero(board.is_open)
    merge, index = equal_pairs(moves.guest, board.group[rim >> 2])
    sides, moved = rim[index], moves[merge]
    landing, facing = moved.carry(board.cell[sides >> 2]), (board.facing[sides] + moved.turns) & 3
    clear = np.bincount(merge, board.piece_at(moved.host, landing) >= 0, len(moves.host)) == 0
    met = board.side_at(moved.host, landing + ACROSS[facing], facing ^ 2)
    made = clear[merge] & (met >= 0)
    trespass = _trespass(board, moves[clear], straight, grid)
    return Merges(np.column_stack([met[made], sides[made]]), (np.cumsum(clear) - 1)[merge[made]], trespass)


def _distinct_moves(board: Board, seams: Indices) -> _Moves:
    groups = board.group[seams >> 2]
    rank = board.sizes[groups] * len(board.sizes) + groups
    fixed, moved = np.where(rank[:, :1] < rank[:, 1:], seams[:, ::-1], seams).T
    turns, shift = motions(
        board.cell[fixed >> 2], board.facing[fixed], board.cell[moved >> 2], board.facing[moved]
    )
    moves = _Moves(board.group[fixed >> 2], board.group[moved >> 2], turns, shift, moved >> 2)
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


def _trespass(board: Board, moves: _Moves, straight: Flags, grid: Grid | None) -> Floats:
    reach, border = _borders(board, straight)
    turned = (moves.guest[:, None], (np.arange(4) - moves.turns[:, None]) & 3)
    own, other = reach[moves.host], reach[turned] + (moves.shift[:, None] * ACROSS.conj()).real
    trespass = (border[moves.host] * (other > own) + border[turned] * (own > other)).sum(axis=1)
    if grid is not None:
        farthest = np.maximum(own, other)
        spans = np.sort(farthest[:, :2] + farthest[:, 2:] + 1, axis=1)
        trespass += BORDER_WITNESSES * (spans > sorted(grid)).sum(axis=1)
    return trespass


def _borders(board: Board, straight: Flags) -> tuple[Floats, Floats]:
    """Return how far each group reaches in each direction, and by how many sides straight ones lead there."""
    rim = np.flatnonzero(board.is_open)
    where = (board.group[rim >> 2], board.facing[rim])
    heights = (board.cell[rim >> 2] * ACROSS[board.facing[rim]].conj()).real
    reach, votes = np.full((len(board.sizes), 4), -np.inf), np.zeros((len(board.sizes), 4))
    np.maximum.at(reach, where, heights)
    np.add.at(votes, where, (heights == reach[where]) * np.where(straight[rim], 1.0, -1.0))
    return reach, np.clip(votes, 0, BORDER_WITNESSES)
