"""The things in the photos that are no usable piece, and that the user or the robot must know of."""

from collections.abc import Mapping, Sequence

import numpy as np

from jigsaw_core.geometry import Points, contains
from jigsaw_core.pieces import Piece, Reject
from jigsaw_vision.merging.views import Frame
from jigsaw_vision.outlines.curves import breadth, inward_normals, perimeter, respace, smooth
from jigsaw_vision.segmentation.shapes import Shape
from jigsaw_vision.survey import Survey

_PROBES = 24
_UNEXPLAINED = 0.3  # share of the probes

# Lengths are fractions of the usual piece's breadth.
_PROBE_DEPTH = 0.04
_LEAST_BREADTH = 0.55
_CLUMP_BREADTH = 1.25
_THICKNESS = (0.08, 0.4)  # area over the outline's length
_LEAST_WINDING = 1.12  # an outline's length over what is left of it without tabs and sockets
_TAB = 0.15

Other = tuple[Survey, Shape]


def table_rejects(
    others: Sequence[Other], frames: Mapping[Survey, Frame], pieces: Sequence[Piece], size: float
) -> tuple[Reject, ...]:
    """Return, once each, whatever lies on the table where no photo shows a whole piece."""
    known = [piece.outline for piece in pieces]
    circles = np.array([_circle(outline) for outline in known]).reshape(-1, 2)
    rejects = []
    for survey, shape in sorted(others, key=lambda other: (other[1].cut_off, -breadth(other[1].outline))):
        outline = frames[survey](shape.outline)
        centre, radius = _circle(outline)
        near = np.flatnonzero(np.abs(circles[:, 0] - centre) < circles[:, 1].real + radius)
        if not _is_explained(outline, [known[index] for index in near], size):
            rejects.append(Reject(survey.name, shape.outline, outline, _reason(shape, outline, size)))
            known.append(outline)
            circles = np.vstack([circles, (centre, radius)])
    return tuple(rejects)


def photo_rejects(
    others: Sequence[Other], frames: Mapping[Survey, Frame], size: float, repeats: bool
) -> tuple[Reject, ...]:
    """Return what may be pieces, leaving out clutter. Where photos overlap, being cut off is no fault."""
    rejects = []
    for survey, shape in others:
        outline = frames[survey](shape.outline)
        if not (repeats and shape.cut_off) and _may_be_pieces(
            outline, shape.cut_off, size or breadth(outline)
        ):
            rejects.append(Reject(survey.name, shape.outline, outline, _reason(shape, outline, size)))
    return tuple(rejects)


def _circle(outline: Points) -> tuple[complex, float]:
    centre = complex(outline.mean())
    return centre, float(np.abs(outline - centre).max())


def _is_explained(outline: Points, others: Sequence[Points], size: float) -> bool:
    dense = respace(outline, 8 * _PROBES)
    probes = (dense - inward_normals(dense) * _PROBE_DEPTH * size)[::8]  # y is up, so they point out
    for other in others:
        probes = probes[~contains(other, probes)]
    return len(probes) <= _UNEXPLAINED * _PROBES


def _may_be_pieces(outline: Points, cut_off: bool, size: float) -> bool:
    extent, length = breadth(outline) / size, perimeter(outline) / size
    if not _LEAST_BREADTH < extent < (_CLUMP_BREADTH if cut_off else np.inf):
        return False
    points = respace(outline, round(4 * length / _TAB))
    winding = perimeter(points) / perimeter(smooth(points, 4))
    return winding > _LEAST_WINDING and _THICKNESS[0] < extent**2 / length < _THICKNESS[1]


def _reason(shape: Shape, outline: Points, size: float) -> str:
    if shape.cut_off:
        return "it is cut off by the edge of the photo"
    if size and breadth(outline) > _CLUMP_BREADTH * size:
        return "these pieces touch or are joined; move them apart"
    return "it has no four clear corners; if it is a piece, its print may match the backdrop"
