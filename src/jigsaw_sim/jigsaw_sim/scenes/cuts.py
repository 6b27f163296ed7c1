"""Small puzzles from random dies: grids, round puzzles and free-form cuts."""

from functools import lru_cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from jigsaw_core import raster
from jigsaw_core.geometry import Flags, Points, as_pairs, as_points, resample_closed, signed_area
from jigsaw_sim.puzzles.artwork import fractal_noise
from jigsaw_sim.puzzles.cutter import DIES, Die, cut_puzzle

OUTLINE_POINTS = 320
_CELL = 80  # pixels a piece, for cuts that are made as label images


@lru_cache(maxsize=2048)
def random_cut(seed: int) -> Points:
    """Return (n, m) outlines as assembled, of unit median area and positive signed area."""
    rng = np.random.default_rng(seed)
    outlines = [_grid, _round, _free_form][rng.choice(3, p=(0.8, 0.08, 0.12))](rng)
    cut = np.array([resample_closed(each, OUTLINE_POINTS) for each in outlines])
    areas = np.array([signed_area(each) for each in cut])
    cut = np.where(areas[:, None] > 0, cut, cut[:, ::-1])
    return (cut - cut.mean()) / np.sqrt(np.median(np.abs(areas)))


@lru_cache(maxsize=2048)
def on_border(seed: int) -> Flags:
    """Say which points of `random_cut(seed)` lie on the puzzle's border."""
    pixels = as_pairs(random_cut(seed) * 16 + 128 + 128j).round().astype(np.int32)
    puzzle = np.zeros((256, 256), np.uint8)
    for outline in pixels:
        cv2.fillPoly(puzzle, [outline], 1)
    return cv2.erode(cv2.dilate(puzzle, None), None, iterations=2)[pixels[..., 1], pixels[..., 0]] == 0


def _random_die(rng: np.random.Generator) -> Die:
    if rng.random() < 0.2:
        return DIES[rng.choice(list(DIES), p=(0.4, 0.2, 0.3, 0.1))]
    neck, height = rng.uniform(0.045, 0.12), rng.uniform(0.2, 0.36)
    head = neck + rng.uniform(0.03, 0.14)
    dip = rng.uniform(-0.12, 0.03)
    tab = (
        complex(-neck - rng.uniform(0, 0.09), dip),
        complex(-neck, dip + height * rng.uniform(0.25, 0.4)),
        complex(-head, dip + height * rng.uniform(0.55, 0.8)),
        complex(-head * rng.uniform(0.35, 0.7), dip + height * 1.1),
    )
    spreads = rng.uniform(0, 1, 7) * (0.11, 0.09, 0.18, 0.25, 0.016, 0.09, 0.5)
    return Die(tab, True, *spreads)


def _grid(rng: np.random.Generator) -> list[Points]:
    rows, cols = rng.integers(3, 7, 2)
    outlines = cut_puzzle(rows, cols, int(rng.integers(2**31)), _random_die(rng), pitch=1, gap=0).outlines
    outlines = outlines.real * rng.uniform(1, 1.4) + 1j * outlines.imag
    return list(
        outlines + rng.uniform(0, 0.07) * (np.sin(2 * outlines.imag) + 1j * np.sin(2 * outlines.real))
    )


def _round(rng: np.random.Generator) -> list[Points]:
    """Bend a grid until its border is a circle."""
    count = int(rng.integers(3, 6))
    outlines = cut_puzzle(count, count, int(rng.integers(2**31)), _random_die(rng), pitch=2 / count, gap=0)
    x, y = outlines.outlines.real - 1, outlines.outlines.imag + 1
    return list(x * np.sqrt(1 - y**2 / 2) + 1j * y * np.sqrt(1 - x**2 / 2))


def _free_form(rng: np.random.Generator) -> list[Points]:
    """Give knobs to the cells of a Voronoi diagram, and warp it."""
    size = 4 * _CELL
    sites = as_points((np.indices((4, 4)).reshape(2, -1).T + rng.uniform(0.1, 0.9, (16, 2))) * _CELL)
    y, x = np.indices((size, size), np.float32)
    labels = np.abs((x + 1j * y)[..., None] - sites.astype(np.complex64)).argmin(axis=2).astype(np.uint8)
    for first, second in zip(*np.triu_indices(len(sites), 1), strict=True):
        if abs(sites[first] - sites[second]) < 1.25 * _CELL:
            owner, other = rng.permutation([first, second])
            way = np.exp(1j * np.angle(sites[other] - sites[owner])) * _CELL * rng.uniform(0.1, 0.16)
            disc = np.exp(1j * np.linspace(0, 2 * np.pi, 24))
            raster.fill(labels, (sites[owner] + sites[other]) / 2 + way * (0.7 + disc), int(owner))
    warp = [fractal_noise(size, size, _CELL * 0.7, rng, 2) * _CELL * rng.uniform(0.02, 0.12) for _ in "xy"]
    labels = cv2.remap(labels, x + warp[0], y + warp[1], cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    outlines = []
    for label in np.unique(labels):
        mask = cv2.morphologyEx(np.uint8(labels == label), cv2.MORPH_OPEN, np.ones((5, 5)))
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            if cv2.contourArea(contour) > 0.4 * _CELL**2:
                pairs = as_pairs(as_points(contour[:, 0]))
                outlines.append(as_points(gaussian_filter1d(pairs, 2, axis=0, mode="wrap")))
    return outlines
