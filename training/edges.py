"""Examples and loss for the edge network: where the top face ends, in a band along a rough outline."""

import cv2
import numpy as np
import torch
from numpy.random import Generator

from jigsaw_core import raster
from jigsaw_core.geometry import Points, resample_closed
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.scenes.render import TablePhoto, render_photo
from jigsaw_sim.scenes.textures import log_uniform
from jigsaw_vision.model.inputs import BAND_WIDTH, band_points, samples_along, unrolled_band
from jigsaw_vision.outlines.curves import inward_normals, smooth
from masks import recoloured

NETWORK = {"inputs": 7, "stem": 16, "widths": (16, 24, 40, 56), "outer_kernel": 3, "outputs": 1}
BATCH, STEPS = 12, 20_000
_LENGTH = 192  # samples along the outline
_SPREAD = 0.6  # of the target, in samples

Example = tuple[TablePhoto, list[tuple[Points, np.ndarray]]]


def make_example(seed: int) -> Example:
    """Return a photo, and the outline and mask of each loose piece that is mostly in view."""
    rng = np.random.default_rng([seed, 2])
    while True:
        side = log_uniform(rng, 40, 110) if rng.random() < 0.4 else rng.uniform(110, 170)
        size = int(side * 1.9)
        photo = render_photo(int(rng.integers(2**40)), size, side)
        piled = any(group.on_top for group in photo.groups)
        loose = [
            each.outlines[0] for each in photo.groups if len(each.outlines) == 1 and each.on_top == piled
        ]
        seen = [each for each in loose if _in_view(each, size).mean() > 0.6]
        if seen:
            _add_hairs(photo.image, side, rng)
            return photo, [(each, coverage(each, size, size)) for each in seen]


def _add_hairs(image: np.ndarray, side: float, rng: Generator) -> None:
    """Strew some photos with hairs and fibres, which are too thin to matter to the mask network."""
    for _ in range(rng.integers(-25, 12)):
        steps = (rng.normal(size=2) + rng.normal(size=(5, 2)) / 2) * side * rng.uniform(0.005, 0.06)
        hair = np.int32(rng.uniform(0, len(image), 2) + steps.cumsum(axis=0))
        cv2.polylines(image, [hair], False, [rng.uniform(40, 220)] * 3, 1, cv2.LINE_AA)


def _in_view(points: Points, size: int) -> np.ndarray:
    return (np.minimum(points.real, points.imag) > 1) & (np.maximum(points.real, points.imag) < size - 2)


def draw_sample(example: Example, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    photo, pieces = example
    outline, mask = pieces[rng.integers(len(pieces))]
    image, side = photo.image, photo.side * rng.uniform(0.85, 1.15)
    count = 8 * round(samples_along(outline, side) * rng.uniform(0.9, 1.2) / 8)
    outline = resample_closed(outline, count)
    drift = sum(
        smooth(rng.normal(size=count) + 1j * rng.normal(size=count), reach)
        * np.sqrt(3.5 * reach)
        * log_uniform(rng, most / 6, most)
        for reach, most in ((5, 0.018), (17, 0.03))
    )
    for _ in range(rng.integers(-3, 5)):  # the mask network bites into faint print, and takes in the backdrop
        bell = np.exp(-(np.abs((np.arange(count) - count / 2) / log_uniform(rng, 3, 27)) ** 3))
        at = rng.integers(count)
        drift += np.roll(bell, at - count // 2) * inward_normals(outline)[at] * rng.uniform(-0.06, 0.1)
    rough = smooth(outline + side * drift, rng.uniform(1.2, 3))
    points = band_points(resample_closed(rough, count), side)
    points += (points[1] - points[0]) * rng.normal(0, 1.2)
    start = rng.choice(np.flatnonzero(_in_view(outline, len(image))))
    points = points.take(start + np.arange(-_LENGTH // 2, _LENGTH // 2), 1, mode="wrap")[
        :, :: rng.choice([-1, 1])
    ]
    middles = (points[:, ::2] + points[:, 1::2]) / 2
    target = _edge_target(raster.sample(mask, middles)) * _in_view(middles[BAND_WIDTH // 2], len(image))
    return unrolled_band(recoloured(image, rng), points), target[None].astype(np.float32)


def _edge_target(inside: np.ndarray) -> np.ndarray:
    """Return a narrow distribution across the band at the crossing nearest to its middle, if there is one."""
    across, along = np.arange(BAND_WIDTH)[:, None], np.arange(inside.shape[1])
    crosses = (inside[:-1] >= 0.5) & (inside[1:] < 0.5)
    row = np.where(crosses, np.abs(across[1:] - BAND_WIDTH / 2), np.inf).argmin(axis=0)
    before, after = inside[row, along], inside[row + 1, along]
    edge = row + ((before - 0.5) / np.maximum(before - after, 1e-6)).clip(0, 1)
    bell = np.exp(-(((across - edge) / _SPREAD) ** 2) / 2)
    return bell / bell.sum(axis=0) * crosses.any(axis=0)


def loss(output: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return -(output.log_softmax(dim=2) * truth).sum(dim=2).mean()[None]
