"""Plain tiles as pieces: a folder with one tile a file, or one scrambled picture."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points
from jigsaw_core.images import MAX_FILES, MAX_PIXELS, as_bgr, image_size, read_image
from jigsaw_core.pieces import Face, Findings, Image, Piece, SkippedPhoto
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.storage import read_bytes
from jigsaw_vision.readable import readable_images
from jigsaw_vision.tiles.evidence import continue_each_other, show_objects_on_a_backdrop
from jigsaw_vision.tiles.size import tile_size

MIN_TILE_SIDE = 5
MAX_TILE_PIXELS = 4_000_000  # larger files are taken for photos without being decoded

_SAMPLE_FILES = 16
_MIN_SAME_SIZE = 0.75  # the share of files that must have the tiles' size
_SIZE_SLACK = 1  # pixels; tools that cut a picture which does not divide evenly spread the remainder
_JPEG_START = b"\xff\xd8"
_SPACING = 1.25  # between tiles in the pieces' frame, in tile lengths

Size = tuple[int, int]  # width, height


def find_tiles(paths: Sequence[Path], progress: Progress = no_progress) -> Findings | None:
    """Return the files, or the parts of one scrambled picture, as tiles, or None if they show pieces."""
    if len(paths) == 1:
        found = tile_size(as_bgr(read_image(paths[0])))
        return split_picture(paths[0], found) if found else None
    sample = paths[:: math.ceil(len(paths) / _SAMPLE_FILES)]
    size = _common_size(sample)
    if size is None or not _could_be_tiles(size, len(paths)):
        return None
    seen = list(_read_tiles(sample, size, no_progress)[0].values())
    if not seen or any(image.shape[2:] == (4,) for image in seen):
        return None
    if show_objects_on_a_backdrop([as_bgr(image) for image in seen]):
        return None
    files, skipped = _read_tiles(paths, size, progress)
    images = [_fitted(as_bgr(image), size) for image in files.values()]
    if not continue_each_other(images):
        return None
    pieces = (
        _tile(number, len(files), str(path), 0j, files[path].shape, image)
        for number, (path, image) in enumerate(zip(files, images, strict=True))
    )
    return Findings(tuple(pieces), "px", skipped=skipped)


def split_picture(path: Path, size: Size) -> Findings:
    """Cut a scrambled picture into tiles of this width and height."""
    picture, (width, height) = as_bgr(read_image(path)), size
    if min(size) < MIN_TILE_SIDE:
        raise InputError(f"tiles must be at least {MIN_TILE_SIDE} px on each side, not {width}×{height}")
    (rows, spare_rows), (cols, spare_cols) = divmod(picture.shape[0], height), divmod(picture.shape[1], width)
    if spare_rows or spare_cols:
        raise InputError(
            f"{path} is {picture.shape[1]}×{picture.shape[0]} px, which does not divide evenly into tiles of "
            f"{width}×{height}: {spare_cols} px of its width and {spare_rows} px of its height are left over"
        )
    if rows * cols > MAX_FILES:
        raise InputError(f"{rows * cols} tiles are more than the limit of {MAX_FILES}")
    images = picture.reshape(rows, height, cols, width, 3).swapaxes(1, 2).reshape(-1, height, width, 3)
    if read_bytes(path).startswith(_JPEG_START):
        images = np.array([_without_colour_bleed(image) for image in images])
    corners = (complex(col * width, row * height) for row, col in np.ndindex(rows, cols))
    pieces = (
        _tile(number, len(images), str(path), corner, image.shape, image)
        for number, (corner, image) in enumerate(zip(corners, images, strict=True))
    )
    return Findings(tuple(pieces), "px")


def _without_colour_bleed(tile: Image) -> Image:
    """JPEG keeps colour at half the resolution, so a tile's rim has some of its scrambled neighbours'."""
    planes = cv2.cvtColor(tile, cv2.COLOR_BGR2YCrCb)
    planes[..., 1:] = cv2.copyMakeBorder(planes[1:-1, 1:-1, 1:], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR)


def _common_size(paths: Sequence[Path]) -> Size | None:
    sizes = []
    for path in paths:
        try:
            short, long = sorted(image_size(read_bytes(path), str(path)))
        except InputError:
            continue
        sizes.append((long, short))
    if not sizes:
        return None
    commonest = Counter(sizes).most_common(1)[0][0]
    alike = sum(_is_about(size, commonest) for size in sizes)
    return commonest if alike >= max(_MIN_SAME_SIZE * len(sizes), 2) else None


def _could_be_tiles(size: Size, count: int) -> bool:
    return min(size) >= MIN_TILE_SIDE and math.prod(size) <= min(MAX_TILE_PIXELS, MAX_PIXELS // count)


def _is_about(shape: Sequence[int], size: Size) -> bool:
    return max(abs(max(shape) - size[0]), abs(min(shape) - size[1])) <= _SIZE_SLACK


def _read_tiles(
    paths: Sequence[Path], size: Size, progress: Progress
) -> tuple[dict[Path, Image], tuple[SkippedPhoto, ...]]:
    images = {}
    skipped: list[SkippedPhoto] = []
    for path, image in readable_images(paths, skipped, "Reading tiles", progress):
        if _is_about(image.shape[:2], size):
            images[path] = image
        else:
            reason = f"{path} is {image.shape[1]}×{image.shape[0]} px, but the tiles are {size[0]}×{size[1]}"
            skipped.append(SkippedPhoto(str(path), reason))
    return images, tuple(skipped)


def _fitted(image: Image, size: Size) -> Image:
    target = size if image.shape[1] >= image.shape[0] else size[::-1]
    return image if image.shape[1::-1] == target else cv2.resize(image, target)


def _tile(
    number: int, count: int, photo: str, first_pixel: complex, shape: Sequence[int], image: Image
) -> Piece:
    """Make a piece of an image that fills `shape` from `first_pixel` of its photo."""
    row, col = divmod(number, math.isqrt(count - 1) + 1)
    origin = complex(col, -row) * math.ceil(_SPACING * max(image.shape))
    corners = origin + _outer_corners(image.shape).conj()
    sides = corners[[[0, 1], [1, 2], [2, 3], [3, 0]]]
    centre = complex(corners[0] + corners[2]) / 2
    return Piece(
        number,
        photo,
        first_pixel + _outer_corners(shape),
        sides,
        (False,) * 4,
        centre,
        Face(image, origin, 1 + 0j),
    )


def _outer_corners(shape: Sequence[int]) -> Points:
    height, width = shape[:2]
    return np.array([0, width, complex(width, height), complex(0, height)]) - complex(0.5, 0.5)
