"""Tracing a doubtful shape again, from maps at a higher resolution."""

from dataclasses import replace

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Flags, Floats, bounds
from jigsaw_core.images import as_grey
from jigsaw_core.pieces import Image
from jigsaw_vision.model.inputs import CLOSER, SIDE, STRIDE
from jigsaw_vision.model.networks import predict_maps
from jigsaw_vision.outlines.corners import MAX_COST
from jigsaw_vision.pyramid import Pyramid, level_for, to_level
from jigsaw_vision.segmentation.regions import find_regions
from jigsaw_vision.segmentation.shapes import Shape, length_at_border, trace_regions
from jigsaw_vision.segmentation.thresholds import DOUBTFUL_SHARE, FRAGMENT, SURE

_COST_WEIGHT = 0.015  # clarity that is worth one unit of corner cost
_CLOSEST = 1.15 * CLOSER  # the most that the network knows well; it keeps a pattern apart from the rim
_PATCH = 0.01  # of a piece's area
_CLEARER = 0.03  # edge clarity that leaving out a patch must gain
_TINT = 35.0  # grey levels
_ROOM = 0.25  # of a side, all round the first outline
_VERY_AMBIGUOUS = 0.15
_PATTERN = 8.0  # grey levels: the mean local contrast of a backdrop whose pattern may pass for tabs


def patterned_backdrop(pyramid: Pyramid, face: Floats) -> Flags:
    """Mark the pixels of a face map near which the backdrop has a bold pattern."""
    image = cv2.resize(pyramid[max(0, level_for(pyramid.extent.real, face.shape[1]))], face.shape[::-1])
    grey, half = as_grey(image), (SIDE // 2, SIDE // 2)
    contrast = cv2.absdiff(grey, cv2.blur(grey, half))
    bare = 1 - cv2.dilate(np.uint8(face > 0.5), np.ones(half, np.uint8))
    total, count = (cv2.boxFilter(each, cv2.CV_32F, (3 * SIDE, 3 * SIDE)) for each in (contrast * bare, bare))
    return total > _PATTERN * count + 1e-3


def look_again(
    pyramid: Pyramid, shape: Shape, face: Floats, zoom: complex, side: float, on_pattern: bool
) -> Shape:
    """Return the best of a shape and its tracings from closer maps.

    `face` is the whole photo's map, at this `zoom`. `side` is the usual piece's, in the photo.
    """
    shape = _look(pyramid, shape, face, zoom, side, on_pattern)
    if on_pattern and shape.ambiguity > DOUBTFUL_SHARE:
        return _look(pyramid, shape, face, zoom, side, on_pattern, by_grain=True)
    return shape


def _look(
    pyramid: Pyramid,
    shape: Shape,
    face: Floats,
    zoom: complex,
    side: float,
    on_pattern: bool,
    by_grain: bool = False,
) -> Shape:
    """Return the better of a shape and its tracing from one closer crop.

    Most doubts are about the rim of a whole piece. There the first map serves as a second opinion, and only
    where that cannot be trusted does the network also see the crop mirrored.
    """
    closer = _CLOSEST if on_pattern and not by_grain else CLOSER
    pixel, in_part = side / (closer * SIDE), shape.may_be_part(side)
    low, high = bounds(shape.outline)
    size = high - low + 2 * (_ROOM + in_part / 2) * side * (1 + 1j)
    width, height = (STRIDE * round(length / pixel / STRIDE) for length in (size.real, size.imag))
    extent = pixel * complex(width, height)
    corner = (low + high - extent) / 2
    points = (
        corner + pixel * (np.arange(width) + 0.5 + 1j * (np.arange(height)[:, None] + 0.5)) - (0.5 + 0.5j)
    )
    level = max(0, level_for(pixel, 0.75))
    image = raster.sample(pyramid[level], to_level(points, level))
    first = raster.sample(face, points.real / zoom.real + 1j * points.imag / zoom.imag)
    image = _with_grain_tinted(image, first) if by_grain else image
    maps = predict_maps(image, first)
    if in_part or on_pattern or shape.ambiguity > _VERY_AMBIGUOUS:
        mirrored = predict_maps(cv2.transpose(image), cv2.transpose(maps.face))
        maps = replace(
            maps, face=(maps.face + mirrored.face.T) / 2, contact=(maps.contact + mirrored.contact.T) / 2
        )
    else:
        maps = replace(maps, face=(2 * maps.face + first) / 3)

    def best_tracing(faces: Floats) -> Shape:
        regions = [
            replace(region, outline=region.outline + corner, holes=())
            for region in find_regions(replace(maps, face=faces), side / pixel, pixel * (1 + 1j))
            if abs(region.outline.mean() + corner - shape.centre) < side / 2
            and not length_at_border(region.outline, extent, pixel / 2)
        ]
        tracings = trace_regions(pyramid, regions, pixel)
        if shape.certainty < SURE:  # it is probably clutter, of which any close view makes some blotch
            tracings = [each for each in tracings if each.ambiguity < FRAGMENT or not each.is_small(side)]
        return max([shape, *tracings], key=lambda each: _quality(each, side))

    best = best_tracing(maps.face)
    # A smear beside a piece is a broad, unsure patch. So is faint print, but that has a clear edge.
    patches = cv2.erode(np.uint8((maps.face > 0.5) & (maps.face < SURE)), None)
    if patches.sum() > _PATCH * (side / pixel) ** 2:
        without = best_tracing(np.where(maps.face < SURE, maps.face / 2, maps.face))
        if without.is_well_formed and without.edge_clarity > best.edge_clarity + _CLEARER:
            best = without
    return replace(best, at_border=True) if shape.at_border > best.at_border else best


def _with_grain_tinted(image: Image, face: Floats) -> Image:
    """Tint what is as grainy as the backdrop away from the faces' hue. A carpet may differ only by grain."""
    grey = as_grey(image)
    grain = cv2.medianBlur(cv2.blur(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), (2, 2)), 5)
    share = (grain / (np.average(grain, weights=1.01 - face) + 1)).clip(0, 1)
    backdrop, faces = (np.average(image.reshape(-1, 3), 0, each.ravel() + 1e-3) for each in (1 - face, face))
    hue = backdrop - faces - np.mean(backdrop - faces)
    tint = _TINT * hue / (np.linalg.norm(hue) + 1e-9)
    return (image + share[..., None] * tint).clip(0, 255).astype(np.uint8)


def _quality(shape: Shape, side: float) -> float:
    cost = shape.corners.cost if shape.corners else MAX_COST
    return (shape.kind == "piece") + shape.clarity - _COST_WEIGHT * cost - abs(np.log(shape.side / side)) / 3
