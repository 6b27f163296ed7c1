"""The plain surface under the pieces: where it is, its colour at every point, and what differs from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Image
from jigsaw_vision.pyramid import Pyramid, halve, to_level

_SURVEY_SIDE = 1100
_COARSEST_SURVEY = 3
_MODEL_HALVINGS = 2  # the model is this many levels smaller than the survey
_MODEL_BLUR = 1 / 70  # of the long side
_MAX_CANDIDATES = 3
_LEAST_SHARE = 0.02  # of the photo, for a smooth region to be tried as the backdrop
_REGROWTHS = 2

# Grey levels.
_LEAST_STEP = 4.0  # between neighbouring pixels, to end a smooth region
_LEAST_TINT = 6.0
_LEAST_GLOW = 7.0
_BLACK_LEVEL = 12.0  # added before dividing brightnesses, so that noise on black is no shadow

_NOISE_MARGIN = 4.0  # times the median departure
_GLOW_SHARE = 0.08  # of the backdrop's brightness: uneven light that the model misses
_SHADOW_TINT = 0.15  # a shadow changes hue by this share of what it darkens


@dataclass(frozen=True)
class Contrast:
    """How pixels differ from the backdrop."""

    foreign: Floats  # above 1 where neither noise nor a shadow explains the difference
    shade: Floats  # brightness as a share of the backdrop's


@dataclass(frozen=True, eq=False)
class Backdrop:
    colours: Floats  # (h, w, 3) at pyramid level `level`
    level: int
    tint_noise: float = _LEAST_TINT
    glow_noise: float = _LEAST_GLOW

    @property
    def colour(self) -> Floats:
        return np.median(self.colours[::4, ::4], axis=(0, 1))

    def at(self, points: Points) -> Floats:
        """Return the colour at each of (n, m) photo points."""
        return sample(self.colours, to_level(points, self.level))

    def band(self, level: int, top: int, shape: tuple[int, ...]) -> Floats:
        """Return the colours behind some rows of a pyramid level."""
        corner = to_level(top * 1j, self.level - level)
        scale = 2.0 ** (level - self.level)
        return cv2.warpAffine(
            self.colours,
            np.array([[scale, 0, corner.real], [0, scale, corner.imag]]),
            (shape[1], shape[0]),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def contrast(self, pixels: Floats, behind: Floats) -> Contrast:
        tint, glow, shade, brightness = _departures(pixels, behind)
        tint /= self.tint_noise - _SHADOW_TINT * np.minimum(glow, 0)
        glow /= self.glow_noise + _GLOW_SHARE * brightness
        return Contrast(np.maximum(tint, glow), shade)


def find_backdrops(pyramid: Pyramid) -> Iterator[Backdrop]:
    """Yield a model of each large smooth region, the most widespread first."""
    level = min(pyramid.level_within(_SURVEY_SIDE), _COARSEST_SURVEY)
    survey = pyramid[level]
    smooth = _smooth_pixels(survey)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA].astype(float)
    spread = areas * stats[1:, cv2.CC_STAT_WIDTH] * stats[1:, cv2.CC_STAT_HEIGHT]
    small, smooth_share = _model_size(survey).astype(np.float32), _model_size(smooth)
    explained = np.zeros(smooth_share.shape, bool)
    for rank, index in enumerate(np.argsort(-spread)[:_MAX_CANDIDATES]):
        seed = _model_size(cv2.compare(labels, int(index) + 1, cv2.CMP_EQ)) == 255
        if (
            not seed.any()
            or (rank and areas[index] < _LEAST_SHARE * labels.size)
            or explained[seed].mean() > 0.5
        ):
            continue
        backdrop, bare = _grow_model(small, level + _MODEL_HALVINGS, seed, smooth_share == 255)
        explained |= bare
        yield backdrop


def sample(image: NDArray, points: Points) -> NDArray:
    """Interpolate an image at (n, m) points."""
    pairs = points.astype(np.complex64)[..., None].view(np.float32)
    return cv2.remap(image, pairs, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def channel_max(image: NDArray) -> NDArray:
    first, second, third = cv2.split(image)
    return cv2.max(cv2.max(first, second), third)


def _departures(pixels: Floats, behind: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the change of hue, the gain in brightness, the shade and the backdrop's brightness."""
    mean = np.full((1, 3), 1 / 3, np.float32)
    seen, brightness = cv2.transform(pixels, mean), cv2.transform(behind, mean)
    shade = (seen + _BLACK_LEVEL) / (brightness + _BLACK_LEVEL)
    dimming = cv2.merge([np.minimum(shade, 1)] * 3)
    change = pixels - behind * dimming
    hue_change = cv2.transform(change, np.eye(3, dtype=np.float32) - mean)
    return channel_max(np.abs(hue_change)), seen - brightness, shade, brightness


def _smooth_pixels(survey: Image) -> Image:
    kernel = np.ones((3, 3), np.uint8)
    steps = channel_max(cv2.morphologyEx(cv2.blur(survey, (3, 3)), cv2.MORPH_GRADIENT, kernel))
    limit = _LEAST_STEP + 2 * np.percentile(steps[::5, ::5], 35)
    return cv2.compare(steps, float(limit), cv2.CMP_LE)


def _model_size(image: Image) -> Image:
    for _ in range(_MODEL_HALVINGS):
        image = halve(image)
    return image


def _grow_model(
    pixels: Floats, level: int, bare: NDArray[np.bool_], smooth: NDArray[np.bool_]
) -> tuple[Backdrop, NDArray[np.bool_]]:
    """Fit the bare pixels, then take as bare whatever the fit explains, such as the next sheet of paper."""
    for _ in range(_REGROWTHS):
        tint, glow, _, _ = _departures(pixels, _spread_colours(pixels, bare))
        tint_noise = _LEAST_TINT + _NOISE_MARGIN * float(np.median(tint[bare]))
        glow_noise = _LEAST_GLOW + _NOISE_MARGIN * float(np.median(np.abs(glow[bare])))
        bare = smooth & (tint < tint_noise) & (np.abs(glow) < glow_noise)
    return Backdrop(_spread_colours(pixels, bare), level, tint_noise, glow_noise), bare


def _spread_colours(pixels: Floats, known: NDArray[np.bool_]) -> Floats:
    """Average the known pixels nearby, reaching farther where there are few."""
    weighted = cv2.merge([*cv2.split(pixels), np.ones(known.shape, np.float32)]) * known[..., None]
    filled = _fill_from_coarser(cv2.GaussianBlur(weighted, (0, 0), _MODEL_BLUR * max(known.shape)))
    return filled[..., :3] / np.maximum(filled[..., 3:], 1e-20)


def _fill_from_coarser(weighted: Floats) -> Floats:
    height, width = weighted.shape[:2]
    if max(height, width) <= 2:
        return weighted
    coarser = _fill_from_coarser(cv2.pyrDown(weighted))
    return weighted + 0.1 * cv2.resize(coarser, (width, height))
