"""Drawing onto images and reading from them, to a fraction of a pixel."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import Points, as_pairs
from jigsaw_core.pieces import Image

_SUBPIXEL_BITS = 4


def fill(canvas: Image, outline: Points, colour: float | Sequence[float], smooth: bool = False) -> None:
    cv2.fillPoly(
        canvas, [_fixed_point(outline)], colour, cv2.LINE_AA if smooth else cv2.LINE_8, _SUBPIXEL_BITS
    )


def stroke(canvas: Image, outlines: Iterable[Points], colour: Sequence[float]) -> None:
    cv2.polylines(canvas, list(map(_fixed_point, outlines)), True, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed_point(outline: Points) -> NDArray[np.int32]:
    return np.rint(as_pairs(outline) * 2**_SUBPIXEL_BITS).astype(np.int32)


def sample(image: NDArray, points: Points) -> NDArray:
    """Interpolate an image at (n, m) points."""
    pairs = points.astype(np.complex64)[..., None].view(np.float32)
    return cv2.remap(image, pairs, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
