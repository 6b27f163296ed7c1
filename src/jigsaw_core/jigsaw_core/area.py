"""Axis-aligned rectangles of the table."""

import math
from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Flags, Points, bounds
from jigsaw_core.settings import setting


@dataclass(frozen=True)
class Area:
    x: tuple[float, float] = setting("least and greatest x")
    y: tuple[float, float] = setting("least and greatest y")

    @staticmethod
    def between(low: complex, high: complex) -> "Area":
        return Area((low.real, high.real), (low.imag, high.imag))

    @staticmethod
    def around(points: Points) -> "Area":
        return Area.between(*bounds(points))

    @staticmethod
    def enclosing(*areas: "Area") -> "Area":
        return Area.around(np.array([(area.low, area.high) for area in areas]))

    @property
    def low(self) -> complex:
        return complex(self.x[0], self.y[0])

    @property
    def high(self) -> complex:
        return complex(self.x[1], self.y[1])

    @property
    def centre(self) -> complex:
        return (self.low + self.high) / 2

    @property
    def size(self) -> complex:
        return self.high - self.low

    @property
    def corners(self) -> Points:
        """Clockwise from the top left."""
        (left, right), (bottom, top) = self.x, self.y
        return np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom])

    def clamp(self, xy: complex) -> complex:
        """Return the area's nearest point."""
        return complex(min(max(xy.real, self.x[0]), self.x[1]), min(max(xy.imag, self.y[0]), self.y[1]))

    def contains(self, xy: complex) -> bool:
        return self.x[0] <= xy.real <= self.x[1] and self.y[0] <= xy.imag <= self.y[1]

    def encloses(self, points: Points) -> Flags:
        x, y = points.real, points.imag
        return (self.x[0] <= x) & (x <= self.x[1]) & (self.y[0] <= y) & (y <= self.y[1])

    def grown(self, margin: float) -> "Area":
        return Area.between(self.low - margin * (1 + 1j), self.high + margin * (1 + 1j))


def diagonal(towards: complex) -> complex:
    """Return the nearest of ±1 ± i, the directions in which both axes run equally."""
    return complex(math.copysign(1, towards.real), math.copysign(1, towards.imag))
