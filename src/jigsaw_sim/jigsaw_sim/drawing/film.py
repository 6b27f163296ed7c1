"""What a camera adds to a perfect image: blur, uneven light, noise and JPEG."""

import cv2
import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_core.images import encode_image
from jigsaw_core.pieces import Image

_BLUR = 0.7  # σ in pixels
_NOISE = 2.5  # σ in grey levels
_BLACK_LEVEL = 8
_SPARE_NOISE = 100_000  # values, so that every photo can start somewhere else
_VIGNETTE = 0.14  # light lost in the corners
_GRADIENT = 0.12  # and from one side to the other
_LIGHT_GRID = 32
_QUALITY = 90


def lighting(shares: Floats, width: int, height: int) -> Image:
    """Enlarge a coarse map of the light, from 0 to 1, to a BGR picture."""
    # On ARM, OpenCV's plain linear interpolation rounds by how the rows are shared among its threads.
    light = cv2.resize(np.uint8(255 * shares), (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
    return cv2.merge([light] * 3)


class Film:
    """Light and noise are made once, which leaves four cheap passes a photo."""

    def __init__(self, width: int, height: int, rng: np.random.Generator) -> None:
        self._rng = rng
        y, x = np.mgrid[-1 : 1 : _LIGHT_GRID * 1j, -1 : 1 : _LIGHT_GRID * 1j]
        towards = rng.uniform(0, 2 * np.pi)
        light = (
            1 - _VIGNETTE * (x * x + y * y) / 2 + _GRADIENT / 2 * (x * np.cos(towards) + y * np.sin(towards))
        )
        self._light = lighting(light / light.max(), width, height)
        levels = np.sort(rng.normal(_BLACK_LEVEL, _NOISE, 256)).round().clip(0).astype(np.uint8)
        self._noise = cv2.LUT(
            np.frombuffer(rng.bytes(self._light.size + _SPARE_NOISE), np.uint8), levels
        ).ravel()

    def develop(self, scene: Image, shake: float = 0.0) -> bytes:
        """Return a JPEG of the scene, smeared over `shake` pixels."""
        image = cv2.GaussianBlur(scene, (5, 5), _BLUR)
        if shake:
            image = cv2.blur(image, (int(shake) | 1, int(shake * self._rng.uniform(0.3, 1)) | 1))
        start = self._rng.integers(_SPARE_NOISE)
        cv2.multiply(image, self._light, image, 1 / 255)
        cv2.add(image, self._noise[start : start + image.size].reshape(image.shape), image)
        return encode_image(image, ".jpg", _QUALITY)
