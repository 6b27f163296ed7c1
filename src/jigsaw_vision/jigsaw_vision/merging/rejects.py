"""The things in the photos that are no usable piece, and that the user or the robot must know of."""

from collections.abc import Mapping, Sequence

import numpy as np

from jigsaw_core.geometry import Points, contains
from jigsaw_core.pieces import Piece, Reject, RejectKind
from jigsaw_vision.faces import lay_face
from jigsaw_vision.merging.views import Frame
from jigsaw_vision.outlines.curves import breadth, inward_normals, respace
from jigsaw_vision.segmentation.shapes import Shape
from jigsaw_vision.segmentation.thresholds import LIKELY, SURE
from jigsaw_vision.survey import Survey

_PROBES = 24
_UNEXPLAINED = 0.3  # share of the probes

# Lengths are fractions of the usual piece's breadth.
_PROBE_DEPTH = 0.04
_USUAL = 0.15
_OVERLAPPED, _TWO_PIECES = 1.1, 1.35

REASONS: dict[RejectKind, str] = {
    "section": "these pieces are already joined; take them apart to have them placed",
    "overlapping": "it overlaps another piece; move them apart",
    "touching": "these pieces touch or overlap; move them apart",
    "cut off": "it is cut off by the edge of the photo",
    "too small": "it is too small in the photo to trace; take closer photos",
    "blurred": "it is blurred; hold the camera still, and focus on the pieces",
    "glare": "glare hides its edge; move the light or the camera",
    "unclear": "its outline is unclear; if it is a piece, its print may match the backdrop",
}

Other = tuple[Survey, Shape]


def table_rejects(
    others: Sequence[Other], frames: Mapping[Survey, Frame], pieces: Sequence[Piece], size: float
) -> tuple[Reject, ...]:
    """Return, once each, whatever lies on the table where no photo shows a whole piece."""
    known = [piece.outline for piece in pieces]
    circles = np.array([_circle(outline) for outline in known]).reshape(-1, 2)
    rejects = []
    seen = (other for other in others if other[1].certainty > SURE or _has_piece_form(*other, frames, size))
    for survey, shape in sorted(seen, key=lambda other: (other[1].at_border, -breadth(other[1].outline))):
        outline = frames[survey](shape.outline)
        centre, radius = _circle(outline)
        near = np.flatnonzero(np.abs(circles[:, 0] - centre) < circles[:, 1].real + radius)
        if not _is_explained(outline, [known[index] for index in near], size):
            rejects.append(_reject(survey, shape, frames[survey], size))
            known.append(outline)
            circles = np.vstack([circles, (centre, radius)])
    return tuple(rejects)


def photo_rejects(
    others: Sequence[Other], frames: Mapping[Survey, Frame], size: float, repeats: bool
) -> tuple[Reject, ...]:
    """Return what may be pieces, leaving out clutter. Where photos overlap, being cut off is no fault."""
    return tuple(
        _reject(survey, shape, frames[survey], size)
        for survey, shape in others
        if not (repeats and shape.kind == "cut off")
        and (shape.is_piece_like or _has_piece_form(survey, shape, frames, size))
    )


def _has_piece_form(survey: Survey, shape: Shape, frames: Mapping[Survey, Frame], size: float) -> bool:
    """Say whether a shape, however faint, has an edge with four corners and tabs, and the usual size."""
    usual = abs(breadth(frames[survey](shape.outline)) - size) < _USUAL * size
    return usual and shape.corners is not None and shape.has_tabs and shape.edge_clarity > LIKELY


def _circle(outline: Points) -> tuple[complex, float]:
    centre = complex(outline.mean())
    return centre, float(np.abs(outline - centre).max())


def _is_explained(outline: Points, others: Sequence[Points], size: float) -> bool:
    dense = respace(outline, 8 * _PROBES)
    probes = (dense - inward_normals(dense) * _PROBE_DEPTH * size)[::8]  # y is up, so they point out
    for other in others:
        probes = probes[~contains(other, probes)]
    return len(probes) <= _UNEXPLAINED * _PROBES


def _reject(survey: Survey, shape: Shape, frame: Frame, size: float) -> Reject:
    outline, kind = frame(shape.outline), shape.kind
    if kind == "piece":  # the other pieces showed it to be none
        large = breadth(outline) / size
        kind = (
            "touching"
            if large > _TWO_PIECES
            else "overlapping"
            if large > _OVERLAPPED or shape.touching
            else "unclear"
        )
    cutting = survey.cuttings.get(shape) if kind == "section" else None
    face = lay_face(cutting, shape.outline, outline) if cutting else None
    return Reject(
        survey.name, shape.outline, outline, REASONS[kind], kind, tuple(map(frame, shape.holes)), face
    )
