"""The size of the tiles in a scrambled picture, from the lines along which it breaks."""

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Image

_SMALLEST = 8  # pixels
_ROWS = 600  # that are looked at
_LEAST_STEP = 4  # grey levels, summed over the channels
_BREAK = 0.62  # of a line's pixels step more than those beside them: 1/3 by chance, about 1/2 at JPEG blocks
_LEAST_JUMP = 0.35
_BLACK, _BESIDE_BLACK = 24, 6


def tile_size(picture: Image) -> tuple[int, int] | None:
    """Return the width and height of the tiles, or None if the picture is not scrambled."""
    width = _period(_breaks(picture))
    height = width and _period(_breaks(picture.swapaxes(0, 1)))
    return (width, height) if width and height else None


def _breaks(picture: Image) -> Floats:
    """Return how clearly the picture breaks before each column, from 0 to 1."""
    rows = picture[:: len(picture) // _ROWS + 1].astype(np.int16)
    steps = np.abs(np.diff(rows, axis=1, prepend=rows[:, :1])).sum(axis=2)
    beside = np.maximum(np.roll(steps, 2, axis=1), np.roll(steps, -2, axis=1))
    shares = (steps > np.maximum(beside, _LEAST_STEP)).sum(axis=0) / (
        (np.maximum(steps, beside) > _LEAST_STEP).sum(axis=0) + 1
    )
    # JPEG blocks and enlarged pixels break regularly too, but far less than unrelated pixels differ.
    unrelated = np.abs(rows - np.roll(rows, rows.shape[1] // 3, axis=1)).sum(axis=2).mean()
    shares *= steps.mean(axis=0) > _LEAST_JUMP * unrelated
    # Tiles whose edges are blacked out meet along thin black lines.
    black = np.quantile(rows.max(axis=2), 0.9, axis=0) < _BLACK
    is_line = black & np.roll(black, 1) & ~np.roll(black, _BESIDE_BLACK + 1) & ~np.roll(black, -_BESIDE_BLACK)
    return np.where(is_line, 1.0, shares)


def _period(breaks: Floats) -> int | None:
    length = len(breaks)
    merits = {
        size: (breaks[size::size] - _BREAK).sum()
        for size in range(_SMALLEST, length // 2 + 1)
        if length % size == 0
    }
    best = max(merits, key=merits.__getitem__, default=None)
    return best if best and merits[best] > 0 else None
