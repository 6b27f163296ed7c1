"""What the model's solver sees of each edge: sections of 16 colours, their resemblance and their variety.

Edge 4 × piece + k faces up, right, down or left for k = 0 to 3, and pieces are numbered in reading order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Image

# The paper's text does not list its 16 colours. These are the 16 basic colours of HTML and VGA.
PALETTE_RGB = (
    0x000000, 0x808080, 0xC0C0C0, 0xFFFFFF, 0x800000, 0xFF0000, 0x808000, 0xFFFF00,
    0x008000, 0x00FF00, 0x008080, 0x00FFFF, 0x000080, 0x0000FF, 0x800080, 0xFF00FF,
)  # fmt: skip
SECTIONS = 6  # k
THRESHOLD = 0.65  # Rt
THRESHOLD_FALL = 0.55  # the paper's alpha
DISTINCTIVE_SHARE = 0.22  # an edge that resembles no more of the others is distinctive
IRIDESCENT_ENTROPY = 2.3  # nats, summed over the sections
# Powers of alpha never reach 0, and some true neighbours share no colour, so the last step admits all.
THRESHOLDS = (*(THRESHOLD * THRESHOLD_FALL**falls for falls in range(6)), 0.0)
CLASS_A, CLASS_B, CLASS_C = range(3)


@dataclass(frozen=True)
class Perception:
    rows: int
    cols: int
    classes: list[int]  # of each edge
    similar: list[list[int]]  # [threshold][edge]: a bit for each piece whose opposite edge resembles it


def name_colours(picture: Image) -> NDArray[np.uint8]:
    """Return the index of the palette's nearest colour to each pixel of a BGR picture."""
    palette = (np.array(PALETTE_RGB)[:, None] >> [0, 8, 16] & 0xFF).astype(np.float32)
    distances = (palette**2).sum(axis=1) - picture.reshape(-1, 3).astype(np.float32) @ (2 * palette.T)
    return distances.argmin(axis=1).astype(np.uint8).reshape(picture.shape[:2])


def perceive(colours: NDArray[np.uint8], rows: int, cols: int) -> Perception:
    counts = edge_sections(colours, rows, cols)
    similar = [[0] * len(counts) for _ in THRESHOLDS]
    for direction in range(4):
        table = resemblance(counts[direction::4], counts[direction ^ 2 :: 4])
        np.fill_diagonal(table, -1)
        for masks, threshold in zip(similar, THRESHOLDS, strict=True):
            bits = np.packbits(table >= threshold, axis=1, bitorder="little")
            masks[direction::4] = [int.from_bytes(row.tobytes(), "little") for row in bits]
    shares = np.array([mask.bit_count() for mask in similar[0]]) / (rows * cols - 1)
    distinctive = np.where(entropy(counts) > IRIDESCENT_ENTROPY, CLASS_A, CLASS_B)
    return Perception(
        rows, cols, np.where(shares <= DISTINCTIVE_SHARE, distinctive, CLASS_C).tolist(), similar
    )


def edge_sections(colours: NDArray[np.uint8], rows: int, cols: int) -> Floats:
    """Return the (edges, SECTIONS, 16) pixel counts. Opposite edges list their sections in the same order."""
    down, across = (
        np.arange(length) * parts * SECTIONS // length
        for length, parts in zip(colours.shape, (rows, cols), strict=True)
    )
    shape = (rows, SECTIONS, cols, SECTIONS, len(PALETTE_RGB))
    bins = (down[:, None] * cols * SECTIONS + across) * len(PALETTE_RGB) + colours
    counts = np.bincount(bins.ravel(), minlength=np.prod(shape)).reshape(shape).swapaxes(1, 2)
    edges = counts[:, :, 0], counts[:, :, :, -1], counts[:, :, -1], counts[:, :, :, 0]
    return np.stack(edges, axis=2).reshape(-1, SECTIONS, len(PALETTE_RGB)).astype(np.float32)


def resemblance(first: Floats, second: Floats) -> Floats:
    """Return R for every pair of edges: the mean cosine between their sections' colour counts."""
    first, second = (counts / np.linalg.norm(counts, axis=2, keepdims=True) for counts in (first, second))
    return first.reshape(len(first), -1) @ second.reshape(len(second), -1).T / SECTIONS


def entropy(counts: Floats) -> Floats:
    shares = counts / counts.sum(axis=2, keepdims=True)
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=(1, 2))
