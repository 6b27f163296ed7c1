"""A photo at sizes that differ by factors of two, so that each step works at the size that it needs."""

import math

import cv2

from jigsaw_core.geometry import PointOrPoints
from jigsaw_core.pieces import Image


class Pyramid:
    """Level n is the photo reduced 2**n times. Levels are made when first used."""

    def __init__(self, photo: Image) -> None:
        self.photo = photo
        self.extent = complex(photo.shape[1], photo.shape[0])
        self._levels = {0: photo}

    def __getitem__(self, level: int) -> Image:
        if level not in self._levels:
            self._levels[level] = halve(self[level - 1])
        return self._levels[level]

    def level_within(self, long_side: int) -> int:
        """Return the largest level of the photo that fits in `long_side` pixels."""
        height, width = self.photo.shape[:2]
        level = math.ceil(math.log2(max(height, width) / long_side))
        return max(0, min(level, int(math.log2(min(height, width))) - 2))

    def resized(self, scale: float) -> tuple[Image, complex]:
        """Return the photo at about this scale, and the width and height of a pixel of it in the photo's."""
        level = max(0, min(level_for(1, scale), int(math.log2(min(self.photo.shape[:2])))))
        height, width = self[level].shape[:2]
        size = max(1, round(width * scale * 2**level)), max(1, round(height * scale * 2**level))
        image = cv2.resize(self[level], size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        return image, complex(width / size[0], height / size[1]) * 2**level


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
