"""The plain surface under the pieces: where it is, its colour at every point, and what differs from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Flags, Floats, Points
from jigsaw_core.pieces import Image
from jigsaw_core.raster import sample
from jigsaw_vision.pyramid import Pyramid, halve, to_level

_SURVEY_SIDE = 1100
_COARSEST_SURVEY = 3
_MODEL_HALVINGS = 2  # the model is this many levels smaller than the survey
_MODEL_BLUR = 1 / 70  # of the long side
_MEDIAN_REACH = 1 / 10
_ISLAND_GRID, _ISLAND_REACH = 64, 0.4
_LEAST_ISLAND = 12  # cells of that grid
_STEEP_SHORE = 0.25  # of an island's depth, within three cells
_MAX_CANDIDATES = 3
_LEAST_SHARE = 0.02  # of the photo, for a smooth region to be tried as the backdrop
_REGROWTHS = 2

# Grey levels.
_LEAST_STEP = 4.0  # between neighbouring pixels, to end a smooth region
_MOST_NOISE = 80.0  # of a surface that can be called plain
_CLIPPED = 248
_ISLAND_DEPTHS = (8, 16, 32)  # uneven light joins a shallow contour to the border
_BARE_SLACK = 0.5
_LEAST_TINT = 6.0
_LEAST_GLOW = 7.0
BLACK_LEVEL = 12.0  # added before dividing brightnesses, so that noise on black is no shadow

_NOISE_MARGIN = 4.0  # times the median departure
_BARE_SHARE = 0.02
_GLOW_SHARE = 0.08  # of the backdrop's brightness: uneven light that the model misses
_SHADOW_TINT = 0.15  # a shadow changes hue by this share of what it darkens

_MEAN = np.full((1, 3), 1 / 3, np.float32)


@dataclass(frozen=True)
class Contrast:
    """How pixels differ from the backdrop."""

    tint: Floats  # change of hue; above 1 where neither noise nor a shadow explains it
    glow: Floats  # gain in brightness, likewise
    shade: Floats  # brightness as a share of the backdrop's

    @property
    def foreign(self) -> Floats:
        return np.maximum(self.tint, self.glow)


@dataclass(frozen=True, eq=False)
class Backdrop:
    colours: Floats  # (h, w, 3) at pyramid level `level`
    level: int
    tint_noise: float = _LEAST_TINT
    glow_noise: float = _LEAST_GLOW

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
        tint, glow, shade, lit = _departures(self._unclipped(pixels, behind), behind)
        tint /= self.tint_noise - _SHADOW_TINT * np.minimum(glow, 0)
        glow /= self.glow_noise + _GLOW_SHARE * lit
        return Contrast(tint, glow, shade)

    def _unclipped(self, pixels: Floats, behind: Floats) -> Floats:
        """An overexposed channel stays full in a shadow, which would tint it. Dim it like the others."""
        if self._clipped.all() or not self._clipped.any():
            return pixels
        others = (~self._clipped)[None].astype(np.float32)
        shade = (cv2.transform(pixels, others) + BLACK_LEVEL) / (cv2.transform(behind, others) + BLACK_LEVEL)
        return np.where(self._clipped, np.minimum(pixels, behind * shade[..., None]), pixels)

    @cached_property
    def _clipped(self) -> Flags:
        return np.percentile(self.colours[::4, ::4], 75, axis=(0, 1)) > _CLIPPED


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
        if max(backdrop.tint_noise, backdrop.glow_noise) < _MOST_NOISE:
            yield backdrop


def brightness(colours: Floats) -> Floats:
    return cv2.transform(colours, _MEAN)


def magnitude(differences: Floats) -> Floats:
    """Return the RMS of three channels."""
    return cv2.sqrt(brightness(differences * differences))


def _channel_max(image: NDArray) -> NDArray:
    first, second, third = cv2.split(image)
    return cv2.max(cv2.max(first, second), third)


def _departures(pixels: Floats, behind: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the change of hue, the gain in brightness, the shade and the backdrop's brightness."""
    seen, lit = brightness(pixels), brightness(behind)
    shade = (seen + BLACK_LEVEL) / (lit + BLACK_LEVEL)
    change = pixels - behind * cv2.merge([np.minimum(shade, 1)] * 3)
    hue_change = cv2.transform(change, np.eye(3, dtype=np.float32) - _MEAN)
    return _channel_max(np.abs(hue_change)), seen - lit, shade, lit


def _smooth_pixels(survey: Image) -> Image:
    kernel = np.ones((3, 3), np.uint8)
    steps = _channel_max(cv2.morphologyEx(cv2.blur(survey, (3, 3)), cv2.MORPH_GRADIENT, kernel))
    limit = _LEAST_STEP + 2 * np.percentile(steps[::5, ::5], 35)
    return cv2.compare(steps, float(limit), cv2.CMP_LE)


def _model_size(image: Image) -> Image:
    for _ in range(_MODEL_HALVINGS):
        image = halve(image)
    return image


def _grow_model(pixels: Floats, level: int, seed: Flags, smooth: Flags) -> tuple[Backdrop, Flags]:
    """Model the seed and whatever continues it, such as the next sheet of paper. Also return all that.

    The seed may have leaked into print of nearly its colour, which a wide median leaves out.
    """
    median = _seed_median(pixels, seed)
    if (seed & (islands := _islands(median))).any() and (seed & ~islands).any():
        seed = seed & ~islands
        median = _seed_median(pixels, seed)
    colours, bare = median.astype(np.float32), seed
    for _ in range(_REGROWTHS):
        tint, glow, _, lit = _departures(pixels, colours)
        tint_noise = _NOISE_MARGIN * float(np.median(tint[bare]))
        glow_noise = _NOISE_MARGIN * float(np.median(np.abs(glow[bare])))
        slack = _BARE_SLACK + _BARE_SHARE * lit
        bare = smooth & (tint <= tint_noise + slack) & (np.abs(glow) <= glow_noise + slack)
        colours = _spread_colours(pixels, bare, _MODEL_BLUR)
    return Backdrop(colours, level, _LEAST_TINT + tint_noise, _LEAST_GLOW + glow_noise), bare


def _seed_median(pixels: Floats, seed: Flags) -> Image:
    filled = np.where(seed[..., None], pixels, _spread_colours(pixels, seed, _MEDIAN_REACH / 2))
    return _wide_median(cv2.convertScaleAbs(filled), _MEDIAN_REACH)


def _wide_median(image: Image, reach: float) -> Image:
    return cv2.medianBlur(image, 2 * max(1, round(reach * max(image.shape[:2]))) + 1)


def _islands(median: Image) -> Flags:
    """Mark the pieces that are too large for the median to leave out. Unlike light, they end in a step."""
    height, width = median.shape[:2]
    coarse = cv2.resize(median, (_ISLAND_GRID, _ISLAND_GRID), interpolation=cv2.INTER_NEAREST)
    depths = _channel_max(cv2.absdiff(coarse, _wide_median(coarse, _ISLAND_REACH)))
    steps = _channel_max(cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, None))
    islands = np.zeros(depths.shape, np.uint8)
    for least in _ISLAND_DEPTHS:
        _, labels, stats, _ = cv2.connectedComponentsWithStats((depths > least).view(np.uint8))
        for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _LEAST_ISLAND):
            part = labels == label
            shore = part & (cv2.erode(part.view(np.uint8), None) == 0)
            inland = part[1:-1, 1:-1].sum() == part.sum()
            if inland and np.median(steps[shore]) > _STEEP_SHORE * np.percentile(depths[part], 75):
                islands[part] = 1
    return cv2.resize(cv2.dilate(islands, None, iterations=2), (width, height)) > 0


def _spread_colours(pixels: Floats, known: Flags, blur: float) -> Floats:
    """Average the known pixels nearby, reaching farther where there are few."""
    weighted = cv2.merge([*cv2.split(pixels), np.ones(known.shape, np.float32)]) * known[..., None]
    box = (2 * round(1.2 * blur * max(known.shape)) + 1,) * 2
    filled = _fill_from_coarser(cv2.blur(cv2.blur(weighted, box), box))
    return filled[..., :3] / np.maximum(filled[..., 3:], 1e-20)


def _fill_from_coarser(weighted: Floats) -> Floats:
    height, width = weighted.shape[:2]
    if max(height, width) <= 2:
        return weighted
    coarser = _fill_from_coarser(cv2.pyrDown(weighted))
    return weighted + 0.1 * cv2.resize(coarser, (width, height))
