"""Which colours near an edge are not the face's: shadows and side walls.

They are learnt from the photo itself, as the colours that are far commoner at one depth from the
outlines, on one side of the pieces, than they are well inside the faces.
"""

import math

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_vision.segmentation.backdrop import BLACK_LEVEL, brightness, magnitude

_AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, 0, -1], [0.5, -1, 0.5]], np.float32)  # brightness and two hues
_BINS = (25, 9, 9)
_BINS_PER_ROOT = (8.0, 4.0, 4.0)  # of the log ratio to the backdrop, so that bins are finest near it
_DIRECTIONS = 6
_ZONE_DEPTH = 4  # samples
_DEEP = 6  # the last samples of a strip, which are the face's
_FAR_COMMONER = 2.5
_RARE, _UNSURE = 0.001, 0.01  # shares of a zone's samples

_DISTINCT = 12.0  # grey levels
_GLINT = 4.0
_DULL = 0.5  # least channel over greatest
_SHADOW_FOREIGN = 2.0
_PRESUMED_FACE = -0.5


def fringe_odds(pixels: Floats, behind: Floats, foreign: Floats, normals: Points, wall_end: int) -> Floats:
    """Rate the (strips, samples, 3) pixels of strips from 1, surely outside the face, to -1.

    A shadow has about the backdrop's hue. A wall is dull, and no deeper than sample `wall_end`.
    """
    odds = _odds_by_colour(_colour_bins(pixels, behind), normals)
    own = pixels[:, -_DEEP // 2, None]
    # Print may be the colour of the backdrop or of a shadow, and then only an edge can tell.
    odds *= np.minimum(magnitude(pixels - behind) / _DISTINCT, 1)
    odds = np.minimum(odds, magnitude(pixels - own) / _DISTINCT)
    # A line brighter than both sides is light on the face's rounded edge.
    glint = brightness(pixels) > np.maximum(brightness(own), brightness(behind[:, :1])) + _GLINT
    channels = cv2.split(pixels)
    wall = np.minimum.reduce(channels) > _DULL * np.maximum.reduce(channels)
    wall[:, wall_end:] = False
    possible = ~glint & (wall | (foreign < _SHADOW_FOREIGN))
    return np.where(possible, odds, np.minimum(odds, _PRESUMED_FACE))


def _odds_by_colour(colours: Indices, normals: Points) -> Floats:
    count, samples = math.prod(_BINS), colours.shape[1]
    depths = samples // _ZONE_DEPTH + 1
    directions = ((np.angle(normals) / math.tau + 0.5) * _DIRECTIONS).astype(np.intp) % _DIRECTIONS
    cells = (directions.reshape(-1, 1) * depths + np.arange(samples) // _ZONE_DEPTH) * count + colours
    # A stripe of print along one piece's edge is like a wall, so a colour must show on both halves of them.
    by_piece = cells.reshape(len(normals), -1)
    halves = (
        np.bincount(by_piece[first::2].ravel(), minlength=_DIRECTIONS * depths * count) for first in (0, 1)
    )
    seen = np.minimum(*map(_shares, halves))
    expected = _FAR_COMMONER * _shares(np.bincount(colours[:, -_DEEP:].ravel(), minlength=count))
    return ((seen - expected - _RARE) / (seen + expected + _UNSURE)).take(cells)


def _colour_bins(pixels: Floats, behind: Floats) -> Indices:
    ratios = cv2.transform(np.log((pixels + BLACK_LEVEL) / (behind + BLACK_LEVEL)), _AXES)
    roots = cv2.split(ratios / np.sqrt(np.abs(ratios) + 0.05))
    light, first, second = (
        (root * scale + count / 2).clip(0, count - 1).astype(np.intp)
        for root, scale, count in zip(roots, _BINS_PER_ROOT, _BINS, strict=True)
    )
    return (light * _BINS[1] + first) * _BINS[2] + second


def _shares(counts: Indices) -> Floats:
    """Return each zone's share of each colour, blurred in brightness."""
    shares = counts.reshape(-1, _BINS[0], _BINS[1] * _BINS[2]).astype(np.float32)
    shares[:, 1:-1] += (shares[:, :-2] + shares[:, 2:]) / 2
    return (shares / np.maximum(shares.sum(axis=(1, 2), keepdims=True), 1)).reshape(len(shares), -1)
