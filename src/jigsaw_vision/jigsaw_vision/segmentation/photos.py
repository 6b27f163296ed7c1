"""Finding the size of a photo's pieces, and then their shapes, with the mask network."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.geometry import Floats, contains
from jigsaw_vision.model.inputs import SIDE, STRIDE, with_backdrop_contrast
from jigsaw_vision.model.networks import Maps, predict_maps
from jigsaw_vision.outlines.corners import MAX_COST
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.pyramid import Pyramid, level_for, to_level
from jigsaw_vision.segmentation.regions import DUST, SURE, find_regions, whole_faces
from jigsaw_vision.segmentation.shapes import LEAST_SIDE, SURE_ALONE, Shape, trace_region

_GLANCES = (80, 200, 500, 1250)  # long sides in pixels; the network sees pieces from about 12 across
_LEAST_SEEN = 8  # pixels across
_SAME_SIZE = 0.22  # log ratio
# Scales, against the middle of the trained range. Faint rims show better close up, and patterns fade far off.
_FIRST_LOOK, _SECOND_LOOKS = 0.86, (1.33, 0.75, 1.9)
_AMBIGUOUS = 0.075  # the share of a piece from which it gets those second looks
_COST_WEIGHT = 0.015  # clarity that is worth one unit of corner cost
_COLOUR_TRUST = 0.96  # colour alone also takes in shadows and hairs
_MIDDLE = np.pad(np.ones((6, 6), np.float32), 1)
_FEW = 12  # so few shapes in a photo cost little time, so all get the second looks
_ENOUGH = 3  # well-formed pieces; fewer may be large things that lie beside the true ones


def shapes_in_photo(pyramid: Pyramid, close_up: bool) -> list[Shape]:
    """Return the shapes at the size that gives the most well-formed pieces. A `close_up` has no tiny ones."""
    tried: dict[float, list[Shape]] = {}
    shortest = min(pyramid.photo.shape[:2])
    for number, (glance, pixel) in enumerate(_glances(pyramid, close_up)):
        side = usual_side(glance)
        if side and _is_new(side * pixel, tried):
            maps, zoom, side = _maps_to_scale(pyramid, side * pixel, glance.face)
            if _is_new(side * zoom.real, tried):
                tried[side * zoom.real] = _shapes_in_maps(pyramid, maps, side, zoom, close_up)
        # What looks like pieces within one that fills the photo is its print.
        fills = any(each.is_well_formed and each.side > shortest / 2 for each in chain(*tried.values()))
        if max(map(_merit, tried.values()), default=0) >= (
            1 if close_up or number >= 2 or fills else _ENOUGH
        ):
            break
    return _without_chance(max(tried.values(), key=_merit, default=[]))


def _without_chance(shapes: list[Shape]) -> list[Shape]:
    """Any picture has a few blotches with four corners. So a piece by itself needs more proof."""
    merit, whole = _merit(shapes), [each for each in shapes if each.kind != "cut off"]
    least = SURE if merit >= _ENOUGH else SURE_ALONE
    if merit < 1 and 3 * sum(each.kind == "piece" for each in whole) < len(whole):
        least = 1
    return [
        replace(each, kind="unclear") if each.kind == "piece" and each.certainty < least else each
        for each in shapes
    ]


def _shapes_in_maps(pyramid: Pyramid, maps: Maps, side: float, zoom: complex, close_up: bool) -> list[Shape]:
    """Trace every region, and look again at the doubtful ones if others show that this size is right."""
    regions = list(find_regions(maps, side, zoom))
    if len(regions) <= _ENOUGH and len(wholes := list(find_regions(maps, 2 * side, zoom))) == 1:
        # With no other piece to give the size, a bold line of print is likelier than a seam.
        whole = replace(wholes[0], side=breadth(wholes[0].outline))
        if trace_region(pyramid, whole, zoom.real).is_regular:
            regions, side = [whole], whole.side / zoom.real
    shapes = [trace_region(pyramid, region, zoom.real) for region in regions]
    if len(shapes) > _ENOUGH and _merit(shapes) < 1:
        return shapes
    ambiguity = _AMBIGUOUS if close_up or len(shapes) > _FEW else 0
    for closer in _SECOND_LOOKS:
        for shape in sorted(shapes, key=lambda each: -each.side):
            if shape in shapes and shape.is_doubtful(side * zoom.real, ambiguity):
                looks = _second_look(pyramid, shape, maps.face, zoom, side * zoom.real, closer)
                again = max([shape, *looks], key=lambda each: _quality(each, side * zoom.real))
                if again is not shape:
                    # It takes in its fragments.
                    kept = (
                        each
                        for each in shapes
                        if each is shape or not contains(again.outline, each.outline.mean())
                    )
                    shapes = [again if each is shape else each for each in kept]
    return shapes


def _quality(shape: Shape, side: float) -> float:
    cost = shape.corners.cost if shape.corners else MAX_COST
    return (shape.kind == "piece") + shape.clarity - _COST_WEIGHT * cost - abs(np.log(shape.side / side)) / 3


def _second_look(
    pyramid: Pyramid, shape: Shape, face: Floats, zoom: complex, side: float, closer: float
) -> Iterator[Shape]:
    """Trace a shape from the mean of two maps at another scale, of which one is mirrored.

    The closest look also tries all that differs from the backdrop's colour, which on a plain table is keener.
    """
    pixel, size = side / (closer * SIDE), STRIDE * round(5.3 * closer)
    corner = shape.outline.mean() - pixel * size / 2 * (1 + 1j)
    y, x = np.indices((size, size))
    points = corner + pixel * (x + 0.5 + 1j * (y + 0.5)) - (0.5 + 0.5j)
    level = max(0, level_for(pixel, 0.75))
    image = raster.sample(pyramid[level], to_level(points, level))
    earlier = raster.sample(face, points.real / zoom.real + 1j * points.imag / zoom.imag)
    maps = predict_maps(image, earlier)
    mirrored = predict_maps(cv2.transpose(image), cv2.transpose(maps.face))
    maps = replace(
        maps, face=(maps.face + mirrored.face.T) / 2, contact=(maps.contact + mirrored.contact.T) / 2
    )
    faces = [maps.face]
    if closer == max(_SECOND_LOOKS):
        differing = np.uint8((with_backdrop_contrast(image, maps.face)[-1] > 0) | (maps.face > 0.5))
        rims = cv2.findContours(differing, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        filled = cv2.morphologyEx(
            cv2.drawContours(differing, rims, -1, 1, cv2.FILLED), cv2.MORPH_OPEN, np.ones((5, 5))
        )
        faces.append(cv2.erode(filled, None) * np.float32(_COLOUR_TRUST * max(shape.certainty, SURE)))
    for each in faces:
        for region in find_regions(replace(maps, face=each), side / pixel, pixel * (1 + 1j)):
            outline = region.outline + corner
            if abs(outline.mean() - shape.outline.mean()) < side / 2 and not region.at_border:
                yield trace_region(pyramid, replace(region, outline=outline, holes=()), pixel)


def _glances(pyramid: Pyramid, close_up: bool) -> Iterator[tuple[Maps, float]]:
    longest = max(pyramid.photo.shape[:2])
    for glance in _GLANCES[1:3] if close_up else _GLANCES:
        if glance < 1.5 * longest:
            image, zoom = pyramid.resized(glance / longest)
            # In the smallest, a piece may fill most of the picture, and only the rim is sure to be backdrop.
            yield predict_maps(image, _MIDDLE if glance == _GLANCES[0] else None), zoom.real


def _is_new(side: float, tried: Iterable[float]) -> bool:
    return all(abs(np.log(side / other)) > _SAME_SIZE for other in tried)


def usual_side(maps: Maps) -> float | None:
    """Return the commonest size of whole faces, in pixels. Without any, take the network's own estimate."""
    _, sides, certainties = whole_faces(maps)
    sides, weights = sides[sides > _LEAST_SEEN], certainties[sides > _LEAST_SEEN] ** 16
    if not len(sides):
        estimates = maps.side[maps.face > (1 + SURE) / 2]
        return float(np.median(estimates)) if (estimates**-2).sum() > DUST else None
    alike = np.abs(np.log(sides / sides[:, None])) < _SAME_SIZE
    return float(np.median(sides[alike[(alike @ (weights * sides)).argmax()]]))


def _maps_to_scale(pyramid: Pyramid, side: float, face: Floats) -> tuple[Maps, complex, float]:
    """Return maps in which the pieces have about the size that the network knows best, and that size."""
    for _ in range(3):
        image, zoom = pyramid.resized(_FIRST_LOOK * SIDE / max(side, LEAST_SIDE))
        maps = predict_maps(image, face)
        guess, side, face = side, (usual_side(maps) or side / zoom.real) * zoom.real, maps.face
        if not _is_new(side, [guess]):
            break
    return maps, zoom, side / zoom.real


def _merit(shapes: list[Shape]) -> float:
    return sum(1 if each.is_well_formed else 1e-4 * each.clarity for each in shapes)
