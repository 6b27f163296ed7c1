"""Placing assemblies beside a section by the matches of their single pieces.

Errors add up along a rim, so an assembly never fits it rigidly. Matches that agree on its place add their
evidence instead.
"""

import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.geometry import Flags, Indices, Points, Pose, as_pairs, signed_area
from jigsaw_core.pieces import Piece
from jigsaw_solver.contours.arrangement import APART, ContourArrangement
from jigsaw_solver.contours.model import SPACING
from jigsaw_solver.contours.search import calibrated
from jigsaw_solver.contours.view import carried
from jigsaw_solver.search.growth import Merges
from jigsaw_solver.search.posterior import SURE

# Lengths are in piece sizes.
_SAME_PLACE, _DRIFT, _FAR = 0.25, 0.04, 8.0  # between two matches' places, and more as they lie apart
_BESIDE = 0.6  # from a piece's centre to a rim that it meets
_UNMATCHED, _OVERLAPPING = -2.0, -15.0  # nats, of a piece beside a section with no match, and of one inside
_AREA_A_REACH = 18.0  # of a section and between its matches, for each unit to which its view is trusted
_ARMS = np.array([0.5, 0.5j, -0.5, -0.5j])  # points about a piece's centre that stand for its pose

Group = list[tuple[Piece, Pose]]  # an assembly, or one loose piece
Place = tuple[int, int, Points]  # a section's contour, a piece's id, and its `landmarks` about that section


def landmarks(piece: Piece) -> Points:
    return np.append(piece.outline.mean(), piece.corners)


def vote(loose: ContourArrangement, pieces: list[Piece], groups: list[Group]) -> tuple[list[Place], Indices]:
    """Return the places of the groups whose pose is sure, and the pairs of points that vote for likely poses.

    `pieces` are the first of the contours.
    """
    matches, contours, size = _without_shared_ends(next(loose.merges())), loose.contours, loose.contours.size
    odds, spins, shifts = calibrated(loose, matches), matches.seams[:, 2:3], matches.seams[:, 3:]
    pairs = matches.seams[:, :2].real.astype(int)
    hosts, guests = contours.owners[pairs].T
    homes = {piece.id: (at, pose) for at, group in enumerate(groups) for piece, pose in group}
    owners = np.array([homes[pieces[at].id][0] for at in guests], np.intp)
    # Each match takes points of a piece from `sources`, in its group, to `targets`, about its section.
    sources = np.array([homes[pieces[at].id][1].apply(contours.centres[at] + size * _ARMS) for at in guests])
    targets = (APART * guests[:, None] + _ARMS) * spins + shifts - APART * hosts[:, None]
    leaders, gains, places = np.full(len(guests), -1), np.zeros(len(guests)), {}
    # Once one tab is in a socket, so are others along the rim. Each counts by what it has over any such pair.
    usual = max(odds.cost - np.log(len(pieces) * SPACING * np.sum(contours.owners >= len(pieces))), 1.0)
    for best in np.argsort(-matches.gains):
        if leaders[best] >= 0:
            continue
        alike = (leaders < 0) & (owners == owners[best]) & (hosts == hosts[best])
        own = _agreeing(sources / size, targets, alike, best)
        gains[best] = odds.scale * matches.gains[own].sum() - odds.cost - usual * (own.sum() - 1)
        leaders[own] = best
        if gains[best] > 0:
            rim, group = contours.owners == hosts[best], groups[owners[best]]
            laid = np.array([pose.apply(landmarks(piece)) for piece, pose in group])
            laid = carried(laid / size, sources[own] / size, targets[own], contours.points[rim])
            gains[best] += _against(contours.points[rim], contours.normals[rim], laid[:, 0], own.sum())
            anchors = targets[own].mean(axis=1)
            misses = np.abs(laid[:, :1] - anchors).min(axis=0)
            anchors = anchors[misses <= max(_SAME_PLACE / 2, misses.min())]  # without any that slid
            area = -signed_area(contours.points[rim & (contours.starts == rim.argmax())])
            support = min(np.abs(anchors[:, None] - anchors).max() ** 2, area)
            reach = max(support / _AREA_A_REACH - 0.5, 0.5)
            near = np.flatnonzero(np.abs(laid[:, :1] - anchors).min(axis=1) < reach)
            places[best] = [(hosts[best], group[at][0].id, laid[at]) for at in near]
    # A stretch of rim has one partner, and a group one place.
    on_rim = np.column_stack([leaders[matches.claimant], matches.claims[:, 0] + len(groups)])
    claimant, claims = np.unique(np.vstack([on_rim, np.column_stack([leaders, owners])]), axis=0).T
    log_odds = Merges(leaders, gains, claims[:, None], claimant).log_odds()
    sure = [place for best, each in places.items() if log_odds[best] >= SURE for place in each]
    return sure, pairs[log_odds[leaders] > 0]


def _without_shared_ends(matches: Merges) -> Merges:
    """Drop the stretch at each end of a match, which it shares with its true neighbour along the rim."""
    keys = matches.claimant * (matches.claims.max(initial=0) + 2) + matches.claims[:, 0]
    inner = np.isin(keys - 1, keys) & np.isin(keys + 1, keys)
    return Merges(matches.seams, matches.gains, matches.claims[inner], matches.claimant[inner])


def _agreeing(sources: Points, targets: Points, allowed: Flags, first: int) -> Flags:
    """Mark the allowed matches that a chain of like motions links to the first."""
    reached, turns = [first], (targets[:, 0] - targets[:, 2]) / (sources[:, 0] - sources[:, 2])
    for one in reached:
        steps = sources - sources[one, 0]
        misses = np.abs(targets - targets[one, 0] - steps * turns[one])
        near = (misses < _SAME_PLACE + _DRIFT * np.abs(steps).clip(max=_FAR)).all(axis=1)
        reached += np.setdiff1d(np.flatnonzero(allowed & near), reached).tolist()
    return np.isin(np.arange(len(allowed)), reached)


def _against(rim: Points, normals: Points, centres: Points, matched: int) -> float:
    """Return the evidence of the pieces that would lie inside a section, or beside it with no match."""
    distances, nearest = KDTree(as_pairs(rim)).query(as_pairs(centres))
    inside = np.count_nonzero(((centres - rim[nearest]) / normals[nearest]).real < 0)
    return _OVERLAPPING * inside + _UNMATCHED * max(int((distances < _BESIDE).sum()) - matched, 0)
