"""The ways to tell pieces from what is behind them: by a silhouette, or against a backdrop."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Image
from jigsaw_vision.backdrop import Backdrop, find_backdrops
from jigsaw_vision.edges import trace_edges, trace_silhouettes
from jigsaw_vision.masks import colour_masks
from jigsaw_vision.pyramid import Pyramid

_SURVEY_SIDE = 600
_COARSEST_SURVEY = 3
_NEAR_EXTREME = 12  # grey levels from pure black or white
_MIDTONE_SHARE = 0.002


class Scene(Protocol):
    @property
    def pyramid(self) -> Pyramid: ...

    def masks(self, level: int) -> list[Image]:
        """Return one or more readings of which pixels are not backdrop."""

    def trace(self, outlines: Points, size: float) -> tuple[Points, Floats]:
        """Move rough outlines onto their edges, and say from 0 to 1 how clear each edge is."""


@dataclass(frozen=True, eq=False)
class Silhouette:
    """A black-and-white picture, or a transparency channel."""

    pyramid: Pyramid
    bright: bool  # the pieces are the white part

    def masks(self, level: int) -> list[Image]:
        side = cv2.THRESH_BINARY if self.bright else cv2.THRESH_BINARY_INV
        return [cv2.threshold(self.pyramid[level], 127, 1, side)[1]]

    def trace(self, outlines: Points, size: float) -> tuple[Points, Floats]:
        return trace_silhouettes(self.pyramid, outlines, size, self.bright), np.ones(len(outlines))


@dataclass(frozen=True, eq=False)
class OnBackdrop:
    pyramid: Pyramid
    backdrop: Backdrop

    def masks(self, level: int) -> list[Image]:
        return colour_masks(self.pyramid[level], level, self.backdrop)

    def trace(self, outlines: Points, size: float) -> tuple[Points, Floats]:
        return trace_edges(self.pyramid, self.backdrop, outlines, size)


def survey_level(pyramid: Pyramid) -> int:
    return min(pyramid.level_within(_SURVEY_SIDE), _COARSEST_SURVEY)


def silhouettes(pyramid: Pyramid) -> list[Scene]:
    """Return both readings of a black-and-white picture, the likelier first; none for any other."""
    survey = pyramid[survey_level(pyramid)]
    if survey.ndim != 2:
        return []
    midtones = cv2.inRange(survey, _NEAR_EXTREME, 255 - _NEAR_EXTREME)
    if cv2.countNonZero(cv2.erode(midtones, np.ones((4, 4), np.uint8))) > _MIDTONE_SHARE * survey.size:
        return []
    border = np.concatenate([survey[0], survey[-1], survey[:, 0], survey[:, -1]])
    if border.min() > 127 or border.max() <= 127:
        return [Silhouette(pyramid, bright=bool(border[0] <= 127))]
    on_black = bool(border.mean() < 170)
    return [Silhouette(pyramid, on_black), Silhouette(pyramid, not on_black)]


def backdrop_scenes(pyramid: Pyramid) -> Iterator[Scene]:
    return (OnBackdrop(pyramid, backdrop) for backdrop in find_backdrops(pyramid))
