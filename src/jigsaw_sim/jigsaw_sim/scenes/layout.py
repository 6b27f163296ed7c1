"""Where the pieces of a scene lie: apart, touching, joined or on top of others."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from jigsaw_core import raster
from jigsaw_core.geometry import Flags, Points
from jigsaw_sim.scenes.cuts import on_border, random_cut

_CUTS = 1500


@dataclass(frozen=True, eq=False)
class Group:
    """One piece, or several that are joined."""

    outlines: Points  # (n, m) pixels
    on_top: bool
    border: Flags  # (n, m): the points on the puzzle's border
    across: complex  # the direction of the puzzle's rows


def lay_out(size: int, side: float, rng: Generator) -> list[Group]:
    """Drop pieces of one cut at random, and let some slide until they touch another."""
    die = int(rng.integers(_CUTS))
    cut = random_cut(die) * side
    joined, sliding, piled = (
        rng.uniform(0.1, most) * (rng.random() < chance)
        for most, chance in ((0.5, 0.3), (1.4, 0.4), (0.3, 0.25))
    )
    squash, upright = rng.uniform(0, 0.08) * np.exp(2j * np.pi * rng.random()), rng.random() < 0.3
    taken = np.zeros((2, size, size), np.uint8)
    groups: list[Group] = []
    for _ in range(min(int((size / side + 1) ** 2 * rng.uniform(0.25, 1.6)) + 1, 130)):
        chosen = _section(cut, side, rng) if rng.random() < joined else rng.integers(len(cut), size=1)
        angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.08 if upright else 1)
        outlines = (cut[chosen] - cut[chosen].mean()) * np.exp(1j * angle) * rng.uniform(0.94, 1.06)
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
        groups.append(Group(outlines, on_top, on_border(die)[chosen], np.exp(1j * angle)))
    return groups


def _section(cut: Points, side: float, rng: Generator) -> Flags:
    centres = cut.mean(axis=1)
    chosen = np.arange(len(cut)) == rng.integers(len(cut))
    for _ in range(int(min(len(cut) - 1, 1 + rng.exponential(5)))):
        distance = np.abs(centres[:, None] - centres[chosen]).min(axis=1) + side * rng.normal(
            0, 0.1, len(cut)
        )
        chosen[np.where(chosen, np.inf, distance).argmin()] = True
    return chosen


def _collides(taken: np.ndarray, outlines: Points) -> bool:
    pairs = outlines[:, ::2].astype(np.complex64)[..., None].view(np.float32)
    return bool(cv2.remap(taken, pairs, None, cv2.INTER_NEAREST).any())
