"""Square black-and-white markers, such as ArUco's of any dictionary. Only their squareness is used."""

import math

import cv2
import numpy as np

from jigsaw_core.geometry import Points, as_pairs, bounds, contains
from jigsaw_vision.outlines.curves import breadth, fit_line, from_contour, intersect, respace
from jigsaw_vision.pyramid import Pyramid, to_photo

_LEAST_SIDE = 20  # pixels
_LEAST_CONTRAST = 60  # grey levels between black and white
_WHITE_CELLS = (0.08, 0.6)  # share of a marker's square
_MARGIN = 0.08
_SURVEY_SIDE = 1100  # pixels


def find_markers(pyramid: Pyramid) -> tuple[Points, ...]:
    """Return the corners of each marker's black square."""
    level = pyramid.level_within(_SURVEY_SIDE)
    grey = cv2.cvtColor(pyramid[level], cv2.COLOR_BGR2GRAY)
    dark = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 15, 10)
    markers: list[Points] = []
    for contour in cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        area = -cv2.contourArea(contour, oriented=True)
        if area * 4**level > _LEAST_SIDE**2 and area > 0.8 * math.prod(cv2.minAreaRect(contour)[1]):
            corners = _black_square(pyramid, to_photo(from_contour(contour), level))
            if corners is not None and not any(contains(other, corners.mean()) for other in markers):
                markers.append(corners)
    return tuple(markers)


def _black_square(pyramid: Pyramid, outline: Points) -> Points | None:
    size = breadth(outline)
    low, high = bounds(outline)
    left, top = np.maximum(as_pairs(low) - _MARGIN * size, 0).astype(int)
    right, bottom = (as_pairs(high) + _MARGIN * size).astype(int)
    if size < _LEAST_SIDE or abs(high - low) > 2.5 * size:
        return None
    grey = cv2.cvtColor(pyramid.photo[top:bottom, left:right], cv2.COLOR_BGR2GRAY)
    if np.ptp(np.percentile(grey, (5, 95))) < _LEAST_CONTRAST:
        return None
    dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    for contour in cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        area = -cv2.contourArea(contour, oriented=True)
        if not size**2 / 4 < area < 1.1 * size**2:
            continue
        quad = cv2.approxPolyDP(contour, 0.06 * size, closed=True)
        inside = cv2.fillPoly(np.zeros_like(dark), [contour], 1)
        if len(quad) == 4 and _WHITE_CELLS[0] < 1 - cv2.mean(dark, inside)[0] < _WHITE_CELLS[1]:
            return _sharpen(respace(from_contour(contour)), from_contour(quad)) + complex(left, top)
    return None


def _sharpen(outline: Points, quad: Points) -> Points:
    """Intersect lines through the middles of the four sides."""
    lines = []
    for start, end in zip(quad, np.roll(quad, -1), strict=True):
        level = (outline - start) / (end - start)
        lines.append(fit_line(outline[(np.abs(level.real - 0.5) < 0.38) & (np.abs(level.imag) < 0.1)]))
    return np.array([intersect(lines[index - 1], lines[index]) for index in range(4)])
