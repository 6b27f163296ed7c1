"""The colours that a piece showed in the scan, to compare with later photos."""

import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Piece
from jigsaw_core.raster import sample

_RINGS = np.outer([0.2, 0.4, 0.6, 0.8], np.exp(2j * np.pi * np.arange(24) / 24))
_MOST_GLARE = 0.7  # of the way to white


def body_points(piece: Piece) -> Points:
    """Return (m, n) points well inside a piece."""
    return piece.grip + np.abs(piece.outline - piece.grip).min() * _RINGS


def face_colours(piece: Piece, points: Points) -> Floats | None:
    if piece.face is None:
        return None
    return sample(piece.face.image, piece.face.to_pixels(points)).astype(np.float32)


def in_same_light(face: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """Add to whichever is darker the glare that the other has."""
    dull, bright = (face, seen) if face.mean() < seen.mean() else (seen, face)
    glare = min(float(bright.mean() - dull.mean()) / (256 - float(dull.mean())), _MOST_GLARE)
    return dull + glare * (255 - dull), bright
