"""A small picture of each piece, cut from the photo and later laid into the piece's frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Points, as_pairs, bounds
from jigsaw_core.pieces import Face, Image
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.pyramid import Pyramid, level_for, to_level, to_photo

_FACE_BREADTH = 120  # pixels, at most
_FITTED = 32  # points of an outline, at most, to which the view is fitted
_MARGIN = 3 + 3j  # pixels
_UNDISTORTED = 0.05  # pixels: a frame that bends a cutting less than this only moves and scales it


@dataclass(frozen=True, eq=False)
class Cutting:
    image: Image
    origin: complex  # the photo point at the centre of the top-left pixel
    step: float  # photo pixels


def cut_out(pyramid: Pyramid, outline: Points, size: float) -> Cutting:
    """Cut out a shape whose pieces are `size` pixels across."""
    level = max(0, level_for(size, _FACE_BREADTH))
    low, high = bounds(to_level(outline, level))
    left, top = (max(0, math.floor(value)) for value in as_pairs(low - 1.5 * _MARGIN))
    right, bottom = (math.ceil(value) for value in as_pairs(high + 1.5 * _MARGIN))
    image = pyramid[level][top:bottom, left:right]
    shrink = max(1, size / 2**level / _FACE_BREADTH)
    small = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink)  # by less than a half
    origin = to_photo(complex(left, top) + (shrink - 1) * (0.5 + 0.5j), level)
    return Cutting(small, origin, shrink * 2**level)


def lay_face(cutting: Cutting, photo_outline: Points, outline: Points) -> Face:
    """Return a cutting in square pixels of the frame in which `photo_outline` becomes `outline`."""
    source = (photo_outline - cutting.origin) / cutting.step
    step = breadth(outline) / breadth(source)
    origins = outline - step * source.conj()
    if np.abs(origins - origins[0]).max() < _UNDISTORTED * step:
        return Face(cutting.image, complex(origins[0]), complex(step))
    low, high = bounds(outline)
    origin = complex(low.real, high.imag) - (_MARGIN * step).conjugate()
    target = ((outline - origin) / step).conj()
    some = slice(None, None, len(source) // _FITTED + 1)
    view = cv2.findHomography(as_pairs(target[some]), as_pairs(source[some]))[0]
    width, height = (math.ceil(value) for value in as_pairs((high - low) / step + 2 * _MARGIN))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image = cv2.warpPerspective(
        cutting.image, view, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return Face(image, origin, complex(step))
