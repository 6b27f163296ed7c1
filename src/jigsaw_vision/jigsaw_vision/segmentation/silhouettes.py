"""Black-and-white pictures and transparency channels, whose edges are exact and need no network."""

import math
from dataclasses import replace

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Points, as_pairs, contains
from jigsaw_core.images import as_bgr
from jigsaw_core.pieces import Image
from jigsaw_vision.model.inputs import SIDE
from jigsaw_vision.model.networks import predict_maps
from jigsaw_vision.outlines.corners import find_corners
from jigsaw_vision.outlines.curves import breadth, from_contour, inward_normals, respace, smooth
from jigsaw_vision.pyramid import Pyramid, level_for, to_level, to_photo
from jigsaw_vision.segmentation.regions import Region, find_regions
from jigsaw_vision.segmentation.shapes import Shape, is_cut_off, length_at_border
from jigsaw_vision.segmentation.thresholds import DUST, LARGE_PIECE, LEAST_SIDE

_NEAR_EXTREME = 12  # grey levels from pure black or white
_MIDTONE_SHARE = 0.002
_MASK_SIDE = 70  # the fewest pixels across a piece in the mask that gives its rough outline
_HAIR = 0.035  # of a side; anything thinner is not part of the piece
_REACH = 6  # samples either side of a rough outline, half a pixel of the mask apart
_SIDES_PER_RADIUS = 3.0  # a piece's side over the radius of the largest circle inside it, about


def as_silhouette(image: Image) -> Pyramid | None:
    """Return a black-and-white picture with its pieces white, or None for any other."""
    if image.ndim == 3:
        probes = image[:: math.isqrt(image.shape[0]), :: math.isqrt(image.shape[1]), :3]
        if (probes != probes[..., :1]).any():
            return None
        image = cv2.extractChannel(image, 0)
    pyramid = Pyramid(image)
    small = pyramid[_survey_level(pyramid)]
    midtones = cv2.inRange(small, _NEAR_EXTREME, 255 - _NEAR_EXTREME)
    if cv2.countNonZero(cv2.erode(midtones, np.ones((4, 4), np.uint8))) > _MIDTONE_SHARE * small.size:
        return None
    border = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    return pyramid if border.mean() < 170 else Pyramid(255 - image)


def _survey_level(pyramid: Pyramid) -> int:
    return min(pyramid.level_within(600), 3)


def shapes_in_silhouette(pyramid: Pyramid) -> list[Shape]:
    level = _survey_level(pyramid)
    side = _SIDES_PER_RADIUS * _inner_radius(pyramid[level]) * 2**level
    if not 0 < side < np.inf or side > 2 * max(pyramid.photo.shape):
        return []
    level = min(max(level_for(side, _MASK_SIDE), 0), level)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_HAIR * side / 2**level / 2) + 1,) * 2)
    mask = cv2.morphologyEx(cv2.threshold(pyramid[level], 127, 1, cv2.THRESH_BINARY)[1], cv2.MORPH_OPEN, disc)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    large = (each for each in contours if cv2.contourArea(each) * 4**level > DUST * side**2)
    shapes = [_traced(pyramid, to_photo(from_contour(each), level), 2**level) for each in large]
    clumps = [each for each in shapes if each.side**2 > LARGE_PIECE * side**2 and not each.is_regular]
    parts = _parts_between_contacts(pyramid, side) if clumps else []
    return [
        part
        for shape in shapes
        for part in (_split(pyramid, shape, parts, 2**level) if shape in clumps else [shape])
    ]


def _inner_radius(image: Image) -> float:
    small = cv2.threshold(image[::2, ::2], 127, 1, cv2.THRESH_BINARY)[1]
    return 2 * float(cv2.distanceTransform(small, cv2.DIST_L2, 3).max())


def _traced(pyramid: Pyramid, rough: Points, pixel: float) -> Shape:
    extent = complex(*as_pairs(pyramid.extent) // pixel * pixel)  # halving drops an odd row or column
    if is_cut_off(rough, extent, pixel):
        return Shape(rough, "cut off", at_border=True)
    if breadth(rough) < LEAST_SIDE:
        return Shape(rough, "too small")
    outline = respace(_onto_edge(pyramid, smooth(respace(rough), 1.5), pixel))
    return Shape(
        outline, "piece", find_corners(outline), at_border=length_at_border(rough, extent, pixel) > 0
    )


def _onto_edge(pyramid: Pyramid, rough: Points, pixel: float) -> Points:
    """Put the edge where it leaves as much white outside as black inside."""
    step = inward_normals(rough) * pixel / 2
    level = max(0, level_for(pixel, 2))
    points = to_level(rough + step * np.arange(-_REACH, _REACH + 1)[:, None], level)
    cover = raster.sample(pyramid[level], points) / 255
    # A neighbour, or the far side of a sharp corner, must not count.
    outside = np.minimum.accumulate(cover[_REACH - 1 :: -1]).sum(axis=0)
    inside = np.maximum.accumulate(cover[_REACH:]).sum(axis=0)
    moves = np.where(outside < _REACH - 0.5, _REACH + 0.5 - outside - inside, 0)  # a contact has no edge
    return smooth(rough + step * moves, 0.7)


def _parts_between_contacts(pyramid: Pyramid, side: float) -> list[Region]:
    """Let the network say where pieces touch."""
    image, zoom = pyramid.resized(min(1, SIDE / side))
    face = image / np.float32(255)
    return list(find_regions(replace(predict_maps(as_bgr(image), face), face=face), side / zoom.real, zoom))


def _split(pyramid: Pyramid, clump: Shape, regions: list[Region], pixel: float) -> list[Shape]:
    """Return the parts of a clump. A figure-shaped piece stays whole, as its parts are irregular."""
    own = (each for each in regions if contains(clump.outline, each.outline.mean()))
    parts = [replace(_traced(pyramid, each.outline, pixel), touching=True) for each in own]
    whole = [part for part in parts if part.kind == "piece"]
    return parts if len(parts) > 1 and whole and all(part.is_regular for part in whole) else [clump]
