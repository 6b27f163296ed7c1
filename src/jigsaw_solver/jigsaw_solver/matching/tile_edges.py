"""The pixels along each side of each tile, and which sides may meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.pieces import Image
from jigsaw_solver.sides import piece_of

DEPTH = 5  # rows of pixels kept behind each side
MAX_LENGTH = 80  # longer sides are averaged down to this many pixels
_SAMPLE, _MOST_BLANKED, _BLANK_SPREAD = 12, 12, 0.25
_NOISE = 2.0  # grey levels²
_CLEARLY_BETTER = 1.0  # in the log of the squared step, over a tile's seams


@dataclass(frozen=True)
class Edges:
    """Side 4 × tile + k is side k of that tile's image, counted clockwise from the top."""

    strips: Floats  # (sides, DEPTH, length, 3): row 0 is outermost, and pixels run clockwise
    kind: Indices
    mate: Indices  # the kind of side that each can lie against
    twins: Flags  # by tile

    def cannot_meet(self, first: Indices, second: Indices) -> Flags:
        """Say which pairs are of one tile, differ in length or would turn an upright tile."""
        return (self.mate[first] != self.kind[second]) | (piece_of(first) == piece_of(second))


def read_edges(images: Sequence[Image], upright: bool) -> Edges:
    if blanked := _blanked_rows(images):
        images = [image[blanked:-blanked, blanked:-blanked] for image in images]
    length = min(*images[0].shape[:2], MAX_LENGTH)
    strips = np.array([_resized(strip, length) for image in images for strip in _strips(image)])
    if upright:
        facing = np.arange(len(strips)) & 3
        return Edges(strips, facing, facing ^ 2, have_twins(images))
    lengths = np.array([image.shape[1::-1] * 2 for image in images]).ravel()
    return Edges(strips, lengths, lengths, have_twins(images))


def _blanked_rows(images: Sequence[Image]) -> int:
    """Return how many outer rows of every tile were painted one colour, as in some tests of erosion."""
    depth = min((min(images[0].shape[:2]) - DEPTH) // 4 + 1, _MOST_BLANKED)
    rims = [
        np.rot90(each, turn)[:depth] for each in images[:: len(images) // _SAMPLE + 1] for turn in range(4)
    ]
    spreads = np.array([cv2.meanStdDev(row[None])[1].max() for row in np.concatenate(rims, axis=1)])
    return int(np.argmax(spreads >= _BLANK_SPREAD * spreads[-1]))


def _strips(image: Image) -> tuple[Image, ...]:
    across = image.swapaxes(0, 1)
    return image[:DEPTH], across[::-1][:DEPTH], image[::-1][:DEPTH, ::-1], across[:DEPTH, ::-1]


def _resized(strip: Image, length: int) -> Floats:
    pixels = np.ascontiguousarray(strip, np.float32)
    if pixels.shape[1] == length:
        return pixels
    return cv2.resize(pixels, (length, DEPTH), interpolation=cv2.INTER_AREA)


def have_twins(images: Sequence[Image]) -> Flags:
    """Say which tiles have the very pixels of another, or of themselves turned."""
    _, kind, counts = np.unique(list(map(cv2.sumElems, images)), False, True, True, axis=0)
    keys = np.arange(4 * len(images)).reshape(-1, 4)
    # Tiles whose totals are shared are told apart in full. Any other can only be its own twin.
    for at, image in enumerate(images):
        if counts[kind.ravel()[at]] > 1 or np.array_equal(image[0], image[-1, ::-1]):
            keys[at] = [hash(np.rot90(image, turn).tobytes()) for turn in range(4)]
    _, kind, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[kind.reshape(-1, 4)[:, 0]] > 1


def look_mirrored(edges: Edges, partner: Indices) -> Flags:
    """Say which tiles would continue their neighbours clearly better if they were flipped."""
    rims = edges.strips[:, 0]
    own, beside = (each.reshape(-1, 4, rims[0].size) for each in (rims, rims[partner]))

    def cost(offered: Floats) -> Floats:
        errors = np.log(((offered - beside) ** 2).mean(axis=2) + _NOISE)
        return (errors * (partner >= 0).reshape(-1, 4)).sum(axis=1)

    flipped = np.min([cost(np.roll(own[:, ::-1], turns, axis=1)) for turns in range(4)], axis=0)
    return flipped < cost(rims[:, ::-1].reshape(own.shape)) - _CLEARLY_BETTER
