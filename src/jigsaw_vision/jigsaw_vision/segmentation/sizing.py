"""How large a photo's pieces are, which every later threshold follows, and whether it has any."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, contains
from jigsaw_vision.segmentation.regions import Reading, Region

LEAST_BREADTH = 16  # pixels
_SPECK_PIXELS = 6
_PERIMETER = 7.0  # of a piece, in its breadths
_MANY = 6  # things in a mask
_SHAPELY = 6.5  # corner cost
_SAMPLE, _SHAPELY_SHARE = 100, 0.22
_ON_A_MAT, _LEAST_ON_A_MAT = 0.3, 4  # pieces of at most this share of its breadth, and how many


def guess_breadths(reading: Reading) -> list[float]:
    """Return how many photo pixels broad the pieces may be, even if they touch, the likeliest first."""
    contours, _ = cv2.findContours(reading.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    last_pixel = np.subtract(reading.mask.shape[::-1], 1)
    guesses, enclosed = [0.0], [0.0]
    for contour in contours:
        area = -cv2.contourArea(contour, oriented=True)  # holes run the other way
        if area > _SPECK_PIXELS**2:
            guesses.append(min(area**0.5, _PERIMETER * area / cv2.arcLength(contour, closed=True)))
            if contour.min() > 0 and (contour < last_pixel).all():
                enclosed.append(guesses[-1])
    # What reaches the border may be the clutter round a mat, so it counts only if there is little else.
    things = sorted(enclosed if len(enclosed) > _MANY else guesses)
    # One or two large things among many are clutter among pieces, or else pieces among dust.
    likeliest = _median_by_area(things, things[-3 if len(things) > _MANY else -1])
    return [guess * 2.0**reading.level for guess in (likeliest, _median_by_area(enclosed))]


def usual_breadth(regions: list[Region], guess: float) -> float:
    """Return the median, by area, of the regions that have a piece's shape."""
    shapely = [each for each in regions if each.corner_cost < _SHAPELY and not each.is_rectangle]
    centres, sizes = np.array([each.centre for each in shapely]), np.array([each.breadth for each in shapely])
    breadths = [each.breadth for each in shapely if not _is_mat(each, centres, sizes)]
    return max(LEAST_BREADTH, _median_by_area(breadths, share=0.4)) if breadths else guess


def are_promising(regions: list[Region]) -> bool:
    """Say, from a sample, whether more regions have a piece's shape than any picture gives by chance."""
    sample = regions[:: len(regions) // _SAMPLE + 1]
    return sum(each.corner_cost < _SHAPELY for each in sample) > _SHAPELY_SHARE * len(sample)


def _is_mat(region: Region, centres: Points, sizes: Floats) -> bool:
    """Say whether several far smaller pieces lie in a region, which may well have four corners itself."""
    small = sizes < _ON_A_MAT * region.breadth
    if small.sum() < _LEAST_ON_A_MAT:
        return False
    inside = centres[small][contains(region.contour, centres[small])]
    places = np.unique(np.round(inside / (_ON_A_MAT * region.breadth / 2)))  # readings repeat each piece
    return len(places) >= _LEAST_ON_A_MAT


def _median_by_area(breadths: Sequence[float], largest: float = math.inf, share: float = 0.5) -> float:
    """No thing counts for more than one that is `largest` broad."""
    ordered = np.sort(breadths)
    areas = np.cumsum(np.minimum(ordered, largest) ** 2)
    return float(ordered[np.searchsorted(areas, share * areas[-1])])
