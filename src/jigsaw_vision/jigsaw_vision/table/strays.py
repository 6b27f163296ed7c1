"""Things on the table that the job cannot account for, and where to grip them."""

from collections.abc import Iterable

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, as_pairs
from jigsaw_vision.table.view import TableView

CELLS_PER_PIECE = 64  # things are found on a grid this coarse
KNOWN_MARGIN = 2  # cells around a known outline, for its shadow and its side wall
THINNEST_STRAY = 3  # cells from its middle to its edge
THICKEST_STRAY = CELLS_PER_PIECE / 2  # anything thicker is not made of loose pieces, and is left alone
LIGHT_CHANGE, PLAIN_DIFFERENCE = 0.3, 22.0  # as a share of the expected brightness, plus grey levels


def differs(colours: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Say where two sets of colours are further apart than uneven light explains."""
    allowed = PLAIN_DIFFERENCE + LIGHT_CHANGE * expected.max(axis=-1)
    return (
        np.maximum.reduce([abs(expected[..., c] - colours[..., c].astype(np.float32)) for c in range(3)])
        > allowed
    )


def strays_in_view(
    view: TableView, backdrop: Floats, known: Iterable[Points], piece_size: float
) -> list[complex]:
    """Return a point to grip on each thing that is neither backdrop nor within a `known` outline."""
    cell = piece_size / CELLS_PER_PIECE
    zoom = 1 / (cell * view.scale)
    coarse = cv2.resize(cv2.blur(view.image, (3, 3)), None, fx=zoom, fy=zoom)
    covered = cv2.morphologyEx(differs(coarse, backdrop).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    origin = view.area.low + (1 + 1j) * (cell - 1 / view.scale) / 2
    unknown = covered.copy()
    for outline in known:
        polygon = [as_pairs((outline - origin) / cell).round().astype(np.int32)]
        cv2.fillPoly(unknown, polygon, 0)
        cv2.polylines(unknown, polygon, True, 0, 2 * KNOWN_MARGIN + 1)
    return [origin + spot * cell for spot in _grips(covered, unknown)]


def _grips(covered: np.ndarray, unknown: np.ndarray) -> list[complex]:
    if not unknown.any():
        return []
    _, labels = cv2.connectedComponents(unknown)
    own_depth = _depth(unknown)
    # The grip is deep in the thing, even where most of that thing overlaps a known piece.
    quality = np.minimum(_depth(covered), 2 * own_depth)
    spots = []
    for label in np.unique(labels[own_depth >= THINNEST_STRAY]):
        inside = labels == label
        if own_depth[inside].max() <= THICKEST_STRAY:
            row, col = np.unravel_index(np.argmax(quality * inside), inside.shape)
            spots.append(complex(col, row))
    return spots


def _depth(mask: np.ndarray) -> Floats:
    return cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
