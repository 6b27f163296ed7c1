"""Photos that `jigsaw cut` does not make: the backs of pieces, and a part that is already built."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from jigsaw_core.geometry import Points, bounds
from jigsaw_sim.drawing.film import Film
from jigsaw_sim.drawing.look import BACKDROP
from jigsaw_sim.drawing.paint import blank, draw_face
from jigsaw_sim.puzzles.photo_set import PIXELS_PER_MM, write_photo_set
from jigsaw_sim.puzzles.puzzle import Puzzle

SHEET_ROWS, SHEET_COLS = 5, 8
SPACING = 52.0  # mm between the centres of loose pieces
MARGIN = 20.0  # mm round a built part


def write_fronts_and_backs(puzzle: Puzzle, folder: Path, seed: int) -> None:
    """Write sheets of pieces to `scan/`, and to `backs/` the same sheets with each piece turned over."""
    rng, blank_side = np.random.default_rng(seed), replace(puzzle, picture=None)
    size = SPACING * complex(SHEET_COLS, SHEET_ROWS)
    sheets = np.array_split(rng.permutation(len(puzzle)), -(-len(puzzle) // (SHEET_ROWS * SHEET_COLS)))
    for name, side, mirrored in (("scan", puzzle, False), ("backs", blank_side, True)):
        (folder / name).mkdir()
        for number, pieces in enumerate(sheets):
            spots = {
                piece: SPACING * complex(at % SHEET_COLS + 0.5, at // SHEET_COLS + 0.5)
                for at, piece in enumerate(pieces)
            }
            _photograph(side, spots, size, mirrored, rng, folder / name / f"{number:04}.jpg")


def write_half_built(puzzle: Puzzle, folder: Path, seed: int) -> None:
    """Write to `scan/` one photo of the upper half as built, and photos of the other pieces."""
    built = puzzle.cells[:, 0] < puzzle.grid[0] // 2
    write_photo_set(replace(puzzle, cells=puzzle.cells[~built], sides=puzzle.sides[~built]), folder, seed)
    low, high = bounds(puzzle.sides[built].conj())
    spots = {piece: puzzle.centres[piece].conj() - low + MARGIN * (1 + 1j) for piece in np.flatnonzero(built)}
    size = high - low + 2 * MARGIN * (1 + 1j)
    _photograph(puzzle, spots, size, False, np.random.default_rng(seed), folder / "scan" / "section.jpg")


def _photograph(
    puzzle: Puzzle,
    spots: dict[int, complex],
    size: complex,
    mirrored: bool,
    rng: np.random.Generator,
    path: Path,
) -> None:
    """Draw each piece with its centre at its spot. Spots and `size` are millimetres, with y down."""

    def project(piece: int, points: Points) -> Points:
        offsets = points - puzzle.centres[piece]
        return PIXELS_PER_MM * (spots[piece] + (-offsets if mirrored else offsets.conj()))

    width, height = int(size.real * PIXELS_PER_MM), int(size.imag * PIXELS_PER_MM)
    canvas = blank(width, height, BACKDROP)
    for piece in spots:
        draw_face(canvas, puzzle, piece, partial(project, piece))
    path.write_bytes(Film(width, height, rng).develop(canvas))
