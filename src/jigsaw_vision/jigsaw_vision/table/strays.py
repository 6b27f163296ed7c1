"""Things that the piece finder sees and the job cannot account for, and where to grip them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.area import Area
from jigsaw_core.geometry import Floats, Points, signed_area
from jigsaw_core.pieces import Findings, Reject

CELLS_PER_PIECE = 64  # things are compared on a grid this coarse
KNOWN_MARGIN = np.ones((5, 5), np.uint8)  # round a known outline, for its shadow and its side wall
THINNEST_STRAY = 3  # cells from its middle to its edge
THICKEST_STRAY = CELLS_PER_PIECE / 2  # anything thicker is not made of loose pieces, and is left alone
LARGEST_PIECE = 0.8  # of the square of piece_size, which a round piece would fill
WELL_INSIDE = 0.75  # piece sizes from the edge of a photo
CUT_OFF = 1.0  # mm from it


def loose_pieces(found: Findings, piece_size: float, built: Area | None) -> Findings:
    """Leave out what lies on the `built` puzzle, and reject whatever is too large to be one piece."""
    pieces, rejects = [], list(found.rejects)
    for piece in found.pieces:
        if abs(signed_area(piece.outline)) > LARGEST_PIECE * piece_size**2:
            reason = "it is larger than the machine file's piece_size"
            rejects.append(Reject(piece.photo, piece.to_photo(piece.outline), piece.outline, reason))
        elif not (built and built.contains(piece.grip)):
            pieces.append(piece)
    return replace(
        found,
        pieces=tuple(replace(piece, id=number) for number, piece in enumerate(pieces)),
        rejects=tuple(each for each in rejects if not (built and built.contains(each.outline.mean()))),
    )


def without_edge_artefacts(found: Findings, frames: Sequence[Area], piece_size: float) -> Findings:
    """Leave out a piece that the edge of one photo cuts off, if another has that place near its middle."""

    def is_seen_better(outline: Points, frame: Area) -> bool:
        middle = frame.grown(-min(WELL_INSIDE * piece_size, frame.size.real / 3, frame.size.imag / 3))
        return middle.contains(outline.mean()) and bool(frame.grown(-CUT_OFF).encloses(outline).all())

    rejects = (
        each
        for each in found.rejects
        if each.kind != "cut off"
        or abs(signed_area(each.outline)) > LARGEST_PIECE * piece_size**2
        or not any(is_seen_better(each.outline, frame) for frame in frames)
    )
    return replace(found, rejects=tuple(rejects))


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
