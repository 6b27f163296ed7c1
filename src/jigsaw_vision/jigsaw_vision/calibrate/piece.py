"""One loose piece as a rough calibration target, before anything is known of the camera."""

import math

import numpy as np

from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points, resample_closed
from jigsaw_vision.finder import PieceFinder

OUTLINE_POINTS = 512
GREATEST_TURN = math.radians(75)  # many pieces look much the same after half a turn


def find_outline(photo: bytes, middle: complex) -> Points | None:
    """Return the evenly spaced pixels round the piece that is nearest to `middle`, if there is one."""
    finder = PieceFinder()
    finder.add(Photo("the camera's photo", photo))
    outlines = [
        resample_closed(piece.to_photo(piece.outline), OUTLINE_POINTS) for piece in finder.finish().pieces
    ]
    return min(outlines, key=lambda outline: abs(outline.mean() - middle), default=None)


def turn_between(before: Points, after: Points) -> float:
    """Return the angle that fits one such outline best to another, over every choice of starting point."""
    first, second = (np.fft.fft(outline - outline.mean()) for outline in (before, after))
    fits = np.fft.ifft(second * first.conj())
    fits = fits[np.abs(np.angle(fits)) < GREATEST_TURN]
    return float(np.angle(fits[np.abs(fits).argmax()]))
