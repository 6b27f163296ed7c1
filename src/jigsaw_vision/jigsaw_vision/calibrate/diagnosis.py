"""Why a photo does not show the whole calibration target."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.calibration_target import SQUARES_A_VIEW, SQUARES_TO_TURN
from jigsaw_core.images import as_grey
from jigsaw_core.pieces import Image
from jigsaw_vision.cameras.quality import MAX_BLUR, MIN_BRIGHTNESS, MIN_CONTRAST, measure_quality

_WORKING_SIZE = 1000
_LEAST_PART = (3, 3)  # inner corners
_EDGE_SQUARES = 2.5  # a part that ends so near to the photo's edge was cut off by it
_BURNT_OUT = 0.5  # of the photo


def target_likeness(image: Image) -> float:
    """Return a number that is greater, the more of the target a photo shows."""
    small = _shrink(image, _WORKING_SIZE / 4).astype(np.float32)
    return float(np.abs(cv2.Sobel(small, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(small, cv2.CV_32F, 0, 1)).mean())


def why_unseen(image: Image) -> str:
    """Name the cause, and then the fix."""
    small, quality = _shrink(image, _WORKING_SIZE), measure_quality(image)
    if quality.saturated > _BURNT_OUT:
        return "the photo is burnt out; shorten the exposure or dim the light"
    if quality.contrast < MIN_CONTRAST and quality.brightness < MIN_BRIGHTNESS:
        return "the photo is black; uncover the lens, add light or lengthen the exposure"
    if quality.contrast > 2 * MIN_CONTRAST and quality.blur > 2 * MAX_BLUR:
        return "the target is out of focus; focus on it at photo height, or raise camera.settle"
    found, corners = cv2.findChessboardCornersSB(small, _LEAST_PART, flags=cv2.CALIB_CB_LARGER)
    if not found:
        return "the target is not in view; lay it under the camera, where that now is"
    part = corners.reshape(-1, 2)
    square = float(np.median(KDTree(part).query(part, [2])[0]))
    if problem := size_problem(square, min(small.shape)):
        return problem
    if min(part.min(), (small.shape[::-1] - part).min()) < _EDGE_SQUARES * square:
        return "the target runs off the frame; lay it where the camera can stand right over it"
    return "part of the target is hidden, by glare, a shadow or the cup; light it evenly from the side"


def size_problem(square: float, shorter_side: float) -> str | None:
    """Both are in pixels."""
    if square * SQUARES_TO_TURN <= shorter_side:
        return None
    share = shorter_side / SQUARES_A_VIEW / square
    return f"the target is too large to turn in view; print it at about {share:.0%} of this size"


def _shrink(image: Image, size: float) -> Image:
    scale = min(1.0, size / max(image.shape))
    return cv2.resize(as_grey(image), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
