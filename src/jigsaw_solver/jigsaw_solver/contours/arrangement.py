"""Groups of pieces at any poses, as the search sees them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from jigsaw_core.geometry import Flags, Floats, Indices, Points, as_pairs
from jigsaw_solver.contours.model import PROBE_STRIDE, REACH, SPACING, Contours
from jigsaw_solver.contours.trials import FACING, Trials, try_pairs
from jigsaw_solver.contours.windows import similar_windows
from jigsaw_solver.layout import SeamPoints, adjust
from jigsaw_solver.search.growth import Merges
from jigsaw_solver.sides import components
from jigsaw_solver.verdicts import NO_VERDICTS, Verdicts

APART = 1e3  # between groups, so that one tree serves all
_NEAREST = 12  # points among which another piece's is looked for
_LEAST_CONTACTS = 3  # probes on both pieces; those that meet at a junction have fewer
_STRIDES = (3, 2)  # of the windows that are searched, in turn
_CANDIDATES, _LEAST_CANDIDATES = 8, 1500  # for each group, and in all
_MANY_PIECES = 150  # from which tabs look so alike that windows must be longer, and more of them tried
_TAB_SHARE = 0.35  # of the outline, that turns most and is taken for tabs and sockets
_BORDER_DEPTH = 0.5  # inside the convex hull
_SMALLEST_HOLE, _HOLE_REACH = 1.0, 2.0  # in length of outline, and how far apart that may lie
_CLAIM = 12  # points in a stretch of outline that only one merge can have


@dataclass(frozen=True)
class Touches:
    """Each probe that is near another piece."""

    points: Indices  # (probes, 2) the probe and the nearest point of the other piece
    depths: Floats
    meet: Flags
    support: Floats


@dataclass(frozen=True)
class ContourArrangement:
    contours: Contours
    group: Indices
    places: Points  # of the pieces' centres
    spins: Points
    verdicts: Verdicts = NO_VERDICTS
    scale: float = 1.0  # nats for each unit of the contours' support
    cost: float = 0.0  # the log prior odds against a merge
    candidates: list[Indices] = field(default_factory=list)  # pairs of points that are still worth trying

    @classmethod
    def apart(cls, contours: Contours) -> "ContourArrangement":
        count = len(contours.centres)
        return cls(contours, np.arange(count), np.zeros(count, complex), np.ones(count, complex))

    @cached_property
    def points(self) -> Points:
        owners = self.contours.owners
        return self.contours.points * self.spins[owners] + (self.places + APART * self.group)[owners]

    @cached_property
    def normals(self) -> Points:
        return self.contours.normals * self.spins[self.contours.owners]

    @cached_property
    def touches(self) -> Touches:
        owners, points, normals = self.contours.owners, self.points, self.normals
        joined = np.flatnonzero(np.bincount(self.group)[self.group[owners]] > 1)
        own = joined[::PROBE_STRIDE]
        tree = KDTree(as_pairs(points[joined]), balanced_tree=False)
        nearest = tree.query(as_pairs(points[own]), _NEAREST, distance_upper_bound=REACH)[1]
        nearest = np.where(nearest < len(joined), joined.take(nearest, mode="clip"), own[:, None])
        foreign = owners[nearest] != owners[own, None]
        near = foreign.any(axis=1)
        own, other = own[near], nearest[near, foreign[near].argmax(axis=1)]
        facing = (normals[own] * normals[other].conj()).real < FACING
        across = np.where(facing, np.exp(1j * np.angle(normals[other] - normals[own])), normals[other])
        depths = ((points[other] - points[own]) * across.conj()).real
        meet = facing & (np.abs(depths) < self.contours.tolerance)
        support = self.contours.support(own, other, depths, facing, np.abs(points[other] - points[own]))
        return Touches(np.column_stack([own, other]), depths, meet, support)

    @cached_property
    def across(self) -> Indices:
        """The piece that lies against each point, or -1."""
        across, near = np.full(len(self.points), -1), self.touches.points[self.touches.meet]
        across[self.contours.ahead(near[:, :1], np.arange(-1, 2))] = self.contours.owners[near[:, 1:]]
        return across

    @cached_property
    def is_open(self) -> Flags:
        return self.across < 0

    @cached_property
    def _open_probes(self) -> Indices:
        """Those with no neighbour, where the outline looks like a seam or lies deep inside."""
        # Slivers that rough outlines leave inside have another piece close by.
        probes = np.arange(0, len(self.points), PROBE_STRIDE)
        rim = np.setdiff1d(probes, self.touches.points[:, 0])
        hull = ConvexHull(as_pairs(self.points[probes])).equations
        depths = -(as_pairs(self.points[rim]) @ hull[:, :2].T + hull[:, 2]).max(axis=1)
        is_deep = (depths > _BORDER_DEPTH) & (np.ptp(self.group) == 0)
        information = self.contours.information
        return rim[is_deep | (information[rim] > np.quantile(information, 1 - _TAB_SHARE))]

    @property
    def open_share(self) -> float:
        return len(self._open_probes) * PROBE_STRIDE / (_TAB_SHARE * len(self.points))

    @property
    def is_whole(self) -> bool:
        """A missing piece leaves its open outline in one place; nicks all over a large puzzle do not."""
        points = as_pairs(self.points[self._open_probes])
        most = KDTree(points).query_ball_point(points, _HOLE_REACH, return_length=True).max(initial=0)
        return not np.ptp(self.group) and bool(most * PROBE_STRIDE * SPACING < _SMALLEST_HOLE)

    @cached_property
    def _seams(self) -> tuple[Indices, Floats]:
        touches, ends = self.touches, np.sort(self.contours.owners[self.touches.points])
        keys, seam = np.unique(ends @ [len(self.group), 1], return_inverse=True)
        pairs = np.column_stack(np.divmod(keys, len(self.group)))
        values = self.scale * np.bincount(seam, touches.support) / 2
        real = (np.bincount(seam, touches.meet) > _LEAST_CONTACTS) | (values < -1)
        return pairs[real], (values + self.verdicts.log_ratios(pairs))[real]

    @property
    def pairs(self) -> Indices:
        return self._seams[0]

    @property
    def values(self) -> Floats:
        return self._seams[1]

    def seam_at(self, points: Indices) -> Indices:
        """Return the seam that each point lies on, or -1."""
        ends = np.sort(np.stack([self.contours.owners[points], self.across[points]], axis=-1))
        keys, sought = (each @ [len(self.group), 1] for each in (self.pairs, ends))
        at = np.searchsorted(keys, sought)
        return np.where(np.append(keys, -2)[at] == sought, at, -1)

    def search(self, stride: int) -> Indices:
        many = len(self.group) > _MANY_PIECES
        count = max(_CANDIDATES * (1 + 3 * many) * len(np.unique(self.group)), _LEAST_CANDIDATES)
        return similar_windows(
            self.contours, self.is_open, self.is_open, self.group, stride + many, count, many
        )

    def tried(self, pairs: Indices) -> tuple[Trials, Flags]:
        """Return what comes of those pairs of points that are still open, and which trials are distinct."""
        groups = self.group[self.contours.owners]
        pairs = pairs[self.is_open[pairs].all(axis=1) & (groups[pairs[:, 0]] != groups[pairs[:, 1]])]
        trials = try_pairs(self.contours, self.points, self.normals, groups, self.is_open, pairs)
        return trials, trials.distinct(groups, self.points)

    def merges(self) -> Iterator[Merges]:
        for stride in (0, *_STRIDES) if np.ptp(self.group) else ():
            found = self.search(stride) if stride else np.zeros((0, 2), np.intp)
            trials, kept = self.tried(np.concatenate([*self.candidates, found]))
            owners = self.contours.owners[trials.pairs]
            gains = self.scale * trials.scores + self.verdicts.log_ratios(owners)
            kept &= (gains > 0) & (np.bincount(trials.trial, minlength=len(gains)) > 0)
            self.candidates[:] = [trials.pairs[kept]]
            # Stretches that a merge only brushes, as at a junction, are not claimed.
            claims = trials.trial[:, None] * len(self.points) + trials.touching // _CLAIM
            claims, counts = np.unique(claims[kept[trials.trial]], return_counts=True)
            trial, stretch = np.divmod(claims[counts >= _LEAST_CONTACTS], len(self.points))
            chosen, claimant = np.unique(trial, return_inverse=True)
            moves = np.column_stack([trials.pairs, trials.spins, trials.shifts])
            yield Merges(moves[chosen], gains[chosen] - self.cost, stretch[:, None], claimant)

    def merged(self, seams: np.ndarray) -> "ContourArrangement":
        """Each row is a point of the host, a point of the guest, and the guest's turn and shift."""
        root = np.arange(len(self.group))
        spins, shifts = np.ones(len(root), complex), np.zeros(len(root), complex)
        ends = self.group[self.contours.owners[seams[:, :2].real.astype(int)]]
        for (host, guest), (spin, shift) in zip(ends, seams[:, 2:], strict=True):
            if root[host] != root[guest]:
                turn = spins[host] * spin / spins[guest]
                move, moved = spins[host] * shift + shifts[host] - turn * shifts[guest], root == root[guest]
                spins[moved], shifts[moved] = spins[moved] * turn, shifts[moved] * turn + move
                root[moved] = root[host]
        group = self.group
        places = (self.places + APART * group) * spins[group] + shifts[group] - APART * root[group]
        return replace(self, group=root[group], places=places, spins=self.spins * spins[group]).adjusted()[0]

    def adjusted(self) -> tuple["ContourArrangement", float]:
        """Return the poses that fit all contacts best, and the gap that is left."""
        touches, contours = self.touches, self.contours
        points, depths = touches.points[touches.meet], touches.depths[touches.meet]
        owners, weights = contours.owners[points], 1 / (1 + (depths / (2 * contours.misfit)) ** 2)
        normals = np.exp(1j * np.angle(self.normals[points] @ [1, -1])) / self.spins[owners[:, 0]]
        contacts = SeamPoints(owners, contours.points[points][..., None], normals[:, None], weights[:, None])
        places, spins, gap = adjust([contacts] if len(points) else [], self.places, self.spins)
        return replace(self, places=places, spins=spins), gap

    def split(self, kept: Flags) -> "ContourArrangement":
        return replace(self, group=components(len(self.group), self.pairs[kept]))

    def score(self, other: "ContourArrangement") -> float:
        groups = len(np.unique(self.group)) - len(np.unique(other.group))
        return float(self.values.sum() - other.values.sum() + groups * self.cost)
