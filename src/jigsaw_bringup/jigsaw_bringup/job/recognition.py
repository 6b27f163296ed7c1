"""Telling which of the scanned pieces a newly photographed one is, and how it now lies."""

from collections.abc import Sequence

import numpy as np

from jigsaw_bringup.job.view import sample_pixels
from jigsaw_core.geometry import Floats, Points, Pose, fit_pose
from jigsaw_core.pieces import Piece

STRIDE = 6
# As shares of a piece's size.
MAX_MISFIT = 0.02
MISFIT_PER_GREY_LEVEL = 2e-4
UNLIKELY_PENALTY = 0.003
SHORTLIST = 12


class Recogniser:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._shapes = _centred(np.array([piece.sides[:, ::STRIDE].ravel() for piece in pieces]))

    def recognise(self, seen: Piece, likely: Sequence[int]) -> tuple[int, Pose] | None:
        """Return a piece and its motion since the scan. Among pieces cut alike, print and `likely` decide."""
        turned = [np.roll(seen.sides, turn, axis=0) for turn in range(4)]
        shapes = _centred(np.array([sides[:, ::STRIDE].ravel() for sides in turned]))
        squares = _power(self._shapes)[:, None] + _power(shapes) - 2 * abs(self._shapes.conj() @ shapes.T)
        misfits = np.sqrt(np.maximum(squares, 0) / shapes.shape[1]) / seen.size
        costs = misfits + UNLIKELY_PENALTY * np.isin(np.arange(len(misfits)), likely, invert=True)[:, None]
        matches = []
        for piece, turn in zip(
            *np.unravel_index(costs.argsort(axis=None)[:SHORTLIST], costs.shape), strict=True
        ):
            if misfits[piece, turn] < MAX_MISFIT:
                pose = fit_pose(self._pieces[piece].sides.ravel(), turned[turn].ravel())
                print_cost = MISFIT_PER_GREY_LEVEL * _print_difference(self._pieces[piece], seen, pose)
                matches.append((costs[piece, turn] + print_cost, int(piece), pose))
        return min(matches, key=lambda match: match[0])[1:] if matches else None


def body_points(piece: Piece) -> Points:
    """Return (m, n) points well inside a piece."""
    radius = np.abs(piece.outline - piece.grip).min()
    return piece.grip + radius * np.outer([0.3, 0.55, 0.8], np.exp(1j * np.linspace(0, 2 * np.pi, 12, False)))


def face_colours(piece: Piece, points: Points) -> Floats | None:
    if piece.face is None:
        return None
    return sample_pixels(piece.face.image, piece.face.to_pixels(points)).astype(np.float32)


def _print_difference(known: Piece, seen: Piece, motion: Pose) -> float:
    points = body_points(known)
    before, now = face_colours(known, points), face_colours(seen, motion.apply(points))
    return 0.0 if before is None or now is None else float(np.abs(before - now).mean())


def _centred(shapes: Points) -> Points:
    return shapes - shapes.mean(axis=1, keepdims=True)


def _power(shapes: Points) -> Floats:
    return (abs(shapes) ** 2).sum(axis=1)
