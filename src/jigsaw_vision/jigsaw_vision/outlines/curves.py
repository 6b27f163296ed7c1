"""Closed curves in photo pixels. They run clockwise as seen, which with y down is a positive area."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import (
    Floats,
    Indices,
    Points,
    as_points,
    resample_closed,
    signed_area,
)

OUTLINE_POINTS = 512

Line = tuple[complex, complex]  # a point on it, and its direction


def from_contour(contour: NDArray[np.int32]) -> Points:
    points = as_points(contour[:, 0])
    return points if signed_area(points) >= 0 else points[::-1]


def respace(outline: Points, count: int = OUTLINE_POINTS) -> Points:
    return resample_closed(outline, count)


def shifted(values: NDArray, steps: int) -> NDArray:
    """Return the values `steps` farther along the curve, whose points are the last axis."""
    return np.concatenate([values[..., steps:], values[..., :steps]], axis=-1)


def smooth(values: NDArray, sigma: float) -> NDArray:
    """Blur points, or a number for each, over `sigma` points of the curve."""
    blurred = np.fft.ifft(np.fft.fft(values) * _gaussian_spectrum(values.shape[-1], round(sigma, 1)))
    return blurred if np.iscomplexobj(values) else blurred.real


def inward_normals(outlines: Points) -> Points:
    tangents = shifted(outlines, 1) - shifted(outlines, -1)
    return 1j * tangents / np.maximum(np.abs(tangents), 1e-12)


def turning(outline: Points, arm: int) -> Floats:
    """Return the angle between the chords before and after each point, positive where convex."""
    ahead = shifted(outline, arm) - outline
    return np.angle(ahead * shifted(ahead, -arm).conj())


def peaks(values: Floats, reach: int, least: float) -> Indices:
    """Return the points whose value exceeds `least`, and is the highest within `reach` points."""
    wrapped = np.concatenate([values[-reach:], values, values[:reach]])
    highest = cv2.dilate(wrapped[None], np.ones((1, 2 * reach + 1), np.uint8))[0, reach:-reach]
    return np.flatnonzero((values >= highest) & (values > least))


def perimeter(outline: Points) -> float:
    return float(np.abs(shifted(outline, 1) - outline).sum())


def breadth(outline: Points) -> float:
    """Return the side of a square of the same area, which is the scale of every threshold."""
    return abs(signed_area(outline)) ** 0.5


def tidy(outline: Points) -> Points:
    """Cut out the loops and hairpins that moving points along crossing normals leaves."""
    reach, spacing = min(len(outline), OUTLINE_POINTS) // 12, perimeter(outline) / len(outline)
    twice = np.concatenate([outline, outline[:reach]]).astype(np.complex64)
    chords = np.lib.stride_tricks.sliding_window_view(twice, len(outline)) - twice[: len(outline)]
    shortest = np.minimum(0.25 * np.arange(reach + 1, dtype=np.float32), 2)[:, None] * spacing
    doubled_back = chords.real**2 + chords.imag**2 < shortest**2
    if not doubled_back.any():
        return outline
    keep = np.ones(len(outline), bool)
    for length, start in zip(*np.nonzero(doubled_back), strict=True):
        keep[np.arange(start + 1, start + length) % len(outline)] = False
    return outline[keep] if keep.mean() > 0.5 else outline


def fit_line(points: Points) -> Line:
    centre = points.sum() / len(points)
    spread = complex(np.dot(points - centre, points - centre))
    return centre, (spread / abs(spread)) ** 0.5 if spread else 1


def intersect(first: Line, second: Line) -> complex:
    """Return where two lines meet, which is very far away if they are parallel."""
    (on_first, along_first), (on_second, along_second) = first, second
    sine = (along_first / along_second).imag or 1e-12
    return on_first + along_first * ((on_second - on_first) / along_second).imag / sine


@lru_cache(maxsize=256)
def _gaussian_spectrum(count: int, sigma: float) -> Floats:
    return np.exp(-2 * (np.pi * sigma * np.fft.fftfreq(count)) ** 2)
