"""What the networks are shown. Training and finding share these functions."""

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Image
from jigsaw_vision.outlines.curves import perimeter, shifted

SIDE = 31  # pixels: the root of a piece's area at which the mask network first looks
CLOSER = 1.8  # it also knows pieces this many times as large, where faint rims show
STRIDE = 16  # both networks take multiples of this many pixels
BAND_WIDTH = 32  # samples across an outline
BAND_STEP = 1 / 160  # between them, in piece sides
BAND_LENGTH = 320  # samples along a piece's outline, which is about six sides long
_LEVELS = (np.sqrt(np.arange(256) / 255) * 4 - 2.5).astype(np.float32)  # the root lifts dark print
_NOISE = 0.03  # in those levels
_BINS = 32  # of those levels, for a histogram of colours
_BIN_OF = ((_LEVELS - _LEVELS[0]) * (_BINS - 0.01) / np.ptp(_LEVELS)).astype(np.uint16)


def with_backdrop_contrast(image: Image, face: Floats | None) -> Floats:
    """Return the mask network's (8, h, w) input: colours, their offset from the backdrop, and two rarities.

    The backdrop is what lies outside `face`, an earlier and rougher mask of any size. A robust local mean and
    variance describe a plain one, and a histogram a patterned one. Both sides are multiples of STRIDE.
    """
    levels = cv2.LUT(image, _LEVELS)
    samples = levels[1::4, 1::4]
    small, full = samples.shape[1::-1], levels.shape[1::-1]
    cells = small[0] // 4, small[1] // 4
    bare = np.ones(small[::-1], np.float32) if face is None else (1.01 - cv2.resize(face, small)) ** 3

    def local_mean(values: Floats, weights: Floats) -> Floats:
        terms = cv2.resize(
            np.dstack([values * weights[..., None], weights]), cells, interpolation=cv2.INTER_AREA
        )
        sums = cv2.GaussianBlur(terms, (0, 0), SIDE / STRIDE) + 0.02 * terms.mean(axis=(0, 1))
        return sums[..., :-1] / sums[..., -1:]

    weights = bare
    for _ in range(3):
        mean = local_mean(samples, weights)
        misfit = _power(samples - cv2.resize(mean, small))
        variance = local_mean(misfit[..., None], weights)[..., 0] + _NOISE**2
        weights = bare / (1 + misfit / cv2.resize(variance, small)) ** 2
    difference = levels - cv2.resize(mean, full)
    surprise = cv2.log(1 + _power(difference) / cv2.resize(variance, full)) / 2 - 1
    offsets = cv2.split(_compressed(difference))
    return np.array([*cv2.split(levels), *offsets, surprise, _rarity(image, cv2.resize(bare, full))])


def _rarity(image: Image, weights: Floats) -> Floats:
    """Return the negative log of each colour's weighted frequency, scaled to about -1 to 1."""
    blue, green, red = cv2.split(cv2.LUT(image, _BIN_OF))
    bins = blue + _BINS * green + _BINS**2 * red
    counts = np.bincount(bins[::2, ::2].ravel(), weights[::2, ::2].ravel(), _BINS**3).astype(np.float32)
    counts = cv2.GaussianBlur(counts.reshape(_BINS, _BINS, _BINS), (3, 3), 0.6)
    counts = cv2.GaussianBlur(counts.reshape(-1, _BINS), (3, 1), 0.6)
    return (-cv2.log(counts / counts.sum() + 2e-5) / 3 - 2).take(bins)


def _compressed(differences: Floats) -> Floats:
    """Keep faint differences visible beside strong ones."""
    return 1.5 * differences / np.sqrt(np.abs(differences) + 2 * _NOISE)


def _power(colours: Floats) -> Floats:
    return cv2.transform(colours * colours, np.ones((1, 3)))


def samples_along(outline: Points, side: float) -> float:
    """Return how many samples along an outline are as far apart as those of a usual piece."""
    return BAND_LENGTH * perimeter(outline) / (6 * side)


def band_points(outline: Points, side: float) -> Points:
    """Return (BAND_WIDTH, n) points on the normals of an outline of positive area, from inside to outside."""
    tangents = shifted(outline, 1) - shifted(outline, -1)
    offsets = (np.arange(BAND_WIDTH) - (BAND_WIDTH - 1) / 2) * BAND_STEP * side
    normals = (-1j * tangents / np.maximum(np.abs(tangents), 1e-12)).astype(np.complex64)
    return outline.astype(np.complex64) + np.outer(offsets.astype(np.float32), normals)


def unrolled_band(image: Image, points: Points) -> Floats:
    """Return the edge network's (7, BAND_WIDTH, n / 2) input: colours, three contrasts, and curvature.

    Samples are averaged in pairs along the outline. The backdrop is the median of the band's outer side, and
    the three measures are of brightness, of any difference, and of what a shadow cannot explain. Curvature
    lets the network continue a cut where no edge shows.
    """
    band = raster.sample(image, points)
    levels = cv2.LUT(cv2.resize(band, (band.shape[1] // 2, len(band))), _LEVELS)
    backdrop = np.sort(levels[-1], axis=0)[levels.shape[1] // 2]
    ray = (backdrop - _LEVELS[0] + _NOISE) / np.linalg.norm(backdrop - _LEVELS[0] + _NOISE)
    difference = cv2.transform(levels, np.column_stack([np.eye(3), -backdrop]))
    brighter, power = cv2.transform(difference, ray[None]), _power(difference)
    surprises = (
        cv2.log(1 + each / (np.sort(each[-1])[each.shape[1] // 2] + _NOISE**2 / 2)) / 3 - 1
        for each in (power, np.abs(power - brighter**2))
    )
    inner, outer = (np.abs(points[row, 1::2] - points[row, ::2]) for row in (12, -13))
    curvature = np.broadcast_to(_compressed(2 * (outer - inner) / (outer + inner + 1e-9)), power.shape)
    return np.array([*cv2.split(levels), _compressed(brighter), *surprises, curvature], np.float32)
