"""The things in the photos that are no usable piece, and that the user or the robot must know of."""

from collections.abc import Mapping, Sequence

import numpy as np

from jigsaw_core.geometry import Points
from jigsaw_core.pieces import Piece, Reject
from jigsaw_vision.curves import breadth, contains, inward_normals, perimeter, respace
from jigsaw_vision.shapes import Shape
from jigsaw_vision.survey import Survey
from jigsaw_vision.views import Frame, View

_PROBES = 24
_PROBE_DEPTH = 0.04  # of a piece's breadth, inside an outline
_EXPLAINED = 0.7  # share of the probes
_LEAST_BREADTH = 0.55  # of a piece's
_CLUMP_BREADTH = 1.25
_LEAST_WINDING = 4.8  # an outline's length over its breadth; a square's is 4
_THICKNESS = (0.07, 0.45)  # its area over its length, in a piece's breadths


def table_rejects(frames: Mapping[Survey, Frame], pieces: Sequence[Piece]) -> tuple[Reject, ...]:
    """Return, once each, whatever lies on the table where no photo shows a whole piece."""
    shapes = [(survey, shape) for survey in frames for shape in survey.others]
    shapes.sort(key=lambda entry: (entry[1].cut_off, -breadth(entry[1].outline)))
    known = [piece.outline for piece in pieces]
    size = float(np.median([breadth(outline) for outline in known])) if known else 0.0
    circles = np.array([_circle(outline) for outline in known]).reshape(-1, 2)
    rejects = []
    for survey, shape in shapes:
        outline = frames[survey](shape.outline)
        centre, radius = _circle(outline)
        near = np.flatnonzero(np.abs(circles[:, 0] - centre) < (circles[:, 1] + radius).real)
        if not _is_explained(outline, [known[index] for index in near], size):
            rejects.append(Reject(survey.name, shape.outline, outline, _reason(shape, outline, size)))
            known.append(outline)
            circles = np.vstack([circles, (centre, radius)])
    return tuple(rejects)


def photo_rejects(frames: Mapping[Survey, Frame], views: Sequence[View]) -> tuple[Reject, ...]:
    """Return what may be pieces, leaving out clutter."""
    usual = float(np.median([view.breadth for view in views])) if views else 0.0
    return tuple(
        Reject(survey.name, shape.outline, frame(shape.outline), _reason(shape, shape.outline, usual))
        for survey, frame in frames.items()
        for shape in survey.others
        if _may_be_pieces(shape, usual or breadth(shape.outline))
    )


def _circle(outline: Points) -> tuple[complex, float]:
    centre = complex(outline.mean())
    return centre, float(np.abs(outline - centre).max())


def _is_explained(outline: Points, others: Sequence[Points], size: float) -> bool:
    dense = respace(outline, 8 * _PROBES)
    probes = list((dense - inward_normals(dense) * _PROBE_DEPTH * size)[::8])  # the frame is mirrored
    for other in others:
        probes = [probe for probe in probes if not contains(other, probe)]
    return len(probes) <= (1 - _EXPLAINED) * _PROBES


def _may_be_pieces(shape: Shape, size: float) -> bool:
    extent, length = breadth(shape.outline), perimeter(respace(shape.outline))
    if shape.cut_off and extent > _CLUMP_BREADTH * size:
        return False
    thickness = extent**2 / length / size
    return (
        extent > _LEAST_BREADTH * size
        and length > _LEAST_WINDING * extent
        and _THICKNESS[0] < thickness < _THICKNESS[1]
    )


def _reason(shape: Shape, outline: Points, size: float) -> str:
    if shape.cut_off:
        return "it is cut off by the edge of the photo"
    if size and breadth(outline) > _CLUMP_BREADTH * size:
        return "these pieces touch or are joined; move them apart"
    return "it has no four clear corners; if it is a piece, its print may match the backdrop"
