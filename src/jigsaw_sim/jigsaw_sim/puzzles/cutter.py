"""A seeded die that cuts puzzles in several styles."""

import math

import cv2
import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, spread_evenly
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.mock_settings import CutStyle, MockSettings
from jigsaw_core.pieces import SIDE_POINTS, Face, Image
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.curves import chunks, inset
from jigsaw_sim.puzzles.dies import DIES, Die, edge_controls, round_off
from jigsaw_sim.puzzles.free_form import cut_free_form
from jigsaw_sim.puzzles.puzzle import Puzzle

PITCH = 24.0
GAP = 0.28  # between the top faces of neighbours, as measured on a real puzzle
MAX_PIECES = 100_000
_PIXELS_A_CELL = 110
_PICTURE_PIXELS = 4e6  # at most, in a generated picture
_FINEST_PRINT = 0.125  # mm a pixel; finer detail would alias in photos
_LONGEST_PRINT = 30_000  # pixels; OpenCV warps no larger image
_EDGE_POINTS = 160


def cut_puzzle(
    rows: int,
    cols: int,
    seed: int = 0,
    style: CutStyle | Die = "curved",
    picture: Image | None = None,
    pitch: float = PITCH,
    gap: float = GAP,
) -> Puzzle:
    """Cut a puzzle whose top-left corner is at 0. A BGR picture is centred and scaled to cover it."""
    check_size(rows, cols)
    rng = np.random.default_rng(seed)
    cells = np.indices((rows, cols)).reshape(2, -1).T
    face = None if picture is None else print_to_cover(picture, cols * pitch, rows * pitch)
    if style == "free":
        sides, touching = cut_free_form(rows, cols, rng, gap / pitch)
        return Puzzle(cells, sides * pitch, face, touching=touching)
    die = style if isinstance(style, Die) else DIES[style]
    corners = _corners(rows, cols, die, rng)
    across = _cut_lines(corners, die, rng)
    down = _cut_lines(corners.T, die, rng, parity=1)
    sides = np.empty((len(cells), 4, SIDE_POINTS), complex)
    for chunk in chunks(len(cells)):
        row, col = cells[chunk].T
        edges = across[row, col], down[col + 1, row], across[row + 1, col, ::-1], down[col, row, ::-1]
        controls = np.stack(edges, axis=1) * complex(pitch)
        curves = round_off(controls) if die.rounded else spread_evenly(controls, _EDGE_POINTS)
        sides[chunk] = inset(curves, gap / 2, SIDE_POINTS)
    return Puzzle(cells, sides, face)


def puzzle_for(mock: MockSettings, gap: float = GAP) -> Puzzle:
    """Cut the puzzle that a machine file's `mock` section describes."""
    rows, cols = mock.grid
    check_size(rows, cols)
    picture = None
    if mock.picture is not None:
        picture = as_bgr(read_image(mock.picture))
    elif mock.printed:
        cell = min(
            _PIXELS_A_CELL, math.sqrt(_PICTURE_PIXELS / (rows * cols)), _LONGEST_PRINT / max(rows, cols)
        )
        picture = paint_picture(round(cols * cell), round(rows * cell), mock.seed)
    return cut_puzzle(rows, cols, mock.seed, mock.style, picture, gap=gap)


def check_size(rows: int, cols: int) -> None:
    if rows * cols > MAX_PIECES:
        raise InputError(f"{rows}×{cols} pieces are more than the cutter's limit of {MAX_PIECES}")


def _corners(rows: int, cols: int, die: Die, rng: np.random.Generator) -> Points:
    right, up = rng.uniform(-die.corner_shift, die.corner_shift, (2, rows + 1, cols + 1))
    right[:, [0, -1]] = up[[0, -1]] = 0
    row, col = np.indices(right.shape)
    return col + right + 1j * (up - row)


def _cut_lines(corners: Points, die: Die, rng: np.random.Generator, parity: int = 0) -> Points:
    """Return control points for the edges along each row of corners; the outermost rows are straight."""
    chord = np.diff(corners)[..., None]
    edges = edge_controls(np.abs(chord), die, rng)
    alternate = (np.indices(chord.shape).sum(axis=0) + parity) % 2 == 0
    edges = np.where(alternate ^ (rng.random(chord.shape) < die.reversed_tabs), edges, edges.conj())
    edges[[0, -1]] = np.abs(chord[[0, -1]]) * np.linspace(0, 1, edges.shape[-1])
    return corners[:, :-1, None] + edges * chord / np.abs(chord)


def print_to_cover(picture: Image, width: float, height: float) -> Face:
    """Centre a picture on a puzzle of this size, and scale it to leave no margin."""
    shrink = min(
        max(width / picture.shape[1], height / picture.shape[0]) / _FINEST_PRINT,
        _LONGEST_PRINT / max(picture.shape),
    )
    if shrink < 1:
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    rows, cols = picture.shape[:2]
    step = max(width / cols, height / rows)
    return Face(picture, (complex(width, -height) - step * complex(cols - 1, 1 - rows)) / 2, step)
