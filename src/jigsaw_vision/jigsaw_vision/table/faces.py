"""The colours that a piece showed in the scan, to compare with later photos."""

import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Piece
from jigsaw_core.raster import sample

_RINGS = np.outer([0.3, 0.55, 0.8], np.exp(2j * np.pi * np.arange(12) / 12))


def body_points(piece: Piece) -> Points:
    """Return (m, n) points well inside a piece."""
    return piece.grip + np.abs(piece.outline - piece.grip).min() * _RINGS


def face_colours(piece: Piece, points: Points) -> Floats | None:
    if piece.face is None:
        return None
    return sample(piece.face.image, piece.face.to_pixels(points)).astype(np.float32)
