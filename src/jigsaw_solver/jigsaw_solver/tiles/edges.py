"""The pixels along each side of each tile, and which sides may meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.pieces import Image

DEPTH = 5  # rows of pixels kept behind each side
MAX_LENGTH = 160  # longer sides are averaged down to this many pixels


@dataclass(frozen=True)
class Edges:
    """Side 4 × tile + k is side k of that tile's image, counted clockwise from the top."""

    strips: Floats  # (sides, DEPTH, length, 3): row 0 is outermost, and pixels run clockwise
    kind: Indices
    mate: Indices  # the kind of side that each can lie against

    def only(self, sides: Indices) -> "Edges":
        return Edges(self.strips[sides], self.kind[sides], self.mate[sides])

    def cannot_meet(self, first: Indices, second: Indices) -> Flags:
        """Say which pairs are of one tile, differ in length or would turn an upright tile."""
        return (self.mate[first] != self.kind[second]) | (first >> 2 == second >> 2)


def read_edges(images: Sequence[Image], upright: bool) -> Edges:
    length = min(*images[0].shape[:2], MAX_LENGTH)
    strips = np.array([_resized(strip, length) for image in images for strip in _strips(image)])
    if upright:
        facing = np.arange(len(strips)) & 3
        return Edges(strips, facing, facing ^ 2)
    lengths = np.array([image.shape[1::-1] * 2 for image in images]).ravel()
    return Edges(strips, lengths, lengths)


def _strips(image: Image) -> tuple[Image, ...]:
    across = image.swapaxes(0, 1)
    return image[:DEPTH], across[::-1][:DEPTH], image[::-1][:DEPTH, ::-1], across[:DEPTH, ::-1]


def _resized(strip: Image, length: int) -> Floats:
    pixels = np.ascontiguousarray(strip, np.float32)
    if pixels.shape[1] == length:
        return pixels
    return cv2.resize(pixels, (length, DEPTH), interpolation=cv2.INTER_AREA)
