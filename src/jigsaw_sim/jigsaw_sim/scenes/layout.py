"""Where the pieces of a scene lie: apart, touching, joined or on top of others."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from jigsaw_core import raster
from jigsaw_core.geometry import Points
from jigsaw_sim.scenes.cuts import random_cut

_CUTS = 1500


@dataclass(frozen=True, eq=False)
class Group:
    """One piece, or several that are joined."""

    outlines: Points  # (n, m) pixels
    on_top: bool


def lay_out(size: int, side: float, rng: Generator) -> list[Group]:
    """Drop pieces of one cut at random, and let some slide until they touch another."""
    cut = random_cut(int(rng.integers(_CUTS))) * side
    joined, sliding, piled = (rng.uniform(0.1, most) * (rng.random() < 0.3) for most in (0.5, 1, 0.3))
    squash, upright = rng.uniform(0, 0.08) * np.exp(2j * np.pi * rng.random()), rng.random() < 0.3
    taken = np.zeros((2, size, size), np.uint8)
    groups: list[Group] = []
    for _ in range(min(int((size / side + 1) ** 2 * rng.uniform(0.1, 1.5)) + 1, 130)):
        outlines = _section(cut, side, rng) if rng.random() < joined else cut[rng.integers(len(cut), size=1)]
        angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.08 if upright else 1)
        outlines = (outlines - outlines.mean()) * np.exp(1j * angle) * rng.uniform(0.94, 1.06)
        margin = min(side, size / 4) * (-1 if not groups else 0.3)
        outlines = outlines + squash * outlines.conj() + complex(*rng.uniform(-margin, size + margin, 2))
        on_top = _collides(taken[0], outlines)
        if on_top and (len(outlines) > 1 or rng.random() > piled or _collides(taken[1], outlines)):
            continue
        if not on_top and groups and rng.random() < sliding:
            nearest = min((group.outlines.mean() - outlines.mean() for group in groups), key=abs)
            step = nearest / abs(nearest) * max(0.7, side / 60)
            for _ in range(100):
                if _collides(taken[0], outlines + step):
                    break
                outlines = outlines + step
            outlines = outlines + step * rng.uniform(0, 1.2)
        for outline in outlines:
            raster.fill(taken[int(on_top)], outline, 1)
        groups.append(Group(outlines, on_top))
    return groups


def _section(cut: Points, side: float, rng: Generator) -> Points:
    centres = cut.mean(axis=1)
    chosen = np.arange(len(cut)) == rng.integers(len(cut))
    for _ in range(int(min(len(cut) - 1, 1 + rng.exponential(5)))):
        distance = np.abs(centres[:, None] - centres[chosen]).min(axis=1) + side * rng.normal(
            0, 0.1, len(cut)
        )
        chosen[np.where(chosen, np.inf, distance).argmin()] = True
    return cut[chosen]


def _collides(taken: np.ndarray, outlines: Points) -> bool:
    pairs = outlines[:, ::2].astype(np.complex64)[..., None].view(np.float32)
    return bool(cv2.remap(taken, pairs, None, cv2.INTER_NEAREST).any())
