"""One photo's view of a piece, placed in the pieces' frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jigsaw_core.geometry import Points, resample
from jigsaw_core.pieces import SIDE_POINTS, Piece
from jigsaw_vision.faces import Cutting, lay_face
from jigsaw_vision.outlines.corners import corner_candidates, split_at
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
    def cutting(self) -> Cutting | None:
        return self.survey.cuttings.get(self.shape)

    @cached_property
    def centre(self) -> complex:
        return complex(self.shape.outline.mean())

    @cached_property
    def breadth(self) -> float:
        return breadth(self.shape.outline)

    @property
    def drawbacks(self) -> tuple[bool, bool, float]:
        """Least for the best view: one with four corners that touches nothing, where the walls show least."""
        return not self.shape.corners, self.shape.touching, abs(self.centre - self.survey.centre)

    def as_piece(self, number: int, frame: Frame, free_form: bool = False) -> Piece:
        """Only a four-sided piece has its worn corners restored. Any other keeps its outline as seen."""
        shape = self.shape
        four_sided = shape.corners is not None and not free_form
        if four_sided:
            sides, straight = trace_sides(shape.outline, shape.quarters)
        else:
            sides = np.array(
                [resample(part, SIDE_POINTS) for part in split_at(shape.outline, shape.quarters)]
            )
            straight = (False,) * 4
        placed = frame(sides)
        outline = placed[:, :-1].ravel()
        return Piece(
            number,
            self.survey.name,
            sides[:, 0].copy(),
            placed,
            straight,
            find_grip(outline),
            lay_face(self.cutting, sides[:, :-1].ravel(), outline) if self.cutting else None,
            four_sided=four_sided,
            corner_candidates=frame(shape.outline[corner_candidates(shape.outline)]),
        )


def views_of(survey: Survey) -> list[View]:
    return [View(survey, index) for index in range(len(survey.pieces))]
