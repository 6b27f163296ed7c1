"""Geometry on many curves at once. A curve's points run along the last axis."""

from collections.abc import Iterator

import numpy as np

from jigsaw_core.geometry import Points, outward_normals, spread_evenly

CHUNK = 512  # pieces at a time: temporaries then stay in the processor's cache
_COMPASS = np.append(0, np.exp(2j * np.pi * np.arange(6) / 6))
_CLIMB_STEPS = (0.12, 0.08, 0.05, 0.03, 0.015, 0.008)  # as shares of a piece's side
_OUTLINE_SAMPLES = 64


def chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, count, CHUNK))


def inset(sides: Points, distance: float, count: int) -> Points:
    """Shrink pieces' (..., 4, m) sides all round, keeping the corners sharp."""
    normals = outward_normals(sides)
    bend = np.angle(np.roll(normals[..., -1], 1, axis=-1) / normals[..., 0])
    overshoot = distance * np.tan(bend / 2)
    trim = np.stack([overshoot, np.roll(overshoot, -1, axis=-1)], axis=-1)
    shrunk = spread_evenly(sides - distance * normals, count, trim)
    shrunk[..., -1] = np.roll(shrunk[..., 0], -1, axis=-1)
    return shrunk


def inland_points(sides: Points) -> Points:
    """Climb from the middle of each piece of (n, 4, m) sides to the point farthest from its edge."""
    outlines = sides.reshape(len(sides), -1)
    edge = outlines[:, None, :: max(1, outlines.shape[1] // _OUTLINE_SAMPLES)].astype(np.complex64)
    size = np.abs(sides[..., -1] - sides[..., 0]).mean(axis=1, keepdims=True)
    best = sides[..., 0].mean(axis=1, keepdims=True)
    for step in _CLIMB_STEPS:
        tried = best + step * size * _COMPASS
        clearance = np.abs(tried[..., None].astype(np.complex64) - edge).min(axis=2)
        best = np.take_along_axis(tried, clearance.argmax(axis=1, keepdims=True), axis=1)
    return best[:, 0]


def scattered(rng: np.random.Generator, sigma: float, *shape: int) -> Points:
    """Draw offsets whose x and y each have standard deviation `sigma`."""
    return rng.normal(0, sigma, shape) + 1j * rng.normal(0, sigma, shape)
