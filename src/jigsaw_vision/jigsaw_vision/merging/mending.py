"""Corrections to single pieces that only the rest of the puzzle can show to be needed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.geometry import Points, contains, resample
from jigsaw_core.pieces import SIDE_POINTS, Piece
from jigsaw_vision.outlines.sides import bow

# Lengths are fractions of a piece's size.
_SURELY_STRAIGHT = 0.008
_BORDER_SPREAD = 8.0  # times the upper quartile of the border sides' bows
_LOST_CORNER = (0.1, 0.5)  # how far a piece with one is from a parallelogram; more would take a tab too
_CORNER_SPREAD = 2.0  # times what nine pieces in ten stay within
_LEAST_PIECES = 20


def with_true_borders(pieces: Sequence[Piece]) -> list[Piece]:
    """Unmark the gentle curves that pass for straight until the puzzle's real border shows how true it is."""
    bows = {
        (piece, side): bow(piece.sides[side], piece.size)
        for piece in pieces
        for side in range(4)
        if piece.straight[side]
    }
    limit = max(_SURELY_STRAIGHT, _BORDER_SPREAD * np.percentile(list(bows.values()), 75)) if bows else 0
    return [
        replace(piece, straight=tuple(bool(bows.get((piece, side), np.inf) < limit) for side in range(4)))
        for piece in pieces
    ]


def with_lost_corners(pieces: Sequence[Piece]) -> list[Piece]:
    """In a puzzle of parallelograms, restore a corner that is torn off or printed like the backdrop."""
    if len(pieces) < _LEAST_PIECES:
        return list(pieces)
    twists = [abs(_completions(piece.corners)[0] - piece.corners[0]) / piece.size for piece in pieces]
    least = max(_LOST_CORNER[0], _CORNER_SPREAD * np.percentile(twists, 90))
    return [
        _completed(piece) if least < twist < _LOST_CORNER[1] else piece
        for piece, twist in zip(pieces, twists, strict=True)
    ]


def _completions(corners: Points) -> Points:
    """Return where each corner would make a parallelogram with the other three."""
    return corners[[3, 0, 1, 2]] + corners[[1, 2, 3, 0]] - corners[[2, 3, 0, 1]]


def _completed(piece: Piece) -> Piece:
    """Of the corners that the outline falls short of, replace the one opposite the truest right angle."""
    edges, completions = piece.sides[:, -1] - piece.corners, _completions(piece.corners)
    skews = np.roll(np.abs(np.angle(edges / np.roll(edges, 1) * 1j)), 2)
    middle = piece.corners.mean()
    farther = np.abs(completions - middle) > np.abs(piece.corners - middle)
    short = farther & ~contains(piece.outline, completions)
    if not short.any():
        return piece
    lost = np.where(short, skews, np.inf).argmin()
    corner = completions[lost]
    path = np.concatenate([piece.sides[lost - 1], piece.sides[lost]])
    near = np.flatnonzero(np.abs(path - corner) <= 1.01 * abs(piece.corners[lost] - corner))
    sides, photo_corners = piece.sides.copy(), piece.photo_corners.copy()
    sides[lost - 1] = resample(np.append(path[: near[0]], corner), SIDE_POINTS)
    sides[lost] = resample(np.append(corner, path[near[-1] + 1 :]), SIDE_POINTS)
    photo_corners[lost] = _completions(photo_corners)[lost]
    return replace(piece, sides=sides, photo_corners=photo_corners)
