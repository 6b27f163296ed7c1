"""A seeded die that cuts puzzles in several styles."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, spread_evenly
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.mock_settings import CutStyle, MockSettings
from jigsaw_core.pieces import SIDE_POINTS, Face, Image
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.curves import chunks, inset
from jigsaw_sim.puzzles.puzzle import Puzzle

PITCH = 24.0
GAP = 0.28  # between the top faces of neighbours, as measured on a real puzzle
MAX_PIECES = 100_000
_PIXELS_A_CELL = 110
_PICTURE_PIXELS = 4e6  # at most, in a generated picture
_FINEST_PRINT = 0.125  # mm a pixel; finer detail would alias in photos
_LONGEST_PRINT = 30_000  # pixels; OpenCV warps no larger image
_SMOOTHINGS = 3
_EDGE_POINTS = 160


@dataclass(frozen=True)
class Die:
    """A style of cut, in units of the pitch. Each variation is the half-width of a uniform spread."""

    tab: tuple[complex, ...]  # its left half, about the middle of the edge
    rounded: bool
    corner_shift: float = 0.0
    tab_shift: float = 0.0
    tab_growth: float = 0.0
    tab_lean: float = 0.0
    wobble: float = 0.0  # of each point of the tab
    bow: float = 0.0  # of the shoulders
    reversed_tabs: float = 0.0  # the share that break the usual in-out-in-out pattern


_KNOB = (-0.075 - 0.035j, -0.055 + 0.06j, -0.15 + 0.15j, -0.085 + 0.26j)
_PEG = (-0.08 + 0j, -0.125 + 0.2j)
DIES: dict[CutStyle, Die] = {
    "curved": Die(_KNOB, True, 0.09, 0.07, 0.14, 0.2, 0.016, 0.055, 0.2),
    "ribbon": Die(_KNOB, True, 0.002, 0.003, 0.01, 0.01, 0.001, 0.002),
    "straight": Die(_PEG, False, 0.07, 0.08, 0.18, 0.2, 0.014, 0.0, 0.2),
    "square": Die((-0.1 + 0j,), False),
}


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
    _check_size(rows, cols)
    die, rng = style if isinstance(style, Die) else DIES[style], np.random.default_rng(seed)
    corners = _corners(rows, cols, die, rng)
    across = _cut_lines(corners, die, rng)
    down = _cut_lines(corners.T, die, rng, parity=1)
    cells = np.indices((rows, cols)).reshape(2, -1).T
    sides = np.empty((len(cells), 4, SIDE_POINTS), complex)
    for chunk in chunks(len(cells)):
        row, col = cells[chunk].T
        edges = across[row, col], down[col + 1, row], across[row + 1, col, ::-1], down[col, row, ::-1]
        controls = np.stack(edges, axis=1) * complex(pitch)
        curves = _round_off(controls) if die.rounded else spread_evenly(controls, _EDGE_POINTS)
        sides[chunk] = inset(curves, gap / 2, SIDE_POINTS)
    return Puzzle(
        cells, sides, None if picture is None else print_to_cover(picture, cols * pitch, rows * pitch)
    )


def puzzle_for(mock: MockSettings, gap: float = GAP) -> Puzzle:
    """Cut the puzzle that a machine file's `mock` section describes."""
    rows, cols = mock.grid
    _check_size(rows, cols)
    picture = None
    if mock.picture is not None:
        picture = as_bgr(read_image(mock.picture))
    elif mock.printed:
        cell = min(
            _PIXELS_A_CELL, math.sqrt(_PICTURE_PIXELS / (rows * cols)), _LONGEST_PRINT / max(rows, cols)
        )
        picture = paint_picture(round(cols * cell), round(rows * cell), mock.seed)
    return cut_puzzle(rows, cols, mock.seed, mock.style, picture, gap=gap)


def _check_size(rows: int, cols: int) -> None:
    if rows * cols > MAX_PIECES:
        raise InputError(f"{rows}×{cols} pieces are more than the cutter's limit of {MAX_PIECES}")


def _corners(rows: int, cols: int, die: Die, rng: np.random.Generator) -> Points:
    right, up = rng.uniform(-die.corner_shift, die.corner_shift, (2, rows + 1, cols + 1))
    right[:, [0, -1]] = up[[0, -1]] = 0
    row, col = np.indices(right.shape)
    return col + right + 1j * (up - row)


def _cut_lines(corners: Points, die: Die, rng: np.random.Generator, parity: int = 0) -> Points:
    """Return control points for the edges along each row of corners; the outermost rows are straight."""
    start, chord = corners[:, :-1, None], np.diff(corners)[..., None]
    length = np.abs(chord)

    def vary(spread: float, count: int = 1) -> np.ndarray:
        return rng.uniform(-spread, spread, (*chord.shape[:2], count))

    half = np.array(die.tab)
    tab = np.append(half, -half[::-1].conj())
    tab = tab + vary(die.wobble, len(tab)) + 1j * vary(die.wobble, len(tab))
    width, height = tab.real * (1 + vary(die.tab_growth)), tab.imag * (1 + vary(die.tab_growth))
    middle = length * (0.5 + vary(die.tab_shift))
    tab = middle + width + height * (vary(die.tab_lean) + 1j)
    left = tab[..., :1] / 2 + 1j * vary(die.bow)
    right = (tab[..., -1:] + length) / 2 + 1j * vary(die.bow)
    edges = np.concatenate([0 * length, left, tab, right, length], axis=-1)

    alternate = (np.indices(chord.shape).sum(axis=0) + parity) % 2 == 0
    edges = np.where(alternate ^ (rng.random(chord.shape) < die.reversed_tabs), edges, edges.conj())
    edges[[0, -1]] = length[[0, -1]] * np.linspace(0, 1, edges.shape[-1])
    return start + edges * chord / length


def _round_off(controls: Points) -> Points:
    """Subdivide control polygons towards their cubic B-splines, keeping the ends."""
    weights = np.eye(controls.shape[-1])
    for _ in range(_SMOOTHINGS):
        finer = np.repeat(weights, 2, axis=0)[:-1]
        finer[1::2] = (weights[:-1] + weights[1:]) / 2
        finer[2:-1:2] = (weights[:-2] + 6 * weights[1:-1] + weights[2:]) / 8
        weights = finer
    return controls @ weights.T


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
