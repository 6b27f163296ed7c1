"""The few likely partners of each side, found by matrix products of coarse sketches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices

BLOCK = 2500  # more sides than this are split into blocks of like sides, so that time grows linearly
SAMPLE = 200  # sides that stand for all in a statistic


@dataclass(frozen=True)
class Sketch:
    """One cue as vectors: a side's `wanted` row is near its partner's `offered` row."""

    wanted: Floats
    offered: Floats

    def distances(self, seekers: Indices, targets: Indices) -> Floats:
        centre = self.offered[targets].mean(axis=0)
        wanted, offered = self.wanted[seekers] - centre, self.offered[targets] - centre
        squares = (-2 * wanted) @ offered.T
        squares += (wanted**2).sum(axis=1)[:, None]
        squares += (offered**2).sum(axis=1)
        return np.maximum(squares, 1e-6, out=squares)

    def balanced(self, seekers: Indices, targets: Indices) -> tuple[Floats, Floats]:
        """Return rows in units of the distance to the nearest partner, in which mere noise has no spread."""
        unit = np.sqrt(np.median(self.distances(seekers[:SAMPLE], targets).min(axis=1)))
        return self.wanted[seekers] / unit, self.offered[targets] / unit


def shortlist(sketches: Sequence[Sketch], seekers: Indices, targets: Indices, count: int) -> Indices:
    """Return (seeker, target) rows: `count` nearest by the first sketch, then by its product with each."""
    found = [np.zeros((0, 2), np.intp)]
    for rows, columns in _blocks(sketches, seekers, targets):
        costs = np.where(rows[:, None] >> 2 == columns >> 2, np.float32(np.inf), np.float32(1))
        kept = min(count, len(columns))
        for sketch in sketches:
            distances = sketch.distances(rows, columns)
            # Below the usual distance to the nearest partner, a cue is noise and should not sway the others.
            distances += np.median(distances[:SAMPLE].min(axis=1))
            costs *= distances
            nearest = columns[np.argpartition(costs, kept - 1, axis=1)[:, :kept]]
            found.append(np.column_stack([np.repeat(rows, kept), nearest.ravel()]))
    seams = np.concatenate(found)
    return seams[seams[:, 0] >> 2 != seams[:, 1] >> 2]


def _blocks(
    sketches: Sequence[Sketch], seekers: Indices, targets: Indices
) -> Iterator[tuple[Indices, Indices]]:
    """Halve the sides along the direction in which they differ most, until each part is small."""
    if len(targets) <= BLOCK or len(seekers) <= SAMPLE:
        if len(seekers) and len(targets):
            yield seekers, targets
        return
    balanced = [sketch.balanced(seekers, targets) for sketch in sketches]
    wanted, offered = map(np.hstack, zip(*balanced, strict=True))
    sample = offered[:: len(targets) // SAMPLE]
    direction = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][0]
    order, half = np.argsort(offered @ direction), len(targets) // 2
    low = wanted @ direction < offered[order[half]] @ direction
    yield from _blocks(sketches, seekers[low], targets[order[:half]])
    yield from _blocks(sketches, seekers[~low], targets[order[half:]])
