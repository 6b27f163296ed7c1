"""What the model's solver sees of each edge: sections of 16 colours, their resemblance and their variety.

Edge 4 × piece + k faces up, right, down or left for k = 0 to 3, and pieces are numbered in reading order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Image
from jigsaw_core.solution import neighbours

# The paper's text does not list its 16 colours. These are the 16 basic colours of HTML and VGA.
PALETTE_RGB = (
    0x000000, 0x808080, 0xC0C0C0, 0xFFFFFF, 0x800000, 0xFF0000, 0x808000, 0xFFFF00,
    0x008000, 0x00FF00, 0x008080, 0x00FFFF, 0x000080, 0x0000FF, 0x800080, 0xFF00FF,
)  # fmt: skip
DISTINCTIVE_SHARE = 0.22  # an edge that resembles no more of the others is distinctive
IRIDESCENT_ENTROPY = 2.3  # nats, summed over the sections
CLASS_A, CLASS_B, CLASS_C = CLASSES = range(3)  # distinctive and iridescent, only distinctive, the rest


@dataclass(frozen=True)
class Parameters:
    """The model's parameters. The defaults are the paper's."""

    sections: int = 6  # k, along each edge
    threshold: float = 0.65  # Rt, the resemblance from which two edges look alike
    alpha: float = 0.55  # the factor by which the threshold falls when nothing looks alike
    chances: tuple[float, float, float] = (94, 4, 2)  # per cent, of turning to an edge of class A, B or C

    def __post_init__(self) -> None:
        if not (1 <= self.sections <= 32 and 0 <= self.threshold <= 1 and 0 <= self.alpha < 1):
            raise InputError("sections must be 1 to 32, the threshold 0 to 1, and alpha from 0 to below 1")
        if not (min(self.chances) > 0 and abs(sum(self.chances) - 100) < 0.1):
            raise InputError("the chances must be three positive percentages that add up to 100")


@dataclass(frozen=True)
class Perception:
    classes: list[int]  # of each edge
    similar: list[list[int]]  # [threshold][edge]: a bit for each piece whose opposite edge resembles it
    beyond: list[int | None]  # the piece across each edge; people cannot tell the border (None) from a seam


def name_colours(picture: Image) -> NDArray[np.uint8]:
    """Return the index of the palette's nearest colour to each pixel of a BGR picture."""
    palette = (np.array(PALETTE_RGB)[:, None] >> [0, 8, 16] & 0xFF).astype(np.float32)
    distances = (palette**2).sum(axis=1) - picture.reshape(-1, 3).astype(np.float32) @ (2 * palette.T)
    return distances.argmin(axis=1).astype(np.uint8).reshape(picture.shape[:2])


def perceive(colours: NDArray[np.uint8], rows: int, cols: int, model: Parameters) -> Perception:
    counts = edge_sections(colours, rows, cols, model.sections)
    # Powers of alpha never reach 0, and some true neighbours share no colour, so the last step admits all.
    thresholds = [*(model.threshold * model.alpha**falls for falls in range(6)), 0.0]
    similar = [[0] * len(counts) for _ in thresholds]
    for direction in range(4):
        table = resemblance(counts[direction::4], counts[direction ^ 2 :: 4])
        np.fill_diagonal(table, -1)
        for masks, threshold in zip(similar, thresholds, strict=True):
            bits = np.packbits(table >= threshold, axis=1, bitorder="little")
            masks[direction::4] = [int.from_bytes(row.tobytes(), "little") for row in bits]
    shares = np.array([mask.bit_count() for mask in similar[0]]) / (rows * cols - 1)
    distinctive = np.where(entropy(counts) > IRIDESCENT_ENTROPY, CLASS_A, CLASS_B)
    piece_in = {cell: piece for piece, cell in enumerate(np.ndindex(rows, cols))}
    beyond = [piece_in.get(other) for cell in piece_in for other in neighbours(*cell)]
    return Perception(np.where(shares <= DISTINCTIVE_SHARE, distinctive, CLASS_C).tolist(), similar, beyond)


def edge_sections(colours: NDArray[np.uint8], rows: int, cols: int, sections: int) -> Floats:
    """Return the (edges, sections, 16) pixel counts. Opposite edges list their sections in the same order."""
    down, across = (
        np.arange(length) * parts * sections // length
        for length, parts in zip(colours.shape, (rows, cols), strict=True)
    )
    shape = (rows, sections, cols, sections, len(PALETTE_RGB))
    bins = (down[:, None] * cols * sections + across) * len(PALETTE_RGB) + colours
    counts = np.bincount(bins.ravel(), minlength=np.prod(shape)).reshape(shape).swapaxes(1, 2)
    edges = counts[:, :, 0], counts[:, :, :, -1], counts[:, :, -1], counts[:, :, :, 0]
    return np.stack(edges, axis=2).reshape(-1, sections, len(PALETTE_RGB)).astype(np.float32)


def resemblance(first: Floats, second: Floats) -> Floats:
    """Return R for every pair of edges: the mean cosine between their sections' colour counts."""
    first, second = (counts / np.linalg.norm(counts, axis=2, keepdims=True) for counts in (first, second))
    return first.reshape(len(first), -1) @ second.reshape(len(second), -1).T / first.shape[1]


def entropy(counts: Floats) -> Floats:
    shares = counts / counts.sum(axis=2, keepdims=True)
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=(1, 2))
