"""Things that the piece finder sees and the job cannot account for, and where to grip them."""

from collections.abc import Iterable

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.area import Area
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Findings

CELLS_PER_PIECE = 64  # things are compared on a grid this coarse
KNOWN_MARGIN = np.ones((5, 5), np.uint8)  # round a known outline, for its shadow and its side wall
THINNEST_STRAY = 3  # cells from its middle to its edge
THICKEST_STRAY = CELLS_PER_PIECE / 2  # anything thicker is not made of loose pieces, and is left alone


def strays_in(area: Area, found: Findings, known: Iterable[Points], piece_size: float) -> list[complex]:
    """Return a point to grip on each thing that was found in an area, and is not within a `known` outline."""
    cell = piece_size / CELLS_PER_PIECE
    covered = np.zeros((int(area.size.imag / cell) + 1, int(area.size.real / cell) + 1), np.uint8)
    explained = covered.copy()
    for reject in found.rejects:
        raster.fill(covered, (reject.outline - area.low) / cell, 1)
        for hole in reject.holes:
            raster.fill(covered, (hole - area.low) / cell, 0)
    for piece in found.pieces:
        raster.fill(covered, (piece.outline - area.low) / cell, 1)
    for outline in known:
        raster.fill(explained, (outline - area.low) / cell, 1)
    return [
        area.low + spot * cell for spot in _grips(covered, covered & ~cv2.dilate(explained, KNOWN_MARGIN))
    ]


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
