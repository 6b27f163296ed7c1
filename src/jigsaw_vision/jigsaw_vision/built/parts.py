"""Built parts that are too large for the mask network alone, or that have no loose piece beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points, as_pairs, as_points
from jigsaw_core.pieces import Image
from jigsaw_vision.built.cells import find_cells
from jigsaw_vision.built.lattice import UNIT_CELL, on_lattice
from jigsaw_vision.built.table import find_table
from jigsaw_vision.model.networks import Maps, predict_maps
from jigsaw_vision.outlines.curves import breadth, from_contour
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.refinement import refine
from jigsaw_vision.segmentation.shapes import Shape, length_at_border
from jigsaw_vision.segmentation.sizing import is_new_size
from jigsaw_vision.segmentation.thresholds import LEAST_SIDE

_SIDE = 48  # pixels across a piece, at which the network shows seams best
_MOST_PIXELS = 12e6  # in the picture that it is shown
_JOINED, _LEAST_JOINED = 0.3, 0.1  # the mean of `Maps.joined` over a built part, from afar and at _SIDE
_LEAST_CELLS, _MANY_CELLS = 4, 12
_LARGEST_LOBE = 0.6  # of a piece's area
_CLOSER = (2.0, 4.0)  # times that a part with few cells is enlarged

# Lengths are in pieces' sides.
_THICK = 1.8  # from the middle of a part to the table
_LEAST_HOLE, _ROOMY_HOLE = 0.5, 3.0  # a loose piece may lie in the second
_NECK = 0.25  # the widest contact with a loose piece
_BAND = 0.11  # how far refining may pull an outline off the photo's edge


@dataclass(frozen=True, eq=False)
class BuiltParts:
    shapes: list[Shape]
    side: float  # of their pieces, in the photo
    face: Floats  # a map of the photo, of any size, that is 1 on all but the table
    built: Floats  # and one that is 1 on these parts and in their small holes


@dataclass(frozen=True, eq=False)
class _Copy:
    """The photo at one scale, and what the network sees in it."""

    image: Image
    zoom: complex
    maps: Maps
    cells: Points

    @property
    def side(self) -> float:
        return float(np.median([breadth(cell) for cell in self.cells]))

    def at_cells(self, labels: Indices) -> Indices:
        middles = self.cells.mean(axis=1)
        return labels[middles.imag.astype(int), middles.real.astype(int)]

    def to_photo(self, points: Points) -> Points:
        return (points.real + 0.5) * self.zoom.real - 0.5 + 1j * ((points.imag + 0.5) * self.zoom.imag - 0.5)


def may_be_built(maps: Maps) -> bool:
    """Say whether joined pieces are most of what the maps show, or lie several deep."""
    faces = maps.face > 0.5
    count, labels = cv2.connectedComponents(np.uint8(faces))
    areas, totals = (np.bincount(labels[faces], each, count) for each in (None, maps.joined[faces]))
    if not (totals > _JOINED * areas).any():
        return False
    joined = (totals > _JOINED * areas)[labels]
    depth = cv2.distanceTransform(np.pad(np.uint8(joined), 1), cv2.DIST_L2, 3).max()
    return bool(2 * joined.sum() > areas.sum() or depth > _THICK * np.median(maps.side[joined]))


def find_built_parts(pyramid: Pyramid, preview: Maps, pixel: float) -> BuiltParts | None:
    """Return the parts, if a preview that `may_be_built`, with this `pixel` size, leads to their cells."""
    copy = _showing_cells(pyramid, _estimated_side(preview) * pixel, preview.face)
    return _traced_parts(pyramid, copy, copy.side) if copy else None


def guess_built_parts(pyramid: Pyramid, previews: Sequence[tuple[Maps, float]]) -> BuiltParts | None:
    """Return parts whose seams are too faint for cells. Their tilt is unknown, and their scale is rough."""
    preview, pixel = max(previews, key=lambda each: np.average(each[0].joined, weights=each[0].face))
    copy = _copy_for(pyramid, _estimated_side(preview) * pixel, preview.face)
    return _traced_parts(pyramid, replace(copy, cells=copy.cells[:0]), _SIDE)


def _estimated_side(maps: Maps) -> float:
    return float(np.median(maps.side[maps.face * maps.joined > _JOINED / 2]))


def _traced_parts(pyramid: Pyramid, copy: _Copy, side: float) -> BuiltParts | None:
    """`side` is the pieces', in the copy."""
    solid, photo_side = ~find_table(copy.image, copy.maps.face, side), side * copy.zoom.real
    shapes, built = [], np.zeros(solid.shape, np.float32)
    for (outer, *inner), cells in _parts(solid, copy, side):
        rim, clarity = _traced(pyramid, copy.to_photo(from_contour(outer)), photo_side)
        holes = [_traced(pyramid, copy.to_photo(from_contour(each))[::-1], photo_side)[0] for each in inner]
        shape = Shape(
            rim,
            "section",
            holes=[hole[::-1] for hole in holes],
            at_border=length_at_border(rim, pyramid.extent, 0.5) > 0,
            clarity=1.0 if len(cells) else clarity,
            piece_side=photo_side,
            cells=list(copy.to_photo(on_lattice(cells) if len(cells) else side * UNIT_CELL[None])),
        )
        if len(cells) or shape.is_piece_like:
            roomy = [hole for hole in inner if cv2.contourArea(hole) > (_ROOMY_HOLE * side) ** 2]
            cv2.fillPoly(built, [outer, *roomy], 1)
            shapes.append(shape)
    return BuiltParts(shapes, photo_side, solid.astype(np.float32), built) if shapes else None


def _showing_cells(pyramid: Pyramid, guess: float, face: Floats) -> _Copy | None:
    """Return a copy whose pieces are about _SIDE across, given a guess at their side and a rough face map."""
    copy = _copy_for(pyramid, guess, face)
    # A few blotches of print may pass for pieces, but then a closer look shows many more.
    for side in (guess / closer for closer in _CLOSER):
        if _LEAST_CELLS <= len(copy.cells) < _MANY_CELLS and side > LEAST_SIDE:
            copy = max(copy, _copy_for(pyramid, side, copy.maps.face), key=lambda each: len(each.cells))
    if len(copy.cells) >= _LEAST_CELLS and is_new_size(copy.side, [_SIDE]):
        copy = _copy_for(pyramid, copy.side * copy.zoom.real, copy.maps.face)
    return copy if len(copy.cells) >= _LEAST_CELLS else None


def _copy_for(pyramid: Pyramid, side: float, face: Floats) -> _Copy:
    largest = (_MOST_PIXELS / (pyramid.extent.real * pyramid.extent.imag)) ** 0.5
    image, zoom = pyramid.resized(min(_SIDE / max(side, LEAST_SIDE), largest))
    maps = predict_maps(image, face)
    return _Copy(image, zoom, maps, find_cells(maps, side / zoom.real))


def _parts(solid: Flags, copy: _Copy, side: float) -> Iterator[tuple[list[np.ndarray], Points]]:
    """Yield the contours, the outer one first, and the cells of each part that holds enough pieces."""
    # What hangs on a part by a narrow neck is a tab or a lobe or, if larger, loose pieces that touch it.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(_NECK * side) | 1,) * 2)
    labels, is_part = _components(cv2.erode(np.uint8(solid), disc), copy, side)
    bodies = cv2.dilate(np.uint8(is_part[labels]), disc) > 0
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(np.uint8(solid & ~bodies))
    is_lobe = boxes[:, cv2.CC_STAT_AREA] < _LARGEST_LOBE * side**2
    labels, is_part = _components((bodies | solid & is_lobe[labels]).astype(np.uint8), copy, side)
    for label in np.flatnonzero(is_part):
        contours = cv2.findContours(np.uint8(labels == label), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        large = (contour for contour in contours if cv2.contourArea(contour) > (_LEAST_HOLE * side) ** 2)
        yield sorted(large, key=cv2.contourArea, reverse=True), copy.cells[copy.at_cells(labels) == label]


def _components(mask: Image, copy: _Copy, side: float) -> tuple[Indices, Flags]:
    """Return a mask's labels, and which of them hold enough joined pieces."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
    areas, maps = boxes[:, cv2.CC_STAT_AREA] / side**2, copy.maps
    pieces = np.bincount(copy.at_cells(labels), minlength=count) if len(copy.cells) else areas
    excess = np.bincount(labels.ravel(), (maps.face * (maps.joined - _LEAST_JOINED)).ravel(), count)
    return labels, (pieces >= _LEAST_CELLS) & (excess > 0) & (np.arange(count) > 0)


def _traced(pyramid: Pyramid, rough: Points, side: float) -> tuple[Points, float]:
    """Refine an outline twice, as shadows may have put it far off, and return its clarity too.

    Where the photo's edge cuts a part off, the outline stays straight, so that no piece can match it.
    """
    outline, clarities = refine(pyramid, refine(pyramid, rough, side)[0], side)
    pairs = as_pairs(outline)
    for edge in (0, as_pairs(pyramid.extent) - 1):
        is_reached = np.abs(as_pairs(rough) - edge).min(axis=0) < side / _SIDE
        pairs = np.where(is_reached & (np.abs(pairs - edge) < _BAND * side), edge, pairs)
    return as_points(pairs), float(np.median(clarities))
