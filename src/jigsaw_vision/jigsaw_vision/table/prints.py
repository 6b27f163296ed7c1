"""Finding placed pieces by their print, where it is busy enough to hide their seams."""

import cv2
import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_core.offset import Offset
from jigsaw_core.raster import sample
from jigsaw_vision.table.faces import body_points
from jigsaw_vision.table.seams import FEWEST_POINTS, best_shift
from jigsaw_vision.table.sightings import PosedPieces
from jigsaw_vision.table.view import TableView

FINE, COARSE = 2.0, 6.0  # σ in a view's pixels; the detail between them is compared
LEAST_CORRELATION = 0.6
SHIFT_ERROR, TURN_ERROR = 0.15, 1.0  # mm and radians; the turn is not measured


def register_print(view: TableView, expected: PosedPieces) -> tuple[complex, Offset] | None:
    """Find the shift that lays the pieces' scanned faces on the photo, and the point where it holds."""
    faces = [(piece.face, body_points(piece), pose) for piece, pose in expected if piece.face]
    if not faces:
        return None
    points = np.concatenate([pose.apply(own) for _, own, pose in faces])
    shown = view.shows(points, 0.0)
    if shown.sum() < FEWEST_POINTS:
        return None
    scanned = np.concatenate(
        [
            sample(
                _detail(cv2.cvtColor(face.image, cv2.COLOR_BGR2GRAY), 1 / abs(face.step) / view.scale),
                face.to_pixels(own),
            )
            for face, own, _ in faces
        ]
    )
    detail = _detail(view.grey, 1.0)
    shift = best_shift(view, cv2.pyrDown(detail), points[shown], scanned[shown])
    seen, scanned = view.read(detail, points + shift)[shown], scanned[shown]
    if not np.mean(seen * scanned) > LEAST_CORRELATION * seen.std() * scanned.std() > 0:
        return None
    errors = np.square([SHIFT_ERROR, SHIFT_ERROR, TURN_ERROR])
    return complex(points[shown].mean()), Offset(np.array([shift.real, shift.imag, 0.0]), np.diag(errors))


def _detail(grey: np.ndarray, scale: float) -> Floats:
    fine, coarse = (
        cv2.GaussianBlur(grey.astype(np.float32), (0, 0), scale * size) for size in (FINE, COARSE)
    )
    return fine - coarse
