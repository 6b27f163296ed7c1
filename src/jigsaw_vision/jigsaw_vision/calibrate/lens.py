"""A lens's intrinsics, from photos of a chessboard held at several tilts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from jigsaw_core.calibration import Lens
from jigsaw_core.calibration_target import ChessboardSize, board_grid
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Points, as_pairs
from jigsaw_core.pieces import SkippedPhoto
from jigsaw_core.progress import Progress, no_progress
from jigsaw_vision.calibrate.corners import find_corners
from jigsaw_vision.readable import readable_images

_LEAST_PHOTOS = 3
_MOST_PHOTOS = 50  # in OpenCV 4.6 the fit's time grows with the cube of their number
_BOARD_LIMITS = (3, 100)
_LEAST_TILT_SPREAD = np.radians(10)
_WORST_FOCAL_DOUBT = 0.02  # σ as a share
_WORST_ERROR = 0.0015  # RMS as a share of the photo's diagonal


@dataclass(frozen=True)
class LensFit:
    lens: Lens
    rms: float  # pixels
    focal_doubt: float  # σ as a share of the focal length
    coverage: float  # the share of the frame within which corners were seen
    photos: int
    skipped: tuple[SkippedPhoto, ...]


def calibrate_lens(
    paths: Sequence[Path], board: ChessboardSize, square: float, progress: Progress = no_progress
) -> LensFit:
    """Fit a lens to the photos that show the whole board. Raise `InputError` if they do not pin it down."""
    least, most = _BOARD_LIMITS
    if not least <= min(board) <= max(board) <= most:
        raise InputError(f"a board has from {least} to {most} inner corners each way")
    size, views, skipped = _find_boards(paths, board, progress)
    if len(views) < _LEAST_PHOTOS:
        raise InputError(
            f"only {len(views)} of {len(paths)} photos show a whole board of {board[0]}×{board[1]} inner "
            f"corners, and {_LEAST_PHOTOS} are needed; count the corners where four squares meet"
        )
    chosen = np.linspace(0, len(views) - 1, min(len(views), _MOST_PHOTOS)).round().astype(int)
    views = [views[index] for index in chosen]
    printed = np.c_[as_pairs(board_grid(board) * square), np.zeros(np.prod(board))].astype(np.float32)
    seen = [as_pairs(view).astype(np.float32) for view in views]
    rms, matrix, distortion, turns, _, doubts, *_ = cv2.calibrateCameraExtended(
        [printed] * len(views), seen, size, None, None, flags=cv2.CALIB_USE_LU
    )
    focal_doubt = float(doubts.flat[0] / matrix[0, 0])
    if _tilt_spread(turns) < _LEAST_TILT_SPREAD or not focal_doubt < _WORST_FOCAL_DOUBT:
        raise InputError(
            "the photos are too alike to give a focal length; tilt the board by 30° in several directions"
        )
    if rms > _WORST_ERROR * np.hypot(*size):
        raise InputError(
            f"no lens fits these photos (RMS {rms:.2f} px); keep the board flat, and the zoom and focus fixed"
        )
    coverage = cv2.contourArea(cv2.convexHull(np.concatenate(seen))) / (size[0] * size[1])
    return LensFit(Lens(*size, matrix, distortion.ravel()), rms, focal_doubt, coverage, len(views), skipped)


def _find_boards(
    paths: Sequence[Path], board: ChessboardSize, progress: Progress
) -> tuple[tuple[int, int], list[Points], tuple[SkippedPhoto, ...]]:
    """Return the commonest photo size, the corners in photos of that size, and the other photos."""
    found = {}
    skipped: list[SkippedPhoto] = []
    for path, image in readable_images(paths, skipped, "finding the board", progress):
        if (corners := find_corners(image, board)) is None:
            skipped.append(SkippedPhoto(str(path), f"{path} shows no whole board"))
        else:
            found[path] = (image.shape[1], image.shape[0]), corners
    sizes = Counter(size for size, _ in found.values())
    usual = max(sizes, key=sizes.__getitem__, default=(0, 0))
    skipped += [
        SkippedPhoto(str(path), f"{path} has {size[0]}×{size[1]} pixels, unlike most of the photos")
        for path, (size, _) in found.items()
        if size != usual
    ]
    return usual, [corners for size, corners in found.values() if size == usual], tuple(skipped)


def _tilt_spread(turns: Sequence[Floats]) -> float:
    """Return the widest angle between two of the boards' planes."""
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    return float(np.arccos(np.abs(normals @ normals.T).min().clip(max=1)))
