"""Moving rough outlines onto the pieces' true edges, to a fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Floats, Points
from jigsaw_vision.backdrop import Backdrop, sample
from jigsaw_vision.curves import inward_normals, respace, smooth
from jigsaw_vision.pyramid import Pyramid, level_for, to_level

_FINE_BREADTH = 180  # pixels; more detail than this only slows the work
_STEP = 1 / 280  # of a piece's breadth, between samples across the edge
_LEAST_STEP = 0.35  # pixels
_OUTSIDE, _INSIDE = 11, 25  # samples
_BLUR_PIXELS = 0.6
_HALF_SURE = 4.0  # grey levels a pixel at which a slope is half as convincing as any edge can be
_SHADOW_WEIGHT = 0.35
_LEFT_OUT = 0.25  # cost of each sample of piece colour that the path leaves outside
_SWERVE = 0.06  # cost of moving one sample across, between neighbouring points
_LEAD_IN = 24  # points by which the path overlaps itself, to close


@dataclass(frozen=True, eq=False)
class Strips:
    """Lines of samples that cross several outlines at right angles, from outside to inside."""

    outlines: Points  # (pieces, points)
    normals: Points
    level: int
    step: float  # photo pixels
    outside: int

    @classmethod
    def across(cls, outlines: Points, size: float, outside: int) -> "Strips":
        level = max(0, level_for(size, _FINE_BREADTH))
        step = max(_STEP * size, _LEAST_STEP)
        return cls(outlines, inward_normals(outlines), level, step, outside)

    @property
    def per_pixel(self) -> float:
        return 2**self.level / self.step

    def read(self, pyramid: Pyramid, inside: int) -> Floats:
        """Return (pieces, points, samples) pixels, with a last axis of channels if the photo has them."""
        depths = np.arange(-self.outside, inside + 1, dtype=np.float32) / self.per_pixel
        starts = to_level(self.outlines, self.level).astype(np.complex64)
        points = starts[..., None] + self.normals.astype(np.complex64)[..., None] * depths
        image = pyramid[self.level]
        pixels = sample(image, points.reshape(len(points), -1))
        return pixels.reshape(points.shape + image.shape[2:]).astype(np.float32)

    def moved_to(self, samples: Floats) -> Points:
        moved = self.outlines + self.normals * (smooth(samples, 0.8) - self.outside) * self.step
        return np.array([respace(outline) for outline in moved])


def trace_silhouettes(pyramid: Pyramid, outlines: Points, size: float, bright: bool) -> Points:
    """Put the edge where it leaves as much white outside as black inside."""
    reach = 6
    strips = Strips.across(outlines, size, reach)
    cover = strips.read(pyramid, reach) / 255
    cover = cover if bright else 1 - cover
    # A neighbour, or the far side of a sharp corner, must not count.
    cover[..., :reach] = np.minimum.accumulate(cover[..., reach - 1 :: -1], axis=-1)[..., ::-1]
    cover[..., reach:] = np.maximum.accumulate(cover[..., reach:], axis=-1)
    return strips.moved_to(2 * reach + 0.5 - cover.sum(axis=-1))


def trace_edges(pyramid: Pyramid, backdrop: Backdrop, outlines: Points, size: float) -> tuple[Points, Floats]:
    """Return the outlines on their edges, and for each how clear that edge is, from 0 to 1."""
    strips = Strips.across(outlines, size, _OUTSIDE)
    pixels = strips.read(pyramid, _INSIDE)
    shape = pixels.shape[:-1]
    rows = cv2.GaussianBlur(
        pixels.reshape(-1, shape[-1], 3), (0, 0), _BLUR_PIXELS * strips.per_pixel, sigmaY=0.6
    )
    behind = np.repeat(backdrop.at(outlines).reshape(-1, 1, 3), shape[-1], axis=1)
    contrast = backdrop.contrast(rows, behind)
    change = cv2.Sobel(rows, cv2.CV_32F, 1, 0, ksize=1, scale=strips.per_pixel / 2)
    slopes = np.sqrt(cv2.transform(change * change, np.full((1, 3), 1 / 3)))
    ahead = np.ones((1, round(2.5 * strips.per_pixel) + 1), np.uint8)
    foreign_ahead = cv2.dilate(contrast.foreign, ahead, anchor=(0, 0))
    weighted = slopes * np.clip(foreign_ahead, _SHADOW_WEIGHT, 1)
    sureness = np.log1p(weighted / _HALF_SURE) / 2
    left_out = np.maximum(contrast.foreign / np.maximum(foreign_ahead, 2) - 0.5, 0) * 2
    gains = sureness - _LEFT_OUT * np.cumsum(left_out, axis=1)
    path = _best_paths(gains.reshape(shape))
    slopes = slopes.reshape(shape)
    on_path = np.take_along_axis(slopes, path[..., None], axis=-1)[..., 0]
    return strips.moved_to(_peaks_near(slopes, path)), (on_path / (on_path + _HALF_SURE)).mean(axis=1)


def _best_paths(gains: Floats) -> NDArray[np.intp]:
    """Return, for each outline, the sample at each point on the smooth closed path that gains most."""
    pieces, points, samples = gains.shape
    order = np.arange(-_LEAD_IN, points + _LEAD_IN) % points
    totals = np.full((len(order), pieces, samples + 4), -np.inf, np.float32)
    totals[..., 2:-2] = gains.transpose(1, 0, 2)[order]
    swerves = (_SWERVE * np.arange(-2, 3) ** 2).astype(np.float32)
    for before, now in zip(totals, totals[1:], strict=False):
        near = np.maximum(before[:, 1:-3], before[:, 3:-1]) - swerves[1]
        far = np.maximum(before[:, :-4], before[:, 4:]) - swerves[0]
        now[:, 2:-2] += np.maximum(np.maximum(near, far), before[:, 2:-2])
    path = np.empty((len(order), pieces), np.intp)
    path[-1] = totals[-1].argmax(axis=1) - 2
    window = np.arange(pieces)[:, None] * (samples + 4) + np.arange(5)
    for index in range(len(order) - 2, -1, -1):
        choices = totals[index].take(window + path[index + 1, :, None]) - swerves
        path[index] = path[index + 1] + choices.argmax(axis=1) - 2
    return path[_LEAD_IN:-_LEAD_IN].T


def _peaks_near(slopes: Floats, path: NDArray[np.intp]) -> Floats:
    """Return the top of the parabola through the slopes around the path."""
    middle = np.clip(path, 1, slopes.shape[-1] - 2)
    before, at, after = np.moveaxis(
        np.take_along_axis(slopes, middle[..., None] + (-1, 0, 1), axis=-1), -1, 0
    )
    return middle + np.clip(
        (after - before) / np.maximum(2 * (2 * at - before - after), 0.05 * at + 1e-6), -1.5, 1.5
    )
