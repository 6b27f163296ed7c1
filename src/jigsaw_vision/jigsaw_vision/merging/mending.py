"""Corrections to single pieces that only the rest of the puzzle can show to be needed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, as_pairs, as_points, resample
from jigsaw_core.pieces import SIDE_POINTS, Piece
from jigsaw_vision.merging.outliers import GRID_SHARE
from jigsaw_vision.outlines.corners import split_at
from jigsaw_vision.outlines.curves import breadth, peaks, respace, turning
from jigsaw_vision.outlines.sides import bow, is_straight

# Lengths are fractions of a piece's size.
_SURELY_STRAIGHT = 0.008
_BORDER_SPREAD = 8.0  # times the upper quartile of the border sides' bows
_SAME_CORNER = 0.1
_ORDINARY_FORM, _ODD_FORM = 1.6, 2.5  # times what nine pieces in ten stay within
_USUAL_SIZE = 0.2  # log ratio; a piece of another size may truly have another form
_LEAST_SPREAD = 0.04
_BLUNTEST = 0.7  # four new corners against the old ones
_BEND_ARM, _LEAST_BEND, _MAX_BENDS = 5, 0.15, 24  # points of an outline, radians, and how many
_LEAST_PIECES = 12


def with_true_borders(pieces: Sequence[Piece]) -> list[Piece]:
    """Unmark the gentle curves that pass for straight until the puzzle's real border shows how true it is."""
    bows = {
        (piece, side): _border_bow(piece.sides[side], piece.size)
        for piece in pieces
        for side in range(4)
        if piece.straight[side]
    }
    limit = max(_SURELY_STRAIGHT, _BORDER_SPREAD * np.percentile(list(bows.values()), 75)) if bows else 0
    return [
        replace(piece, straight=tuple(bool(bows.get((piece, side), np.inf) < limit) for side in range(4)))
        for piece in pieces
    ]


def _border_bow(side: Points, size: float) -> float:
    """A bite out of a border side tilts the line of best fit, but leaves most of it on its convex hull."""
    hull = as_points(cv2.convexHull(as_pairs(side - side[0]).astype(np.float32))[:, 0]) + side[0]
    directions = np.exp(-1j * np.angle(np.roll(hull, 1) - hull))
    offsets = np.abs(((side[:, None] - hull) * directions).imag)
    return min(bow(side, size), float(np.median(offsets, axis=0).min()) / size)


def with_mended_corners(pieces: Sequence[Piece]) -> list[Piece]:
    """In a puzzle of parallelograms, choose again among the bends of a piece whose corners make none."""
    if sum(piece.four_sided for piece in pieces) < max(_LEAST_PIECES, GRID_SHARE * len(pieces)):
        return list(pieces)
    forms = _forms(np.array([piece.corners for piece in pieces]).T)
    usual = np.median(forms, axis=0) * [0, 0, 1, 1]
    spread = np.maximum(np.percentile(np.abs(forms - usual), 90, axis=0), _LEAST_SPREAD)

    def mended(piece: Piece, form: Floats) -> Piece:
        odd = np.abs(form - usual) > _ODD_FORM * spread
        usual_size = abs(np.log(breadth(piece.outline)) - usual[2:].mean()) < _USUAL_SIZE
        # A true piece may be unusually short or long, but is seldom crooked.
        sharpness = _BLUNTEST if odd[:2].any() else 1.0
        if (
            (odd.any() or not piece.four_sided)
            and usual_size
            and (better := _recornered(piece, usual, spread, sharpness))
        ):
            return better
        return piece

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
    if (
        piece.four_sided
        and np.abs(outline[chosen, None] - piece.corners).min(axis=1).max() < _SAME_CORNER * piece.size
    ):
        return None
    sides = np.array([resample(stretch, SIDE_POINTS) for stretch in split_at(outline, chosen)])
    straight = tuple(is_straight(side, piece.size) for side in sides)
    return replace(
        piece, sides=sides, straight=straight, photo_corners=piece.to_photo(sides[:, 0]), four_sided=True
    )
