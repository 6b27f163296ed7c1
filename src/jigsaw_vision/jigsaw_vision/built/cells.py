"""The cells of a built part: the corners of its pieces, which give its photo's scale and tilt."""

import cv2
import numpy as np

from jigsaw_core.geometry import Indices, Points
from jigsaw_vision.built.lattice import FACE_SHARE
from jigsaw_vision.model.networks import Maps
from jigsaw_vision.outlines.corners import REGULAR_COST, find_corners
from jigsaw_vision.outlines.curves import from_contour, respace, smooth

_AREAS = (0.35, 2.0)  # of a core, in usual pieces
_MOST_COST = 1.25 * REGULAR_COST  # of a cell's corners, which are rounder than a traced piece's
_LEAST_SHARE = 0.2  # of the cores are cells, unless they are loose pieces or blotches of print
_SMOOTHING = 2.0  # points of an outline

# Lengths are in pieces' sides.
_SEAM = 0.08  # how far a core may lie inside its seams
_SAME_EDGE = 0.2  # between the middles of two cells' edges


def find_cells(maps: Maps, side: float) -> Points:
    """Return the (n, 4) corners, in the maps' pixels, of whole pieces that share an edge with another."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(np.uint8(maps.interior > 0.5), connectivity=4)
    left, top, width, height, area = boxes.T
    clear = (left > 0) & (top > 0) & (left + width < labels.shape[1]) & (top + height < labels.shape[0])
    cores = np.flatnonzero(clear & (_AREAS[0] * side**2 < area) & (area < _AREAS[1] * side**2))
    owners, reach = labels.astype(np.float32), round(_SEAM * side)
    for _ in range(reach):  # the cores grow until they meet in the middle of the seams
        owners = np.where((owners == 0) & (maps.face > 0.5), cv2.dilate(owners, None), owners)
    quads = []
    for core in cores:
        x, y = np.maximum(boxes[core, :2] - reach, 0)
        own = owners[y : top[core] + height[core] + reach, x : left[core] + width[core] + reach] == core
        rim = max(cv2.findContours(np.uint8(own), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=len)
        outline = respace(smooth(respace(from_contour(rim)), _SMOOTHING))
        if (corners := find_corners(outline)) and not corners.flat and corners.cost < _MOST_COST:
            quads.append(outline[corners.indices] + complex(x, y))
    cells = _abutting(np.array(quads, complex).reshape(-1, 4), side)
    return cells if len(cells) > _LEAST_SHARE * len(cores) else cells[:0]


def _abutting(quads: Points, side: float) -> Points:
    """Return the quads that have a neighbour, enlarged by what blunt corners and wide seams took off them."""
    centres = quads.mean(axis=1, keepdims=True)
    middles = (quads + np.roll(quads, 1, axis=1)) / 2
    edges, arms = middles.ravel(), (middles - centres).ravel()
    one, other = _close_pairs(edges, _SAME_EDGE * side)
    gaps = ((edges[other] - edges[one]) / (arms[one] - arms[other])).real
    grown = centres + (quads - centres) * (1 + np.median(np.append(gaps, 0))) * FACE_SHARE
    return grown[np.union1d(one // 4, other // 4)]


def _close_pairs(points: Points, reach: float) -> Indices:
    """Return the (2, n) pairs of points within reach of each other."""
    pairs = [
        (one, other)
        for one, point in enumerate(points)
        for other in np.flatnonzero(np.abs(points[:one] - point) < reach)
    ]
    return np.array(pairs, np.intp).reshape(-1, 2).T
