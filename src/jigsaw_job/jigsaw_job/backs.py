"""Face-down pieces that the finder passed, because the picture has their cardboard's colour somewhere."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.geometry import Floats, outward_normals
from jigsaw_core.pieces import Piece
from jigsaw_vision.table.faces import body_points, face_colours

RIM_DEPTH = 0.1  # piece sizes
SAME_COLOUR = 16.0  # grey levels
PLAIN_SHARE = 0.9  # of a face; a point of its rim may fall beside a thin tab


def with_backs_marked(pieces: Sequence[Piece], placeless: Collection[int]) -> tuple[Piece, ...]:
    """Mark as face down each plain piece that has no place, unless one that has a place looks the same."""
    if not placeless:
        return tuple(pieces)
    plain = {piece.id: colour for piece in pieces if (colour := _plain_colour(piece)) is not None}
    fronts = np.reshape([colour for piece, colour in plain.items() if piece not in placeless], (-1, 3))
    backs = {p for p, colour in plain.items() if (np.abs(fronts - colour).max(axis=1) > SAME_COLOUR).all()}
    return tuple(replace(piece, face_down=True) if piece.id in backs else piece for piece in pieces)


def _plain_colour(piece: Piece) -> Floats | None:
    rim = piece.outline - RIM_DEPTH * piece.size * outward_normals(piece.outline)
    colours = face_colours(piece, np.append(body_points(piece), rim[::4])[None])
    if colours is None:
        return None
    usual = np.median(colours[0], axis=0)
    return usual if np.mean(np.abs(colours[0] - usual).max(axis=1) < SAME_COLOUR) > PLAIN_SHARE else None
