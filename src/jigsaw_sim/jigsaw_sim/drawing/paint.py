"""Drawing pieces with exact, unbiased edges: photos made this way are measured to a twentieth of a pixel."""

from collections.abc import Callable

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, as_pairs
from jigsaw_core.pieces import Face, Image
from jigsaw_sim.puzzles.puzzle import Puzzle

Colour = tuple[int, int, int]
Paint = Callable[[complex, int, int], Image]  # fills a window, given its top-left pixel, width and height
Projection = Callable[[Points], Points]  # from a puzzle's frame to pixels

WHITE = (232, 235, 236)
INK = (28, 26, 26)
_SCANLINES = 4  # a pixel row


def coverage(polygons: Points, width: int, height: int) -> Floats:
    """Return the share of each pixel inside (..., m) polygons, which wind one way and do not overlap."""
    start = polygons.ravel()
    end = np.roll(polygons, -1, axis=-1).ravel()
    first, last = (
        np.ceil((y + 0.5) * _SCANLINES - 0.5).clip(0, height * _SCANLINES).astype(np.intp)
        for y in (start.imag, end.imag)
    )
    counts = np.abs(last - first)
    edge = np.repeat(np.arange(len(start)), counts)
    line = np.arange(len(edge)) + (np.minimum(first, last) - counts.cumsum() + counts)[edge]
    origin, run = start[edge], (end - start)[edge]
    x = origin.real + ((line + 0.5) / _SCANLINES - 0.5 - origin.imag) * run.real / run.imag

    # Each crossing of a scanline starts or ends a span, so a running sum along the row fills the spans.
    share, column = np.modf((x + 0.5).clip(0, width))
    cell = line // _SCANLINES * (width + 2) + column.astype(np.intp)
    sign = np.sign(run.imag) / _SCANLINES
    steps = np.bincount(
        np.append(cell, cell + 1), np.append(sign * (1 - share), sign * share), height * (width + 2)
    )
    return np.abs(steps.cumsum().reshape(height, -1)[:, :width], dtype=np.float32)


def fill(canvas: Image, polygons: Points, paint: Paint) -> None:
    """Fill polygons that are given in pixels."""
    pairs = as_pairs(polygons.ravel())
    left, top = np.floor(pairs.min(axis=0)).clip(0).astype(int)
    right, bottom = np.ceil(pairs.max(axis=0) + 1).clip(0).astype(int)
    window = canvas[top:bottom, left:right]
    height, width = window.shape[:2]
    if window.size:
        corner = complex(left, top)
        share = coverage(polygons - corner, width, height)
        window[:] = cv2.blendLinear(paint(corner, width, height), window, share, 1 - share)


def blank(width: int, height: int, colour: Colour) -> Image:
    return np.tile(np.array(colour, np.uint8), (height, width)).reshape(height, width, 3)


def solid(colour: Colour) -> Paint:
    return lambda corner, width, height: blank(width, height, colour)


def draw_face(canvas: Image, puzzle: Puzzle, piece: int, project: Projection) -> None:
    """Draw a piece's top face."""
    pixels = project(puzzle.outlines[piece])
    fill(canvas, pixels, face_paint(puzzle, piece, pixels))
    if puzzle.ink is not None:
        fill(canvas, project(puzzle.ink), solid(INK))


def face_paint(puzzle: Puzzle, piece: int, pixels: Points) -> Paint:
    return solid(WHITE) if puzzle.picture is None else printer(puzzle.picture, puzzle.outlines[piece], pixels)


def printer(picture: Face, outline: Points, pixels: Points) -> Paint:
    """Return a paint that shows the picture under `outline`, which is seen at `pixels`."""
    thirds = slice(0, len(outline) // 3 * 3, len(outline) // 3)
    source = as_pairs(picture.to_pixels(outline[thirds]))

    def paint(corner: complex, width: int, height: int) -> Image:
        matrix = np.linalg.solve(np.c_[as_pairs(pixels[thirds] - corner), np.ones(3)], source).T
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture.image, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)

    return paint
