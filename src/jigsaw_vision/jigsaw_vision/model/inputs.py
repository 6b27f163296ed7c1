"""What the networks are shown. Training and finding share these functions."""

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Image
from jigsaw_vision.outlines.curves import shifted

SIDE = 36  # pixels: the root of a piece's area at which the mask network is best
STRIDE = 16  # both networks take multiples of this many pixels
BAND_WIDTH = 32  # samples across an outline
BAND_STEP = 1 / 160  # between them, in piece sides; samples along the outline are twice as far apart
_LEVELS = (np.sqrt(np.arange(256) / 255) * 4 - 2.5).astype(np.float32)  # the root lifts dark print
_NOISE = 0.04  # in those levels


def with_backdrop_contrast(image: Image, face: Floats | None) -> Floats:
    """Return the mask network's (7, h, w) input: colours, their offset from the backdrop, and its rarity.

    The backdrop is a robust local mean and variance of what lies outside `face`, an earlier and rougher mask
    of any size. The picture's sides are multiples of STRIDE.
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
    surprise = np.log1p(_power(difference) / cv2.resize(variance, full)) / 2 - 1
    return np.dstack([levels, np.arcsinh(4 * difference) * 0.7, surprise]).transpose(2, 0, 1)


def _power(colours: Floats) -> Floats:
    return cv2.transform(colours * colours, np.ones((1, 3)))


def band_points(outline: Points, side: float) -> Points:
    """Return (BAND_WIDTH, n) points on the normals of an outline of positive area, from inside to outside."""
    tangents = shifted(outline, 2) - shifted(outline, -2)
    offsets = (np.arange(BAND_WIDTH) - (BAND_WIDTH - 1) / 2) * BAND_STEP * side
    normals = (-1j * tangents / np.maximum(np.abs(tangents), 1e-12)).astype(np.complex64)
    return outline.astype(np.complex64) + np.outer(offsets.astype(np.float32), normals)


def unrolled_band(image: Image, points: Points) -> Floats:
    """Return the edge network's (6, BAND_WIDTH, n / 2) input: colours, and three contrasts to the backdrop.

    Samples are averaged in pairs along the outline. The backdrop is the median of the band's outer side, and
    the three measures are of brightness, of any difference, and of what a shadow cannot explain.
    """
    band = raster.sample(image, points)
    levels = cv2.LUT(cv2.resize(band, (band.shape[1] // 2, len(band)), interpolation=cv2.INTER_AREA), _LEVELS)
    backdrop = np.sort(levels[-1], axis=0)[levels.shape[1] // 2]
    ray = (backdrop - _LEVELS[0] + _NOISE) / np.linalg.norm(backdrop - _LEVELS[0] + _NOISE)
    difference = cv2.transform(levels, np.column_stack([np.eye(3), -backdrop]))
    brighter, power = cv2.transform(difference, ray[None]), _power(difference)
    surprises = (
        np.log1p(each / (np.sort(each[-1])[each.shape[1] // 2] + _NOISE**2 / 4)) / 3 - 1
        for each in (power, np.abs(power - brighter**2))
    )
    return np.array([*cv2.split(levels), np.arcsinh(4 * brighter) / 2, *surprises], np.float32)
