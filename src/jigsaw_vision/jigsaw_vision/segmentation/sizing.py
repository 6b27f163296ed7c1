"""Estimating the size of a photo's pieces, by running the mask network at several scales."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_vision.model.inputs import SIDE
from jigsaw_vision.model.networks import Maps, predict_maps
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.regions import whole_faces
from jigsaw_vision.segmentation.thresholds import CERTAIN, DUST, FRAGMENT, LEAST_SIDE, SURE

_PREVIEWS = (80, 200, 500, 1250)  # long sides in pixels; the network sees pieces from about 12 across
_SAME_SIZE = 0.22  # log ratio
# In the smallest preview a piece may fill most of the picture, so only its rim is taken for backdrop.
_MIDDLE = np.pad(np.ones((6, 6), np.float32), 1)


def preview_maps(pyramid: Pyramid, close_up: bool) -> Iterator[tuple[Maps, float]]:
    """Yield the maps of ever larger copies of the photo, with the size of their pixels in the photo's."""
    longest = max(pyramid.photo.shape[:2])
    for length in _PREVIEWS[1:3] if close_up else _PREVIEWS:
        if length < 1.5 * longest:
            image, zoom = pyramid.resized(length / longest)
            yield predict_maps(image, _MIDDLE if length == _PREVIEWS[0] else None), zoom.real


def is_new_size(side: float, tried: Iterable[float]) -> bool:
    return all(abs(np.log(side / other)) > _SAME_SIZE for other in tried)


def usual_side(maps: Maps) -> float | None:
    """Return the commonest size of whole faces, in pixels. Without any, take the network's own estimate."""
    _, sides, certainties = whole_faces(maps)
    visible = sides > LEAST_SIDE / 2
    sides, weights = sides[visible], certainties[visible] ** 16
    if not len(sides):
        estimates = maps.side[maps.face > CERTAIN]
        return float(np.median(estimates)) if (estimates**-2).sum() > DUST else None
    alike = np.abs(np.log(sides / sides[:, None])) < _SAME_SIZE
    return float(np.median(sides[alike[(alike @ (weights * sides)).argmax()]]))


def maps_to_scale(pyramid: Pyramid, side: float, face: Floats) -> tuple[Maps, complex, float]:
    """Return maps in which the pieces are about SIDE across, their zoom, and the pieces' side in the photo.

    `side` is a first estimate, and `face` the rougher map that it came from. Both are improved in turn, since
    the colours of any piece that `face` missed have been taken for the backdrop's.
    """
    for _ in range(3):
        image, zoom = pyramid.resized(SIDE / max(side, LEAST_SIDE))
        maps = predict_maps(image, face)
        missed = cv2.resize(face, maps.face.shape[::-1])[maps.face > SURE] < 0.5
        guess, side, face = side, (usual_side(maps) or side / zoom.real) * zoom.real, maps.face
        if not is_new_size(side, [guess]) and missed.sum() <= FRAGMENT * len(missed):
            break
    return maps, zoom, side
