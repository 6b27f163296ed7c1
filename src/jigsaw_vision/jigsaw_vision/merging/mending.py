"""Corrections to single pieces that only the rest of the puzzle can show to be needed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from jigsaw_core.geometry import Floats, Points, contains, resample
from jigsaw_core.pieces import SIDE_POINTS, Piece
from jigsaw_vision.outlines.corners import split_at
from jigsaw_vision.outlines.curves import breadth, peaks, respace, turning
from jigsaw_vision.outlines.sides import bow, is_straight

# Lengths are fractions of a piece's size.
_SURELY_STRAIGHT = 0.008
_BORDER_SPREAD = 8.0  # times the upper quartile of the border sides' bows
_LOST_CORNER = (0.1, 0.5)  # how far a piece with one is from a parallelogram; more would take a tab too
_CORNER_SPREAD = 2.0  # times what nine pieces in ten stay within
_ORDINARY_FORM, _ODD_FORM = 1.6, 2.5  # likewise
_USUAL_SIZE = 0.2  # log ratio; a piece of another size may truly have another form
_LEAST_SPREAD = 0.04
_BLUNTEST = 0.7  # four new corners against the old ones
_BEND_ARM, _LEAST_BEND, _MAX_BENDS = 5, 0.15, 24  # points of an outline, radians, and how many
_LEAST_PIECES = 12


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


def with_mended_corners(pieces: Sequence[Piece]) -> list[Piece]:
    """In a puzzle of parallelograms, mend corners that are mistaken, torn off or lost in the backdrop."""
    if len(pieces) < _LEAST_PIECES:
        return list(pieces)
    forms = _forms(np.array([piece.corners for piece in pieces]).T)
    usual = np.median(forms, axis=0) * [0, 0, 1, 1]
    spread = np.maximum(np.percentile(np.abs(forms - usual), 90, axis=0), _LEAST_SPREAD)
    least_twist = max(_LOST_CORNER[0], _CORNER_SPREAD * spread[0])

    def mended(piece: Piece, form: Floats) -> Piece:
        odd = np.abs(form - usual) > _ODD_FORM * spread
        usual_size = abs(np.log(breadth(piece.outline)) - usual[2:].mean()) < _USUAL_SIZE
        # A true piece may be unusually short or long, but is seldom crooked.
        sharpness = _BLUNTEST if odd[:2].any() else 1.0
        if odd.any() and usual_size and (better := _recornered(piece, usual, spread, sharpness)):
            return better
        return _completed(piece) if least_twist < form[0] < _LOST_CORNER[1] else piece

    return list(map(mended, pieces, forms))


def _forms(quads: Points) -> Floats:
    """Return the twist, skew, and log width and length of (4, n) corners."""
    first, second, third, fourth = quads
    across, down = (second - first + third - fourth) / 2, (fourth - first + third - second) / 2
    lengths = np.sort(np.abs([across, down]), axis=0) + 1e-9
    twists = np.abs(first + third - second - fourth) / lengths.mean(axis=0)
    return np.column_stack([twists, np.abs(np.angle(down * across.conj() * 1j)), *np.log(lengths)])


def _recornered(piece: Piece, usual: Floats, spread: Floats, sharpness: float) -> Piece | None:
    """Return the piece with other bends for corners, if they give it the usual form.

    They must turn at least `sharpness` times as far as its present corners do.
    """
    outline = respace(piece.outline)
    turn = -turning(outline, _BEND_ARM)  # y is up
    bends = peaks(turn, _BEND_ARM, _LEAST_BEND)
    bends = np.sort(bends[np.argsort(-turn[bends])[:_MAX_BENDS]])
    choices = np.array(list(combinations(bends, 4)), np.intp).reshape(-1, 4)
    oddness = np.abs(_forms(outline[choices].T) - usual) / spread
    present = turn[np.abs(outline[:, None] - piece.corners).argmin(axis=0)].sum()
    sharp = turn[choices].sum(axis=1) >= sharpness * present
    ordinary = np.flatnonzero(sharp & (oddness.max(axis=1) < _ORDINARY_FORM))
    if not len(ordinary):
        return None
    chosen = choices[ordinary[((oddness**2).sum(axis=1) - turn[choices].sum(axis=1))[ordinary].argmin()]]
    if np.abs(outline[chosen, None] - piece.corners).min(axis=1).max() < _LOST_CORNER[0] * piece.size:
        return None
    sides = np.array([resample(stretch, SIDE_POINTS) for stretch in split_at(outline, chosen)])
    to_photo = np.polyfit((piece.corners - piece.grip).conj(), piece.photo_corners, 1)
    photo_corners = np.polyval(to_photo, (sides[:, 0] - piece.grip).conj())
    straight = tuple(is_straight(side, piece.size) for side in sides)
    return replace(piece, sides=sides, straight=straight, photo_corners=photo_corners)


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
