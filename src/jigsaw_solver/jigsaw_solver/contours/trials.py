"""Trying two groups together: iterative closest point from a pair of windows, and the evidence at the end."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.geometry import Flags, Floats, Indices, Points, as_pairs, rigid_slopes
from jigsaw_solver.contours.model import PROBE_STRIDE, REACH, Contours
from jigsaw_solver.contours.windows import windows
from jigsaw_solver.sides import equal_pairs

FACING = -0.6  # the cosine between the normals of outlines that lie against each other
_ROUNDS = 3
_RADIUS = 3.0  # round the windows, within which the groups are compared
_ANCHORS = (0.02, 0.02, 0.02, 0.5)  # weights of keeping x, y, angle and gap
_SAME_PLACE = 0.2
_BUCKETS, _ROW = 4_000_037, 2053  # of a spatial hash, whose cells are REACH wide
_AROUND = np.add.outer([-_ROW, 0, _ROW], [-1, 0, 1]).ravel()


@dataclass(frozen=True)
class Trials:
    """Ways to move a guest group onto a host."""

    pairs: Indices  # (trials, 2) the host's and the guest's point that suggested each
    spins: Points
    shifts: Points
    gaps: Floats  # beyond the usual one
    scores: Floats
    touching: Indices  # (contacts, 2) points that then meet
    trial: Indices  # (contacts,)
    depths: Floats  # (contacts,) how far each overlaps

    def distinct(self, groups: Indices, points: Points) -> Flags:
        """Of those that come to the same thing, choose the best. Both arguments are by point."""
        keys = groups[self.pairs[:, 0]] * len(groups) + groups[self.pairs[:, 1]]
        one, other = equal_pairs(keys, keys)
        spin, shift = self.spins[one] - self.spins[other], self.shifts[one] - self.shifts[other]
        same = np.abs(points[self.pairs[one, 1]] * spin + shift) + np.abs(spin) < _SAME_PLACE
        rank = np.argsort(np.argsort(self.scores))
        return np.bincount(one, same & (rank[other] > rank[one]), len(keys)) == 0


def _buckets(points: Points) -> Indices:
    return (np.floor(points.real / REACH) + _ROW * np.floor(points.imag / REACH)).astype(np.intp) % _BUCKETS


def try_pairs(
    contours: Contours, points: Points, normals: Points, groups: Indices, is_open: Flags, pairs: Indices
) -> Trials:
    """Fit groups together at pairs of points. The groups lie far apart, and all arrays are by point."""
    rim = np.flatnonzero(is_open)
    rank = np.bincount(groups[rim], minlength=groups.max() + 1)[groups[pairs]] * len(groups) + groups[pairs]
    pairs = np.where(rank[:, :1] < rank[:, 1:], pairs[:, ::-1], pairs)
    fixed, moved = points[windows(contours, pairs[:, 0], 2)], points[windows(contours, pairs[:, 1], -2)]
    places, pivots = fixed.mean(axis=1), moved.mean(axis=1)
    spins = np.exp(1j * np.angle(((fixed - places[:, None]) * (moved - pivots[:, None]).conj()).sum(axis=1)))
    probes = rim[rim % PROBE_STRIDE == 0]
    tree, middles = KDTree(as_pairs(points[rim]), balanced_tree=False), KDTree(as_pairs(pivots))
    near = middles.sparse_distance_matrix(KDTree(as_pairs(points[probes])), _RADIUS, output_type="ndarray")
    all_trials, all_probes = near["i"], probes[near["j"]]
    gaps, is_near = np.zeros(len(pairs)), np.zeros(_BUCKETS, bool)
    is_near[(_buckets(points[rim])[:, None] + _AROUND) % _BUCKETS] = True
    for remaining in range(_ROUNDS, -1, -1):
        arms = (points[all_probes] - pivots[all_trials]) * spins[all_trials]
        laid = arms + places[all_trials]
        close = np.flatnonzero(is_near[_buckets(laid)])  # spares the tree the many probes that meet nothing
        distances, nearest = tree.query(as_pairs(laid[close]), distance_upper_bound=REACH)
        close, distances, nearest = (each[np.isfinite(distances)] for each in (close, distances, nearest))
        trial, own, other, arms = all_trials[close], all_probes[close], rim[nearest], arms[close]
        turned = normals[own] * spins[trial]
        facing = (turned * normals[other].conj()).real < FACING
        across = np.where(facing, np.exp(1j * np.angle(normals[other] - turned)), normals[other])
        depths = ((points[other] - arms - places[trial]) * across.conj()).real + gaps[trial] * facing
        if remaining:
            slopes = np.column_stack([rigid_slopes(arms, across), -np.ones(len(arms))])
            weights = facing / (1 + (depths / (contours.misfit * (1 + remaining))) ** 2) ** 2
            products = (slopes * weights[:, None])[:, :, None] * np.column_stack([slopes, depths])[:, None]
            totals = [np.bincount(trial, each, len(pairs)) for each in products.reshape(-1, 20).T]
            sums = np.stack(totals, axis=1).reshape(-1, 4, 5)
            x, y, angle, gap = np.linalg.solve(sums[..., :4] + np.diag(_ANCHORS), sums[..., 4:])[..., 0].T
            gaps += gap
            places, spins = places + x + 1j * y, spins * np.exp(1j * angle)
    support = contours.support(own, other, depths, facing, distances)
    scores: Floats = -np.log1p((gaps / contours.misfit) ** 2)
    scores += np.bincount(trial, support, len(pairs))
    meet = facing & (np.abs(depths) < contours.tolerance)
    touching = np.column_stack([other, own])[meet]
    return Trials(pairs, spins, places - pivots * spins, gaps, scores, touching, trial[meet], depths[meet])
