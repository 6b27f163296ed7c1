"""Telling which of the scanned pieces a newly photographed outline is, and how it now lies."""

from collections.abc import Callable, Sequence, Set

import numpy as np

from jigsaw_core.geometry import (
    Points,
    Pose,
    fit_pose,
    outward_normals,
    resample_closed,
    rigid_slopes,
    signed_area,
)
from jigsaw_core.offset import motion_about
from jigsaw_core.pieces import Piece
from jigsaw_vision.table.faces import body_points, face_colours, in_same_light

RING_POINTS = 96
FIT_POINTS = 384
FIT_STEPS = 5
SHORTLIST = 6
FITTED_SHARE = 0.8  # of an outline; a hair may spoil the rest

# Misfits, as shares of a piece's size.
MAX_MISFIT = 0.01
MISFIT_PER_GREY_LEVEL = 2e-4
UNLIKELY_PENALTY = 0.002

Colours = Callable[[Points], np.ndarray | None]  # what the new photo shows at points on the table


class Recogniser:
    """Compares whole outlines, so it does not matter whether the new photo shows the same four corners."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._rings = np.array([_ring(piece.outline, RING_POINTS) for piece in pieces])
        centred = self._rings - self._rings.mean(axis=1, keepdims=True)
        self._spectra, self._powers = np.fft.fft(centred).conj(), (abs(centred) ** 2).sum(axis=1)

    def recognise(
        self, outline: Points, colours: Colours, likely: Sequence[int], excluded: Set[int] = frozenset()
    ) -> tuple[int, Pose] | None:
        """Return a piece and its motion since the scan. Among pieces cut alike, print and `likely` decide."""
        ring, dense = _ring(outline, RING_POINTS), _ring(outline, FIT_POINTS)
        # For each piece and each starting point, how far the rings are apart after the best turn.
        apart = self._powers[:, None] - 2 * abs(np.fft.ifft(self._spectra * np.fft.fft(ring - ring.mean())))
        nearest = apart.min(axis=1)
        nearest[list(excluded)] = np.inf
        shortlist = {*nearest.argsort()[:SHORTLIST].tolist(), *sorted(likely, key=nearest.item)[:SHORTLIST]}
        matches = []
        for number in sorted(shortlist - excluded):
            piece = self._pieces[number]
            for start in _best_starts(apart[number]):
                pose, misfit = _refine(piece, dense, fit_pose(self._rings[number], np.roll(ring, -start)))
                if misfit < MAX_MISFIT:
                    cost = misfit + MISFIT_PER_GREY_LEVEL * _print_difference(piece, pose, colours)
                    matches.append((cost + UNLIKELY_PENALTY * (number not in likely), number, pose))
        return min(matches, key=lambda match: match[0])[1:] if matches else None


def _ring(outline: Points, count: int) -> Points:
    """Return evenly spaced points that run clockwise."""
    return resample_closed(outline if signed_area(outline) < 0 else outline[::-1], count)


def _best_starts(apart: np.ndarray) -> list[int]:
    """Return the best start in each quarter of the ring. A piece with a tab unseen fits all four alike."""
    quarter = len(apart) // 4
    starts = (int(apart.argmin()) - quarter // 2 + np.arange(4 * quarter).reshape(4, quarter)) % len(apart)
    return [int(row[apart[row].argmin()]) for row in starts]


def _refine(piece: Piece, targets: Points, pose: Pose) -> tuple[Pose, float]:
    """Improve a pose by nearest points, and return it with its misfit."""
    normals, centre = outward_normals(targets), complex(targets.mean())
    for _ in range(FIT_STEPS):
        points = pose.apply(piece.outline[::4])
        nearest = np.abs(points[:, None] - targets).argmin(axis=1)
        apart = ((targets[nearest] - points) * normals[nearest].conj()).real
        weights = 1 / np.hypot(1, apart / (2 * np.median(abs(apart)) + 1e-6))
        model = rigid_slopes(points - centre, normals[nearest])
        step = np.linalg.lstsq(model * weights[:, None], apart * weights, rcond=None)[0]
        pose = pose.then(motion_about(centre, step))
    return pose, float(np.quantile(abs(apart), FITTED_SHARE)) / piece.size


def _print_difference(piece: Piece, pose: Pose, colours: Colours) -> float:
    points = body_points(piece)
    face, seen = face_colours(piece, points), colours(pose.apply(points))
    if face is None or seen is None:
        return 0.0
    return float(np.abs(np.subtract(*in_same_light(face, seen.astype(np.float32)))).mean())
