"""Random prints and table tops, as float BGR pictures from 0 to 255. `side` is a piece's, in pixels."""

import cv2
import numpy as np
from numpy.random import Generator

from jigsaw_core import raster
from jigsaw_core.geometry import Floats, as_pairs
from jigsaw_sim.puzzles.artwork import fractal_noise

_LETTERS = list("ABCDEFGHKMNOPRSTWXaeghkmnorstuy0123456789&@ ")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_colour(rng: Generator) -> Floats:
    """Return a vivid, muted, dark, pale or cardboard colour."""
    hue = rng.uniform(0, 255, 3)
    choices = (
        (hue - hue.min()) / np.ptp(hue) * rng.uniform(140, 255) * 0.85 + rng.uniform(0, 38),
        hue * 0.5 + rng.uniform(0, 127),
        hue * rng.uniform(0, 0.12) + rng.uniform(0, 40),
        255 - hue * rng.uniform(0, 0.15) - rng.uniform(0, 70),
        np.array([0.5, 0.75, 1]) ** rng.uniform(0, 1.6) * rng.uniform(70, 230),
    )
    return choices[rng.choice(5, p=(0.27, 0.23, 0.17, 0.2, 0.13))].astype(np.float32)


def noise(size: int, feature: float, rng: Generator, octaves: int = 3) -> Floats:
    """Return (size, size, 1) noise, with no octave finer than a pixel."""
    feature = max(feature, 1)
    return fractal_noise(size, size, feature, rng, int(np.clip(np.log2(feature) + 1, 1, octaves)))[..., None]


def random_print(size: int, side: float, rng: Generator) -> Floats:
    kind = rng.random()
    if kind < 0.16:
        return _plain(size, side, rng)
    if kind < 0.22:
        return random_backdrop(size, side, rng)
    picture = _clouds(size, side, rng) if rng.random() < 0.6 else _plain(size, side, rng)
    if kind > 0.32:
        picture = _shapes(picture, side, rng)
    if rng.random() < 0.5:
        picture *= 1 + rng.uniform(0, 0.25) * noise(size, side * log_uniform(rng, 0.03, 0.6), rng)
    if rng.random() < 0.25:
        picture = cv2.GaussianBlur(picture, (0, 0), side * rng.uniform(0.01, 0.04))
    if rng.random() < 0.25:
        picture += (random_colour(rng) - picture) * rng.uniform(0.3, 0.85)
    return picture.clip(0, 255)


def random_backdrop(size: int, side: float, rng: Generator) -> Floats:
    makers = (_plain, _wood, _carpet, _cloth, _mat, _stone, _repeated, _spots)
    chances = 0.43, 0.08, 0.11, 0.16, 0.05, 0.02, 0.03, 0.12
    kind = makers[rng.choice(len(makers), p=chances)]
    ground = kind(size, side, rng)
    if kind in (_plain, _wood, _stone) and rng.random() < 0.4:
        ground *= 1 - rng.uniform(-0.1, 0.5) * _pores(size, side, rng)
    return ground.clip(0, 255)


def write_text(canvas: np.ndarray, height: float, colour: Floats, rng: Generator) -> None:
    text = "".join(rng.choice(_LETTERS, rng.integers(2, 12)))
    at = rng.integers(0, len(canvas), 2).tolist()
    stroke = max(1, round(height * rng.uniform(0.05, 0.2)))
    cv2.putText(canvas, text, at, int(rng.integers(8)), height / 22, colour.tolist(), stroke, cv2.LINE_AA)


def _plain(size: int, side: float, rng: Generator) -> Floats:
    grain = log_uniform(rng, 0.002, 0.04) * noise(size, side * log_uniform(rng, 0.02, 1), rng)
    return random_colour(rng) * (1 + grain)


def _clouds(size: int, side: float, rng: Generator) -> Floats:
    level = noise(size, side * log_uniform(rng, 0.25, 3), rng, int(rng.integers(1, 6)))
    stops = np.array([random_colour(rng) for _ in range(rng.integers(2, 9))])
    palette = cv2.resize(stops[:, None], (1, 256))[:, 0]
    return palette[(level[..., 0] * 60 + 128).clip(0, 255).astype(np.uint8)]


def _shapes(ground: Floats, side: float, rng: Generator) -> Floats:
    """Heap up blobs, polygons, strokes and letters: the dead leaves model, with a cartoon's ink lines."""
    size, canvas = len(ground), ground.clip(0, 255).astype(np.uint8)
    palette = [random_colour(rng) for _ in range(rng.integers(2, 12))]
    typical = side * log_uniform(rng, 0.1, 0.8)
    ink = (random_colour(rng) * rng.choice([0.1, 0.1, 1])).tolist()
    inked, pen = rng.random() < 0.4, max(1, round(side * rng.uniform(0.01, 0.08)))
    kinds = rng.dirichlet((1, 0.7, 0.5, 0.3, 0.15))
    turn = np.linspace(0, 2 * np.pi, 24)
    count = min(int((size / typical) ** 2 * rng.uniform(0.1, 0.7)) + 2, 160)
    for kind in rng.choice(5, count, p=kinds):
        colour = palette[rng.integers(len(palette))] * rng.uniform(0.8, 1.1)
        if kind == 4:
            write_text(canvas, typical, colour, rng)
            continue
        wave = 1 + rng.uniform(0, 0.3) * np.sin(turn * rng.integers(1, 6))
        shape = wave * (np.cos(turn) + 1j * np.sin(turn) * rng.uniform(0.2, 1))
        shape = np.sort_complex(shape[:12]) * 2.5 if kind == 2 else shape[:: 6 if kind == 1 else 1]
        spin = typical * rng.lognormal(0, 0.5) * np.exp(2j * np.pi * rng.random())
        centre = complex(*rng.uniform(0, size, 2))
        if kind < 2:
            raster.fill(canvas, centre + spin * shape, colour.tolist(), smooth=True)
        if kind >= 2 or inked:
            offsets = np.arange(rng.integers(3, 9) if kind == 3 else 1) * 1j * rng.uniform(0.15, 0.4)
            curves = centre + spin * ((shape[:9] * 2 if kind == 3 else shape) + offsets[:, None])
            lines = list(np.rint(as_pairs(curves) * 16).astype(np.int32))
            cv2.polylines(
                canvas, lines, bool(kind < 2), ink if inked else colour.tolist(), pen, cv2.LINE_AA, 4
            )
    return canvas.astype(np.float32)


def _axes(size: int, rng: Generator) -> tuple[Floats, Floats]:
    """Return each pixel's place along and across a random direction."""
    y, x = np.indices((size, size, 1), np.float32)[:2]
    angle = rng.uniform(0, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.03)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return x * cos + y * sin, y * cos - x * sin


def _streaks(size: int, length: float, width: float, rng: Generator) -> Floats:
    along, across = _axes(size, rng)
    field = noise(128, 4, rng)
    at = along * (4 / length), across * (4 / width)
    return cv2.remap(field, *at, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)[..., None]


def _wood(size: int, side: float, rng: Generator) -> Floats:
    colour = np.array([0.4, 0.68, 1], np.float32) ** rng.uniform(0.2, 1.7) * rng.uniform(45, 235)
    grain = _streaks(size, side * rng.uniform(1, 8), max(2.5, side * log_uniform(rng, 0.05, 0.7)), rng)
    rings = np.sin(grain * rng.uniform(1, 7)) if rng.random() < 0.5 else grain
    planks = _axes(size, rng)[1] % (side * rng.uniform(1.5, 9)) < side * rng.uniform(-0.04, 0.06)
    return colour * (1 + rng.uniform(0.03, 0.22) * rings) * (1 - np.float32(0.6) * planks)


def _pores(size: int, side: float, rng: Generator) -> Floats:
    """Return the short lines of open-grained wood or of scratches, which look like the seams of a puzzle."""
    length, width = side * log_uniform(rng, 0.25, 2), max(1.5, side * log_uniform(rng, 0.03, 0.15))
    return ((_streaks(size, length, width, rng) - rng.uniform(0.5, 1.6)) * 1.2).clip(0, 1)


def _carpet(size: int, side: float, rng: Generator) -> Floats:
    tuft = max(1.0, side * log_uniform(rng, 0.02, 0.15))
    pile = (
        noise(size, tuft, rng)
        if rng.random() < 0.6
        else _streaks(size, tuft * rng.uniform(4, 10), tuft * 3, rng)
    )
    flecks = (noise(size, tuft, rng) - rng.uniform(0.5, 3)).clip(0, 1)
    ground = _plain(size, side, rng)
    if rng.random() < 0.4:  # most carpets are dull
        ground = ground * 0.2 + rng.uniform(30, 130)
    ground *= 1 + rng.uniform(0.08, 0.5) * pile
    return ground + (random_colour(rng) - ground) * flecks


def _cloth(size: int, side: float, rng: Generator) -> Floats:
    """Weave stripes, plaid, checks or a repeated motif, with folds."""
    period = max(2.5, side * log_uniform(rng, rng.choice([0.06, 0.25]), 1.5))
    ripple = noise(size, side * 3, rng, 1) * side * max(0, rng.uniform(-0.02, 0.05))
    first, second = (np.sin((axis + ripple) * (2 * np.pi / period)) for axis in _axes(size, rng))

    def step(wave: Floats) -> Floats:
        return (wave * (period / 6) + 0.5).clip(0, 1)

    level = max(0, rng.uniform(-0.3, 0.8))
    patterns = (
        lambda: step(first - level),
        lambda: (step(first - level) + step(second - level)) / 2,
        lambda: step(first * second),
        lambda: step(first + second - rng.uniform(0.3, 1.6)),
        lambda: step(first * second - rng.uniform(0.2, 0.8)),
    )
    pattern = patterns[rng.choice(5, p=(0.12, 0.4, 0.12, 0.18, 0.18))]() * min(1, rng.uniform(0.15, 1.8))
    colours = [random_colour(rng), random_colour(rng)]
    if rng.random() < 0.5:  # one thread is white
        colours[rng.integers(2)] = 255 - colours[0] * 0.05 - rng.uniform(0, 50)
    weave = log_uniform(rng, 0.002, 0.04) * noise(size, side * 0.03, rng)
    return (colours[0] + (colours[1] - colours[0]) * pattern) * (1 + ripple / side + weave)


def _spots(size: int, side: float, rng: Generator) -> Floats:
    """Print spots that could pass for tabs, in rows that may be staggered."""
    period = max(3.0, side * log_uniform(rng, 0.22, 1))
    along, across = (axis / period for axis in _axes(size, rng))
    across *= rng.uniform(0.85, 1.2)
    along += np.floor(across) * rng.choice([0, 0.5, rng.random()])
    power = rng.choice([2, 2, 2, 1, 6])  # discs, diamonds or squares
    distance = (np.abs(along % 1 - 0.5) ** power + np.abs(across % 1 - 0.5) ** power) ** (1 / power)
    spots = ((rng.uniform(0.1, 0.33) - distance) * period + 0.5).clip(0, 1).astype(np.float32)
    ground = _plain(size, side, rng)
    ink = random_colour(rng) if rng.random() < 0.55 else np.float32(rng.uniform(200, 255))
    return ground + (ink - ground) * spots


def _repeated(size: int, side: float, rng: Generator) -> Floats:
    """Repeat a small drawing, as on a printed tablecloth."""
    period = max(4, int(side * log_uniform(rng, 0.3, 1.5)))
    motif = _shapes(_plain(period, side, rng), side * 0.4, rng)
    return cv2.remap(motif, *_axes(size, rng), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _mat(size: int, side: float, rng: Generator) -> Floats:
    """Rule a cutting mat or squared paper."""
    period, width = side * log_uniform(rng, 0.2, 2.5), max(0.6, side * rng.uniform(0.005, 0.03))
    lines = np.maximum(
        *((width - np.abs(axis % period - period / 2)).clip(0, 1) for axis in _axes(size, rng))
    )
    ground = _plain(size, side, rng)
    return ground + (random_colour(rng) - ground) * lines


def _stone(size: int, side: float, rng: Generator) -> Floats:
    ground = _plain(size, side, rng)
    return ground + (_clouds(size, side, rng) - ground) * rng.uniform(0.1, 0.5)
