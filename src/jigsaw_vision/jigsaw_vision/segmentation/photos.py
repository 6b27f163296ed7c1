"""The shapes in a photo, at the piece size that explains it best."""

from dataclasses import replace

import cv2

from jigsaw_core.geometry import contains
from jigsaw_vision.built.parts import BuiltParts, find_built_parts, guess_built_parts, may_be_built
from jigsaw_vision.model.inputs import SIDE
from jigsaw_vision.model.networks import Maps, predict_maps
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.regions import find_regions
from jigsaw_vision.segmentation.second_look import look_again, patterned_backdrop
from jigsaw_vision.segmentation.shapes import Shape, trace_regions
from jigsaw_vision.segmentation.sizing import is_new_size, maps_to_scale, preview_maps, usual_side
from jigsaw_vision.segmentation.thresholds import CERTAIN, LARGEST_PIECE, SURE

_ENOUGH = 3  # well-formed pieces; fewer may be large things that lie beside the true ones


def shapes_in_photo(pyramid: Pyramid, close_up: bool) -> list[Shape]:
    """Return the shapes at the size that gives the most well-formed pieces. A `close_up` has no tiny ones."""
    tried: dict[float, list[Shape]] = {}
    doubtful: list[tuple[Maps, float]] = []  # previews that may show a built part

    def score(shapes: list[Shape]) -> float:
        """A piece that dominates the photo counts twice, since its print may hold a piece-like shape."""
        fills = any(each.is_well_formed and 3 * each.side > min(pyramid.photo.shape[:2]) for each in shapes)
        return _well_formed(shapes) + fills + 1e-4 * sum(each.clarity for each in shapes)

    for number, (preview, pixel) in enumerate(preview_maps(pyramid, close_up)):
        joined = not close_up and may_be_built(preview)
        if joined and (parts := find_built_parts(pyramid, preview, pixel)):
            return _with_shapes_beside(pyramid, parts)
        doubtful += [(preview, pixel)] if joined and number else []
        guess = usual_side(preview)
        if guess and is_new_size(guess * pixel, tried):
            maps, zoom, side = maps_to_scale(pyramid, guess * pixel, preview.face)
            if not close_up and may_be_built(maps) and (parts := find_built_parts(pyramid, maps, zoom.real)):
                return _with_shapes_beside(pyramid, parts)
            if is_new_size(side, tried):
                tried[side] = _shapes_in_maps(pyramid, maps, zoom, side)
        # From afar, a built part passes for a large piece or two.
        best = max(tried.values(), key=score, default=[])
        is_plain = number > 0 and not joined and score(best) >= max(1, _ENOUGH - number)
        if is_plain or _well_formed(best) >= (1 if close_up else _ENOUGH):
            break
    shapes = _with_unsure_pieces_marked(max(tried.values(), key=score, default=[]))
    if doubtful and _well_formed(shapes) < _ENOUGH and (parts := guess_built_parts(pyramid, doubtful)):
        whole = max(breadth(each.outline) for each in parts.shapes)
        if not any(each.is_regular and LARGEST_PIECE * each.side**2 > whole**2 for each in shapes):
            return _with_shapes_beside(pyramid, parts)
    return shapes


def _with_shapes_beside(pyramid: Pyramid, parts: BuiltParts) -> list[Shape]:
    image, zoom = pyramid.resized(SIDE / parts.side)
    maps = predict_maps(image, parts.face)
    built = cv2.dilate(cv2.resize(parts.built, image.shape[1::-1]), None, iterations=2)
    beside = _shapes_in_maps(pyramid, replace(maps, face=maps.face * (1 - built)), zoom, parts.side)
    return parts.shapes + _with_unsure_pieces_marked(beside)


def _with_unsure_pieces_marked(shapes: list[Shape]) -> list[Shape]:
    """Any picture has a few blotches with four corners, so a piece with few others needs more certainty."""
    whole = [each for each in shapes if each.kind != "cut off"]
    convincing = any(each.is_regular and each.is_well_formed for each in shapes) and len(whole) == 1
    least = SURE if convincing or _plausible(shapes) >= _ENOUGH else CERTAIN
    if not _well_formed(shapes) and _ENOUGH * sum(each.kind == "piece" for each in whole) < len(whole):
        least = 1
    return [
        replace(each, kind="unclear") if each.kind == "piece" and each.certainty < least else each
        for each in shapes
    ]


def _shapes_in_maps(pyramid: Pyramid, maps: Maps, zoom: complex, side: float) -> list[Shape]:
    """Trace every region, and look again at the doubtful ones if others show that this size is right."""
    regions = list(find_regions(maps, side / zoom.real, zoom))
    shapes = trace_regions(pyramid, regions, zoom.real)
    if len(regions) <= _ENOUGH and len(wholes := list(find_regions(maps, 2 * side / zoom.real, zoom))) == 1:
        # With no other piece to give the size, a bold line of print is likelier than a seam.
        (whole,) = trace_regions(pyramid, [replace(wholes[0], side=breadth(wholes[0].outline))], zoom.real)
        if whole.is_regular or (whole.is_well_formed and not any(each.is_regular for each in shapes)):
            shapes, side = [whole], whole.side
    if len(shapes) > _ENOUGH and not _plausible(shapes):
        return shapes
    patterned = patterned_backdrop(pyramid, maps.face)
    for shape in sorted(shapes, key=lambda each: -each.side):
        x, y = shape.centre.real / zoom.real, shape.centre.imag / zoom.imag
        on_pattern = patterned[int(y), int(x)]
        if shape in shapes and shape.is_doubtful(side, on_pattern):
            again = look_again(pyramid, shape, maps.face, zoom, side, on_pattern)
            if again is not shape:  # it takes in its fragments
                kept = (each for each in shapes if each is shape or not contains(again.outline, each.centre))
                shapes = [again if each is shape else each for each in kept]
    return shapes


def _plausible(shapes: list[Shape]) -> int:
    """Count the well-formed pieces, and the rectangles that a puzzle with no tabs has."""
    return sum(each.is_well_formed or each.is_regular for each in shapes)


def _well_formed(shapes: list[Shape]) -> int:
    return sum(each.is_well_formed for each in shapes)
