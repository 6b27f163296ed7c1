"""A generated picture to print on puzzles: balloons over patchwork hills."""

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Image

_SKY = np.array([(205, 120, 55), (230, 180, 130), (190, 205, 250), (130, 190, 255)], np.float32)
_HAZE = np.array((215, 170, 165), np.float32)
_FIELDS = np.array(
    [(70, 165, 95), (75, 200, 170), (80, 200, 235), (85, 140, 75), (90, 130, 215), (190, 125, 160)],
    np.float32,
)
_SILKS = [(70, 70, 230), (60, 200, 250), (235, 240, 245), (170, 165, 50), (60, 140, 250), (170, 85, 150)]
_BASKET = (70, 105, 150)
_HORIZON = 0.56
_MOUNTAIN_RANGES = 2
_RIDGES = 6
_BALLOONS = 16
_GORES = 8


def paint_picture(width: int, height: int, seed: int = 0) -> Image:
    """Return a BGR picture with some detail everywhere, so that every seam has colour to match."""
    rng = np.random.default_rng(seed)
    scene = _sky(width, height, rng)
    for ridge in range(_RIDGES):
        _add_ridge(scene, ridge, rng)
    picture = scene.clip(0, 255).astype(np.uint8)
    unit = np.sqrt(width * height)
    lanes = rng.permutation(_BALLOONS) + 0.5
    for lane, size in zip(lanes, np.linspace(0.13, 0.31, _BALLOONS) ** 2, strict=True):
        centre = complex(lane / _BALLOONS * width, rng.uniform(0.08, 0.62) * height)
        _add_balloon(picture, centre, size * unit, rng)
    brushwork = 1 + 0.035 * fractal_noise(width, height, unit / 50, rng)
    return cv2.multiply(picture, cv2.merge([brushwork] * 3), dtype=cv2.CV_8U)


def with_clear_sky(picture: Image) -> Image:
    """Shade the top half evenly, so that little in it tells one piece from the next."""
    height, width = picture.shape[:2]
    y, x = np.mgrid[: height // 2, :width] / np.array([height / 2, width])[:, None, None]
    sky = np.stack([235 - 27 * y, 170 + 40 * y, 110 + 64 * y + 20 * x], axis=-1)
    return np.concatenate([sky.astype(np.uint8), picture[height // 2 :]])


def fractal_noise(
    width: int, height: int, feature: float, rng: np.random.Generator, octaves: int = 4
) -> Floats:
    """Return fractal noise of about unit spread, whose largest features are `feature` pixels across."""
    total = np.zeros((1, 1), np.float32)
    for octave in range(octaves):
        size = (int(width / feature * 2**octave) + 2, int(height / feature * 2**octave) + 2)
        total = cv2.resize(total, size, interpolation=cv2.INTER_CUBIC)
        total += rng.standard_normal(size[::-1], np.float32) * 0.55**octave
    return cv2.resize(total, (width, height), interpolation=cv2.INTER_CUBIC)


def _sky(width: int, height: int, rng: np.random.Generator) -> Floats:
    stops = np.linspace(0, _HORIZON * height, len(_SKY))
    column = np.stack([np.interp(np.arange(height), stops, channel) for channel in _SKY.T], axis=-1)
    sky = cv2.resize(column[:, None].astype(np.float32), (width, height))
    clouds = cv2.resize(fractal_noise(width // 3 + 1, height, height / 9, rng, octaves=5), (width, height))
    sky += (250 - sky) * (clouds * 0.6 - 0.1).clip(0, 0.9)[..., None]
    return sky


def _add_ridge(scene: Floats, ridge: int, rng: np.random.Generator) -> None:
    height, width = scene.shape[:2]
    nearness = ridge / (_RIDGES - 1)
    rocky = ridge < _MOUNTAIN_RANGES
    relief = fractal_noise(width, 1, width / 4, rng, octaves=6 if rocky else 1)[0]
    crest = height * (_HORIZON + 0.32 * nearness**1.5 + (0.045 if rocky else 0.03) * relief)
    top = int(crest.min().clip(0, height - 1))
    depth = (np.arange(top, height)[:, None] - crest).astype(np.float32)
    if rocky:
        land = _HAZE * (0.7 + 0.09 * fractal_noise(width, height - top, width / 25, rng))[..., None]
    else:
        land = _patchwork(depth, height * 0.05 * nearness, rng)
    land += (_HAZE - land) * 0.5 * (1 - nearness)
    share = depth.clip(0, 1)
    scene[top:] = cv2.blendLinear(land, scene[top:], share, 1 - share)


def _patchwork(depth: Floats, field_height: float, rng: np.random.Generator) -> Floats:
    """Colour a hillside with ploughed fields that follow its crest."""
    band = (depth / field_height).astype(np.intp)
    along = (np.arange(depth.shape[1], dtype=np.float32) + depth * rng.uniform(-2, 2)) / field_height
    crops = (_FIELDS[rng.integers(len(_FIELDS), size=256)] * rng.uniform(0.85, 1.1, (256, 1))).astype(
        np.float32
    )
    field = ((along / 4 + band * 0.37).astype(np.intp) + 29 * band) % len(crops)
    return crops[field] * (1 + 0.06 * np.sin(along * 14))[..., None]


def _add_balloon(picture: Image, centre: complex, radius: float, rng: np.random.Generator) -> None:
    def fill(shape: np.ndarray, colour: np.ndarray | tuple[int, ...]) -> None:
        raster.fill(picture, centre + radius * shape, np.asarray(colour, float).tolist(), smooth=True)

    sweep = np.linspace(0, 2.25, 20)
    profile = np.append(np.sin(sweep) - 1j * np.cos(sweep), 0.2 + 1.3j)
    silks = rng.choice(_SILKS, 3, replace=False)
    seams = np.sin(np.linspace(-np.pi / 2, np.pi / 2, _GORES + 1))
    for gore in range(_GORES):
        left, right = (profile.real * seam + 1j * profile.imag for seam in seams[gore : gore + 2])
        fill(np.append(left, right[::-1]), silks[gore % 3] * (1.05 - 0.035 * gore))
    for side in (-1, 1):
        fill(np.array([0.2 * side + 1.3j, 0.13 * side + 1.5j]), _BASKET)
    fill(np.array([-0.14 + 1.5j, 0.14 + 1.5j, 0.11 + 1.7j, -0.11 + 1.7j]), _BASKET)
