"""Pieces that show their blank back."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, outward_normals
from jigsaw_core.pieces import Piece
from jigsaw_core.raster import sample

_DEPTHS = np.array([0.05, 0.1])  # inside the outline, in piece sizes
_LEAST_PIECES = 12  # fewer say too little about the picture's colours
# Colours are CIE Lab, with lightness halved because it varies with the lighting.
_BLANK = 3.0  # the most that a back's colour varies
_SAME_COLOUR = 5.0
_CARDBOARD_CHROMA = 35.0
_CONTINUED = 0.4  # the share of a side that must have a plain piece's colour, for it to be its neighbour


def with_faces_down(pieces: Sequence[Piece]) -> list[Piece]:
    """Mark the blank pieces whose colour the picture lacks.

    A plain patch of picture runs on into the sides of printed pieces, if only by way of other plain ones.
    """
    if len(pieces) < _LEAST_PIECES or any(piece.face is None for piece in pieces):
        return list(pieces)
    edges = np.array([piece.sides[:, 6:-6:6] for piece in pieces])
    depths = np.array([piece.size * _DEPTHS for piece in pieces])[:, None, None]
    inner = edges[..., 1:-1, None] - outward_normals(edges)[..., 1:-1, None] * depths
    rims = np.array(list(map(_colours, pieces, inner)))  # (pieces, sides, points, 3)
    lab = cv2.cvtColor(rims.reshape(len(pieces), -1, 3).astype(np.float32) / 255, cv2.COLOR_BGR2Lab)
    rims = lab.reshape(rims.shape) * [0.5, 1, 1]
    colours = np.median(rims, axis=(1, 2))
    spreads = np.percentile(np.linalg.norm(rims - colours[:, None, None], axis=-1), 90, axis=(1, 2))
    blank = (spreads < _BLANK) & (np.linalg.norm(colours[:, 1:], axis=1) < _CARDBOARD_CHROMA)
    if blank.mean() > 0.75:  # a plain puzzle, or all its backs
        return list(pieces)
    down, known = blank.copy(), ~blank
    while known.any():
        sides, known = rims[known].reshape(-1, *rims.shape[2:]), np.zeros_like(known)
        for index in np.flatnonzero(down):
            alike = np.linalg.norm(sides - colours[index], axis=-1) < _SAME_COLOUR
            known[index] = (alike.mean(axis=1) > _CONTINUED).sum() >= 2
        down &= ~known
    return [
        replace(piece, face_down=True) if flag else piece for piece, flag in zip(pieces, down, strict=True)
    ]


def _colours(piece: Piece, points: Points) -> Floats:
    assert piece.face is not None
    return sample(cv2.blur(piece.face.image, (3, 3)), piece.face.to_pixels(points.reshape(4, -1)))
