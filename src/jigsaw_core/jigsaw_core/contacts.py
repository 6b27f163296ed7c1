"""Which assembled pieces touch, and where, from their outlines alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.geometry import Floats, Indices, Points, as_pairs, resample_closed, signed_area

FREE = -1
PROBES = 128  # round each outline
_FINER = 4  # the opposite outline is sampled this many times more densely
_REACH = 0.025  # times the square root of a piece's area; outlines twice this far apart do not touch
_CANDIDATES = 8
_SHORTEST_SEAM = 4  # probes; pieces that meet at a corner share fewer


@dataclass(frozen=True, eq=False)
class Contacts:
    """Each array is (pieces, PROBES), and a piece is its index among the outlines."""

    points: Points
    normals: Points  # outward
    across: Indices  # the piece on the other side, or FREE
    widths: Floats  # of the seam, where there is one

    @cached_property
    def neighbours(self) -> list[list[int]]:
        return [sorted(set(row) - {FREE}) for row in self.across.tolist()]


def find_contacts(outlines: Sequence[Points] | Points) -> Contacts:
    """Probe just outside each clockwise outline for one that faces it."""
    fine = np.array([resample_closed(outline, PROBES * _FINER) for outline in outlines])
    tangents = np.roll(fine, -2, axis=1) - np.roll(fine, 2, axis=1)
    fine_normals = 1j * tangents / np.maximum(np.abs(tangents), 1e-12)
    points, normals, count = fine[:, ::_FINER], fine_normals[:, ::_FINER], len(fine)
    reach = _REACH * float(np.median([abs(signed_area(outline)) for outline in points])) ** 0.5
    distances, nearest = KDTree(as_pairs(fine.ravel()), balanced_tree=False).query(
        as_pairs(points + reach * normals), _CANDIDATES, distance_upper_bound=1.5 * reach
    )
    nearest = nearest.clip(max=fine.size - 1)
    own = np.arange(count)[:, None]
    facing = (fine_normals.ravel()[nearest] * normals[..., None].conj()).real < -0.7
    valid = np.isfinite(distances) & facing & (nearest // fine.shape[1] != own[..., None])
    other = np.take_along_axis(nearest, valid.argmax(axis=-1)[..., None], axis=-1)[..., 0]
    across = np.where(valid.any(axis=-1), other // fine.shape[1], FREE)

    # A seam counts if it is long enough as seen from both of its sides.
    seams, lengths = np.unique((own * count + across)[across != FREE], return_counts=True)
    seams = seams[lengths >= _SHORTEST_SEAM]
    across[~(np.isin(own * count + across, seams) & np.isin(across * count + own, seams))] = FREE
    return Contacts(points, normals, across, ((fine.ravel()[other] - points) * normals.conj()).real)
