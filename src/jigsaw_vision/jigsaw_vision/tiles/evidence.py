"""Telling tiles of one picture from equally sized photos of pieces."""

from collections.abc import Sequence

import cv2
import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Image

_THUMBNAIL = 64
_MIN_CONTRAST = 12.0  # grey levels, for anything to be an object
_OBJECT_STANDS_OUT = 2.5  # times as far from the rim's colour as the rim itself strays
_THINGS_STAND_OUT = 12.0  # times as far from a common backdrop as it varies between images
_MIN_FRAMED_SHARE = 0.7
_TOO_SMALL_FOR_PHOTOS = 64  # pixels a side
_MIN_BLANK_TILES = 4
_SIDE_SAMPLES = 48
_SIDES_TESTED = 64
_MIN_CONTINUED_SHARE = 0.2  # two tiles share one seam, which is a quarter of their sides
_MIN_CONTINUED_ON_A_BACKDROP = 0.45  # frames of a scan, being mostly alike, often match by chance
_MIN_BACKDROP_SHARE = 0.3  # of an image
_MAX_STEP_RATIO = 4.0  # of the squared step across a seam to that just inside it
_MAX_RIVAL_RATIO = 0.4  # of the best partner's squared step to the runner-up's
_ROUNDING = 0.25  # grey levels²
_COMPRESSION = 4.0  # grey levels², the error of tiles that were saved one by one as JPEG


def show_objects_on_a_backdrop(images: Sequence[Image]) -> bool:
    """Say whether most images have something in the middle that their rim lacks, as no run of tiles has."""
    return bool(np.mean([_is_framed(image) for image in images]) >= _MIN_FRAMED_SHARE)


def continue_each_other(images: Sequence[Image]) -> bool:
    """Say whether enough sides run on into one other image's side, or no image can hold a piece."""
    if max(images[0].shape[:2]) <= _TOO_SMALL_FOR_PHOTOS:
        return True
    if len(images) >= _MIN_BLANK_TILES and all(_is_blank(image) for image in images):
        return True
    rows = np.array([_outer_rows(np.rot90(image, turn)) for image in images for turn in range(4)])
    outer, inner = rows[:, 0], rows[:, 1]
    tested = np.argsort(-outer.var(axis=1).sum(axis=1))[:_SIDES_TESTED]
    continued = 0
    for side in tested:
        steps = ((outer[:, ::-1] - outer[side]) ** 2).mean(axis=(1, 2)) + _ROUNDING
        steps[side & ~3 : (side | 3) + 1] = np.inf
        best, runner_up = np.partition(steps, 1)[:2]
        inside = ((outer[side] - inner[side]) ** 2).mean() + _COMPRESSION
        continued += best < min(_MAX_STEP_RATIO * inside, _MAX_RIVAL_RATIO * runner_up)
    on_a_backdrop = _share_a_backdrop(images[:: len(images) // _SIDES_TESTED + 1])
    least = _MIN_CONTINUED_ON_A_BACKDROP if on_a_backdrop else _MIN_CONTINUED_SHARE
    return bool(continued >= least * len(tested))


def _share_a_backdrop(images: Sequence[Image]) -> bool:
    """Say whether nearly every image shows one and the same colour, and most show something else too."""
    pixels = np.array([_thumbnail(image) for image in images]).reshape(len(images), -1, 3)
    distances = np.abs(pixels - np.median(pixels, axis=(0, 1))).max(axis=2)
    backdrop, things = np.percentile(distances, [100 * _MIN_BACKDROP_SHARE, 98], axis=1)
    return bool(np.median(things) > max(_THINGS_STAND_OUT * np.percentile(backdrop, 90), _MIN_CONTRAST))


def _thumbnail(image: Image) -> Floats:
    return cv2.resize(image, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).astype(np.float32)


def _is_framed(image: Image) -> bool:
    small = _thumbnail(image)
    rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    backdrop = np.median(rim, axis=0)
    rim_spread, reach = (
        np.percentile(np.abs(pixels - backdrop).max(axis=-1), share)
        for pixels, share in ((rim, 97), (small, 98))
    )
    return bool(reach > max(_OBJECT_STANDS_OUT * rim_spread, _MIN_CONTRAST))


def _is_blank(image: Image) -> bool:
    return bool(cv2.meanStdDev(image)[1].max() < _MIN_CONTRAST / 4)


def _outer_rows(image: Image) -> Floats:
    return cv2.resize(
        np.ascontiguousarray(image[:2], np.float32), (_SIDE_SAMPLES, 2), interpolation=cv2.INTER_AREA
    )
