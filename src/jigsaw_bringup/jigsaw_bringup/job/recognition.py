"""Telling which of the scanned pieces a newly photographed one is, and how it now lies."""

from collections.abc import Sequence

import numpy as np

from jigsaw_bringup.job.view import sample_pixels
from jigsaw_core.geometry import Floats, Points, Pose, fit_pose, outward_normals
from jigsaw_core.pieces import Piece
from jigsaw_motion.tracking import motion_about, motion_model

STRIDE = 6
# As shares of a piece's size.
MAX_MISFIT = 0.01
MISFIT_PER_GREY_LEVEL = 2e-4
UNLIKELY_PENALTY = 0.002
LIKELY_HEAD_START = 0.1
SHORTLIST = 6
FIT_STEPS = 4


class Recogniser:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._shapes = _centred(np.array([piece.sides[:, ::STRIDE].ravel() for piece in pieces]))

    def recognise(self, seen: Piece, likely: Sequence[int]) -> tuple[int, Pose] | None:
        """Return a piece and its motion since the scan. Among pieces cut alike, print and `likely` decide."""
        turned = [np.roll(seen.sides, turn, axis=0) for turn in range(4)]
        shapes = _centred(np.array([sides[:, ::STRIDE].ravel() for sides in turned]))
        rough = _power(self._shapes)[:, None] - 2 * abs(self._shapes.conj() @ shapes.T)
        rough[list(likely)] -= LIKELY_HEAD_START * seen.size**2
        matches = []
        for number, turn in zip(
            *np.unravel_index(rough.argsort(axis=None)[:SHORTLIST], rough.shape), strict=True
        ):
            piece = self._pieces[number]
            pose, misfit = _fit_outline(piece, seen, fit_pose(piece.sides.ravel(), turned[turn].ravel()))
            if misfit < MAX_MISFIT:
                cost = misfit + MISFIT_PER_GREY_LEVEL * _print_difference(piece, seen, pose)
                matches.append((cost + UNLIKELY_PENALTY * (number not in likely), int(number), pose))
        return min(matches, key=lambda match: match[0])[1:] if matches else None


def body_points(piece: Piece) -> Points:
    """Return (m, n) points well inside a piece."""
    radius = np.abs(piece.outline - piece.grip).min()
    return piece.grip + radius * np.outer([0.3, 0.55, 0.8], np.exp(1j * np.linspace(0, 2 * np.pi, 12, False)))


def face_colours(piece: Piece, points: Points) -> Floats | None:
    if piece.face is None:
        return None
    return sample_pixels(piece.face.image, piece.face.to_pixels(points)).astype(np.float32)


def _fit_outline(known: Piece, seen: Piece, pose: Pose) -> tuple[Pose, float]:
    """Refine a pose by nearest points, deaf to a hair or a misplaced corner. Return it and its misfit."""
    targets, normals = seen.sides.ravel(), outward_normals(seen.sides).ravel()
    probes = known.sides[:, STRIDE // 2 :: STRIDE].ravel()
    for _ in range(FIT_STEPS):
        points = pose.apply(probes)
        nearest = np.abs(points[:, None] - targets).argmin(axis=1)
        apart = ((targets[nearest] - points) * normals[nearest].conj()).real
        weights = 1 / np.hypot(1, apart / (2 * np.median(abs(apart)) + 1e-6))
        model = motion_model(points - seen.grip, normals[nearest])
        step = np.linalg.lstsq(model * weights[:, None], apart * weights, rcond=None)[0]
        pose = pose.then(motion_about(seen.grip, step))
    return pose, float(np.quantile(abs(apart), 0.85)) / seen.size


def _print_difference(known: Piece, seen: Piece, motion: Pose) -> float:
    points = body_points(known)
    before, now = face_colours(known, points), face_colours(seen, motion.apply(points))
    return 0.0 if before is None or now is None else float(np.abs(before - now).mean())


def _centred(shapes: Points) -> Points:
    return shapes - shapes.mean(axis=1, keepdims=True)


def _power(shapes: Points) -> Floats:
    return (abs(shapes) ** 2).sum(axis=1)
