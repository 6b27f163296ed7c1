"""One photo's view of a piece, placed in the pieces' frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from jigsaw_core.geometry import Points
from jigsaw_core.pieces import Piece
from jigsaw_vision.faces import lay_face
from jigsaw_vision.outlines.corners import Corners
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.outlines.sides import find_grip, trace_sides
from jigsaw_vision.segmentation.shapes import Shape
from jigsaw_vision.survey import Survey

Frame = Callable[[Points], Points]  # from a photo's pixels to the pieces' y-up frame


@dataclass(frozen=True, eq=False)
class View:
    survey: Survey
    index: int  # among the survey's pieces

    @property
    def shape(self) -> Shape:
        return self.survey.pieces[self.index]

    @property
    def corners(self) -> Corners:
        assert self.shape.corners is not None
        return self.shape.corners

    @cached_property
    def centre(self) -> complex:
        return complex(self.shape.outline.mean())

    @cached_property
    def breadth(self) -> float:
        return breadth(self.shape.outline)

    @property
    def drawbacks(self) -> tuple[bool, float]:
        """Least for the best view: one that touches nothing, where the walls show least."""
        return self.shape.touching, abs(self.centre - self.survey.centre)

    def as_piece(self, number: int, frame: Frame) -> Piece:
        shape, cutting = self.shape, self.survey.cuttings[self.index]
        sides, straight = trace_sides(shape.outline, self.corners.indices)
        placed = frame(sides)
        outline = placed[:, :-1].ravel()
        face = lay_face(cutting, sides[:, :-1].ravel(), outline) if cutting else None
        return Piece(number, self.survey.name, sides[:, 0].copy(), placed, straight, find_grip(outline), face)


def views_of(survey: Survey) -> list[View]:
    return [View(survey, index) for index in range(len(survey.pieces))]
