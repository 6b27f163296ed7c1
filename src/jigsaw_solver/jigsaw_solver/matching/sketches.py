"""Coarse descriptions of sides as vectors, so that a matrix product compares them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices

SAMPLE = 200  # sides that stand for all in a statistic


@dataclass(frozen=True)
class Sketch:
    """One cue: a side's `wanted` row is near its partner's `offered` row, typically 1 away.

    The last two columns make the product of two rows their squared distance plus 1. Nearer than 1 is noise,
    and should not sway the other cues.
    """

    wanted: Floats
    offered: Floats

    @classmethod
    def of(cls, wanted: Floats, offered: Floats) -> "Sketch":
        centre = offered.mean(axis=0)
        wanted, offered = ((each - centre).reshape(len(each), -1) for each in (wanted, offered))
        own, other = ((each**2).sum(axis=1, keepdims=True) for each in (wanted, offered))
        sample = slice(None, None, len(wanted) // SAMPLE + 1)
        nearest = (own[sample] + other.T - 2 * wanted[sample] @ offered.T).min(axis=1)
        unit = np.float32(max(np.median(nearest), 1e-4 * own.mean(), 1e-9))
        ones = np.ones_like(own)
        return cls(
            np.hstack([wanted / np.sqrt(unit), own / unit + 1, ones]),
            np.hstack([-2 * offered / np.sqrt(unit), ones, other / unit]),
        )

    def table(self, first: Indices, second: Indices) -> Floats:
        return self.wanted[first] @ self.offered[second].T


def joint_table(sketches: Sequence[Sketch], first: Indices, second: Indices) -> Floats:
    costs = sketches[0].table(first, second)
    for sketch in sketches[1:]:
        costs *= sketch.table(first, second)
    return costs


def joint_rows(sketches: Sequence[Sketch]) -> tuple[Floats, Floats]:
    """Return what each side wants and what it offers, by all the cues."""
    wanted = np.hstack([sketch.wanted[:, :-2] for sketch in sketches])
    return wanted, np.hstack([sketch.offered[:, :-2] for sketch in sketches]) / -2
