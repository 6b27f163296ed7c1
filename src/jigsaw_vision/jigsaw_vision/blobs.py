"""What one photo shows, for those who watch a scan or look at the table again."""

from dataclasses import dataclass
from typing import Literal

from jigsaw_core.geometry import Points
from jigsaw_core.pieces import Piece
from jigsaw_vision.merging.views import Frame, views_of
from jigsaw_vision.survey import Survey


@dataclass(frozen=True, eq=False)
class Blob:
    """Anything piece-like in a photo. "other" is a clump, a built section or something unclear."""

    kind: Literal["piece", "cut off", "other"]
    photo_outline: Points
    outline: Points  # on the table, given a calibration; otherwise pixels with y up
    holes: tuple[Points, ...] = ()  # where the backdrop shows through, in the same frame
    piece: Piece | None = None
    touching: bool = False  # a piece that was split from a neighbour


def blobs_of(survey: Survey, frame: Frame) -> tuple[Blob, ...]:
    blobs = []
    for view in views_of(survey):
        piece = view.as_piece(view.index, frame)
        blobs.append(Blob("piece", view.shape.outline, piece.outline, (), piece, view.shape.touching))
    for shape in survey.others:
        holes = tuple(frame(hole) for hole in shape.holes)
        blobs.append(
            Blob("cut off" if shape.at_border else "other", shape.outline, frame(shape.outline), holes)
        )
    return tuple(blobs)
