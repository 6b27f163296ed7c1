"""Finding a chessboard's inner corners to a few hundredths of a pixel."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from jigsaw_core.calibration_target import ChessboardSize
from jigsaw_core.geometry import Floats, Points, as_points
from jigsaw_core.images import as_grey
from jigsaw_core.pieces import Image

_SEARCH_SIZES = (1000, 2000)  # pixels along the longer side; the second finds a board that is far away
_SEARCH_FLAGS = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_FAST_CHECK
_WINDOW = 0.3  # its radius, in squares
_RINGS = 6
_SMOOTHING = 0.03  # σ in squares
_LEAST_SMOOTHING = 0.8  # σ in pixels
_STEPS = 5


def find_corners(image: Image, board: ChessboardSize) -> Points | None:
    """Return the corners in the order of `board_grid`, or None unless the whole board is in view.

    On a board with one odd and one even count, the same printed corner always comes first.
    """
    grey = as_grey(image)
    for scale in sorted({min(1.0, size / max(grey.shape)) for size in _SEARCH_SIZES}):
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found, rough = cv2.findChessboardCorners(small, board, flags=_SEARCH_FLAGS)
        if found:
            grid = (as_points(rough).reshape(board[::-1]) + (0.5 + 0.5j)) / scale - (0.5 + 0.5j)
            return _refine(grey, _in_standard_order(grey, grid))
    return None


def _in_standard_order(grey: Image, grid: Points) -> Points:
    if ((grid[0, -1] - grid[0, 0]).conjugate() * (grid[-1, 0] - grid[0, 0])).imag < 0:
        grid = grid[::-1]
    shades = _sample(grey, (grid[:-1, :-1] + grid[1:, 1:]) / 2)
    first_is_dark = shades[::2, ::2].mean() < shades.mean()
    return grid if first_is_dark else grid[::-1, ::-1]


def _refine(grey: Image, grid: Points) -> Points:
    """Move each corner to where the picture around it best matches its own half turn.

    That symmetry survives blur, over-exposure and spreading ink, all of which shift the edges themselves.
    """
    down, across = (step.reshape(-1, 1) for step in np.gradient(grid))
    a, b = np.mgrid[-_RINGS : _RINGS + 1, 0.5:_RINGS].reshape(2, -1) / _RINGS
    offsets = _WINDOW * (across * a + down * b)[:, np.hypot(a, b) <= 1]
    square = float(np.abs(across).mean())
    corners = grid.reshape(-1, 1)
    left, top = int(max(corners.real.min() - square, 0)), int(max(corners.imag.min() - square, 0))
    crop = grey[top : int(corners.imag.max() + square), left : int(corners.real.max() + square)]
    smooth = cv2.GaussianBlur(crop.astype(np.float32), (0, 0), max(_LEAST_SMOOTHING, _SMOOTHING * square))

    def asymmetry(centres: Points) -> Floats:
        local = centres - complex(left, top)
        return (_sample(smooth, local + offsets) - _sample(smooth, local - offsets))[..., None]

    for _ in range(_STEPS):
        now = asymmetry(corners)
        slopes = np.concatenate([2 * (asymmetry(corners + nudge) - now) for nudge in (0.5, 0.5j)], axis=-1)
        transposed = slopes.transpose(0, 2, 1)
        corners = (
            corners - as_points((np.linalg.pinv(transposed @ slopes) @ transposed @ now)[..., 0])[:, None]
        )
    return corners[:, 0]


def _sample(image: Image | Floats, pixels: Points) -> Floats:
    return map_coordinates(image, [pixels.imag, pixels.real], np.float64, order=1, mode="nearest")
