"""Moving a misplaced corner to the junction that the neighbours show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.geometry import Points, Pose, resample
from jigsaw_core.pieces import Piece
from jigsaw_solver.grid.board import ACROSS, Board, cell_keys
from jigsaw_solver.sides import piece_of

_APART = 0.1  # in piece sizes, from which a corner is misplaced
_SHORTEST_SIDE = 0.06  # of the outline's points
_STRAIGHT = 0.03  # in piece sizes, the furthest that a straight side strays from its chord


def recornered(pieces: Sequence[Piece], board: Board, poses: Sequence[Pose]) -> dict[int, Piece]:
    """Return, by index, the pieces whose outlines are better divided at other corners."""
    size, owners = float(np.median([piece.size for piece in pieces])), piece_of(np.arange(len(board.facing)))
    corners = np.ravel([pose.apply(piece.corners) for piece, pose in zip(pieces, poses, strict=True)])
    cells = 2 * board.cell[owners] + ACROSS[board.facing] + ACROSS[board.facing - 1]
    _, first, junctions = np.unique(
        cell_keys(board.group[owners], cells), return_index=True, return_inverse=True
    )
    moved: dict[int, Points] = {}
    for junction in np.unique(junctions[np.abs(corners - corners[first[junctions]]) > _APART * size]):
        own = np.flatnonzero(junctions == junction)
        outlines = np.array([poses[at].apply(pieces[at].outline) for at in owners[own]])
        # The true junction lies on every outline, and most corners are near it.
        offsets = (
            np.abs(outlines - corners[own, None, None]).min(axis=2)
            + np.abs(corners[own] - corners[own, None]) / 4
        )
        best = corners[own[offsets.sum(axis=1).argmin()]]
        for corner in own[np.abs(corners[own] - best) > _APART * size].tolist():
            at = piece_of(corner)
            moved.setdefault(at, pieces[at].corners.copy())[corner % 4] = poses[at].inverse().apply(best)
    return {at: piece for at, wanted in moved.items() if (piece := _divided_at(pieces[at], wanted))}


def _divided_at(piece: Piece, corners: Points) -> Piece | None:
    outline = piece.outline
    starts = np.abs(outline - corners[:, None]).argmin(axis=1)
    lengths = (np.roll(starts, -1) - starts) % len(outline)
    if lengths.sum() != len(outline) or lengths.min() < _SHORTEST_SIDE * len(outline):
        return None
    parts = (
        outline.take(np.arange(start, start + length + 1), mode="wrap")
        for start, length in zip(starts, lengths, strict=True)
    )
    sides = np.array([resample(part, piece.sides.shape[1]) for part in parts])
    heights = ((sides - sides[:, :1]) / (sides[:, -1:] - sides[:, :1])).imag
    is_same = np.abs(sides - piece.sides).max(axis=1) < _APART * piece.size
    straight = np.where(is_same, piece.straight, np.abs(heights).max(axis=1) < _STRAIGHT)
    return replace(
        piece, sides=sides, straight=tuple(straight.tolist()), photo_corners=piece.to_photo(sides[:, 0])
    )
