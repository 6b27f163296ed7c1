"""A photo at sizes that differ by factors of two, so that each step works at the size that it needs."""

import math

import cv2

from jigsaw_core.geometry import PointOrPoints
from jigsaw_core.pieces import Image


class Pyramid:
    """Level n is the photo reduced 2**n times; level -1 is enlarged. Levels are made when first used."""

    def __init__(self, photo: Image) -> None:
        self.photo = photo
        self._levels = {0: photo}

    def __getitem__(self, level: int) -> Image:
        if level not in self._levels:
            self._levels[level] = self._enlarge(level) if level < 0 else halve(self[level - 1])
        return self._levels[level]

    def level_within(self, long_side: int) -> int:
        """Return the largest level of the photo that fits in `long_side` pixels."""
        height, width = self.photo.shape[:2]
        level = math.ceil(math.log2(max(height, width) / long_side))
        return max(0, min(level, int(math.log2(min(height, width))) - 2))

    def _enlarge(self, level: int) -> Image:
        return cv2.resize(self.photo, None, fx=2**-level, fy=2**-level, interpolation=cv2.INTER_CUBIC)


def halve(image: Image) -> Image:
    height, width = (length // 2 for length in image.shape[:2])
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def level_for(length: float, least: float) -> int:
    """Return the smallest picture in which `length` photo pixels are still at least `least` pixels."""
    return math.floor(math.log2(length / least))


def to_photo(points: PointOrPoints, level: int) -> PointOrPoints:
    return (points + (0.5 + 0.5j)) * 2.0**level - (0.5 + 0.5j)


def to_level(points: PointOrPoints, level: int) -> PointOrPoints:
    return to_photo(points, -level)
