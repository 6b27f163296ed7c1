"""Things on a table that are no pieces."""

import cv2
import numpy as np
from numpy.random import Generator

from jigsaw_core.geometry import Floats, Points, as_pairs
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.scenes.textures import log_uniform, random_backdrop, random_colour, random_print, write_text

_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


def add_clutter(table: Floats, side: float, rng: Generator) -> None:
    """Draw a table's edge, pictures, pens, coins, markers, chessboards, writing and crumbs."""
    size = len(table)
    for kind in rng.choice(7, rng.integers(1, 6), p=(0.28, 0.1, 0.13, 0.13, 0.14, 0.1, 0.12)):
        centre, spin = complex(*rng.uniform(0, size, 2)), np.exp(2j * np.pi * rng.random())
        if kind == 0:
            beyond = (_SQUARE * 2 + 1 + rng.uniform(0, 0.45)) * spin * size + size * (0.5 + 0.5j)
            _lay(table, beyond, random_backdrop(size, side, rng), rng)
        elif kind == 1:
            card = (_SQUARE.real + 1j * _SQUARE.imag * rng.uniform(0.6, 1)) * rng.uniform(2.8, 7)
            _lay(table, centre + card * spin * side, random_print(size, side * 2, rng), rng)
        elif kind == 2:
            pen = _SQUARE.real * rng.uniform(2, 9) + 1j * _SQUARE.imag * rng.uniform(0.05, 0.7)
            _lay(table, centre + pen * spin * side, random_colour(rng), rng)
        elif kind == 3:
            turn = np.linspace(0, 2 * np.pi, 48)
            coin = (np.cos(turn) + 1j * np.sin(turn) * rng.uniform(0.5, 1.5)) * log_uniform(rng, 0.2, 3)
            _lay(table, centre + coin * spin * side, random_colour(rng), rng)
        elif kind == 4:
            _lay_marker(table, centre, spin * side, rng)
        elif kind == 5:
            ink = np.zeros((size, size), np.uint8)
            for _ in range(rng.integers(1, 5)):
                write_text(ink, side * log_uniform(rng, 0.2, 1.5), np.array([255.0]), rng)
            table += (random_colour(rng) - table) * (ink[..., None] / np.float32(255))
        else:
            for at in rng.integers(0, size, (rng.integers(1, 25), 2)).tolist():
                cv2.circle(table, at, round(side * rng.uniform(0, 0.07)), random_colour(rng).tolist(), -1)


def _lay(table: Floats, outline: Points, paint: Floats, rng: Generator) -> None:
    size = len(table)
    shadow = coverage(outline + complex(*rng.normal(0, 1.5, 2)), size, size)
    table *= 1 - rng.uniform(0, 0.5) * cv2.blur(shadow, (3, 3))[..., None]
    table += (paint - table) * coverage(outline, size, size)[..., None]


def _lay_marker(table: Floats, centre: complex, span: complex, rng: Generator) -> None:
    if rng.random() < 0.65:
        cells = np.pad(np.pad(rng.integers(0, 2, (rng.integers(4, 7),) * 2), 1), 1, constant_values=1)
        span *= log_uniform(rng, 0.6, 2.5)
    else:
        cells = np.pad(np.indices([int(rng.integers(6, 11))] * 2).sum(axis=0) % 2, 1, constant_values=1)
        span *= log_uniform(rng, 2, 14)
    tones = np.where(cells, rng.uniform(120, 255), rng.uniform(0, 60)).astype(np.float32)
    pattern = cv2.resize(tones, (96, 96), interpolation=cv2.INTER_NEAREST)
    corners = centre + span * _SQUARE
    source, target = (
        as_pairs(each[:3]).astype(np.float32) for each in (_SQUARE * 96 + 47.5 + 47.5j, corners)
    )
    matrix = cv2.getAffineTransform(source, target)
    paint = cv2.warpAffine(pattern, matrix, table.shape[:2], borderMode=cv2.BORDER_REPLICATE)
    _lay(table, corners, paint[..., None], rng)
