"""Candidate matches: short stretches of outline that have the same shape, run opposite ways."""

import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.geometry import Flags, Indices, Points
from jigsaw_solver.contours.model import PROBE_STRIDE, Contours

_SAMPLES = np.arange(-5, 6)  # along a window
_QUICK, _THOROUGH = (8, 8), (14, 24)  # principal components that are searched, and neighbours taken
_LEAST_TURNING = 0.6  # radians in a window
_SAME_MATCH = 12  # points by which two matches of one pair of pieces may slide, and be one


def windows(contours: Contours, middles: Indices, stride: int) -> Indices:
    return contours.ahead(middles[:, None], stride * _SAMPLES)


def similar_windows(
    contours: Contours,
    offers: Flags,
    seeks: Flags,
    groups: Indices,
    stride: int,
    count: int,
    thorough: bool = False,
) -> Indices:
    """Return the middles of the best matches of seeking windows with those that other groups offer."""
    is_open, (dimensions, neighbours) = offers | seeks, _THOROUGH if thorough else _QUICK
    middles = np.flatnonzero(is_open)
    points = windows(contours, middles, stride)
    turning = contours.information[points].sum(axis=1) * stride / PROBE_STRIDE
    usable = (turning > _LEAST_TURNING) & is_open[points[:, 1:-1]].all(axis=1)
    middles, turning, points = middles[usable], turning[usable], points[usable]
    asking, given = np.flatnonzero(seeks[middles] & (middles % PROBE_STRIDE == 0)), offers[middles]
    if given.sum() <= dimensions * neighbours or not len(asking):
        return np.zeros((0, 2), np.intp)
    curves = _in_own_frames(contours.points[points])
    offered, wanted = (np.hstack([each.real, each.imag]) for each in (curves[given], -curves[asking, ::-1]))
    axes = np.linalg.eigh(np.cov(offered.T))[1][:, -dimensions:]
    distances, found = KDTree(offered @ axes, balanced_tree=False).query(wanted @ axes, neighbours, eps=0.5)
    # A match is worth the turning that it follows, times how much closer it is than chance brings others.
    worth = (turning[asking, None] * np.log((distances[:, -1:] + 0.02) / (distances + 0.01))).ravel()
    pairs = np.sort(np.column_stack([np.repeat(middles[asking], neighbours), middles[given][found].ravel()]))
    owners = contours.owners[pairs]
    keys = (owners @ [len(groups), 1]) * 2**20 + (pairs - contours.starts[pairs]).sum(axis=1) // _SAME_MATCH
    order = np.argsort(-worth)
    order = order[groups[owners[order, 0]] != groups[owners[order, 1]]]
    _, best, match = np.unique(keys[order], return_index=True, return_inverse=True)
    return pairs[order[best[np.argsort(-np.bincount(match, worth[order]))[:count]]]]


def _in_own_frames(curves: Points) -> Points:
    centred = curves - curves.mean(axis=1, keepdims=True)
    return centred * np.exp(-1j * np.angle(centred @ _SAMPLES))[:, None]
