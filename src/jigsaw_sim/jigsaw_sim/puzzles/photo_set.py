"""A cut puzzle as files: pictures in `scan/`, and beside it the `truth.json` that a scorer reads."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jigsaw_core.geometry import Points, Pose, as_pairs
from jigsaw_core.images import encode_image
from jigsaw_core.progress import Progress, no_progress
from jigsaw_sim.drawing.film import Film
from jigsaw_sim.drawing.look import BACKDROP
from jigsaw_sim.drawing.paint import blank, coverage, draw_face, face_paint
from jigsaw_sim.mock.scatter import pack, staging_side
from jigsaw_sim.puzzles.decoys import Decoy
from jigsaw_sim.puzzles.puzzle import Puzzle

FORMAT = 1
PIXELS_PER_MM = 6.0
_LARGEST_SHEET = 400 + 300j  # mm
_MOST_ON_A_SHEET = 200
_MARGIN = 6  # mm around each piece
_CUTOUT_MARGIN = 3  # pixels


@dataclass
class _View:
    """A piece as one file shows it."""

    puzzle: Puzzle
    piece: int
    decoy: bool
    angle: float = 0.0
    shift: complex = 0j  # in pixels

    def project(self, points: Points) -> Points:
        return PIXELS_PER_MM * Pose(angle=self.angle).apply(points).conjugate() + self.shift

    @property
    def outline(self) -> Points:
        return self.project(self.puzzle.outlines[self.piece])

    def truth(self, photo: str) -> dict:
        row, col = self.puzzle.cells[self.piece].tolist()
        corners = self.project(self.puzzle.sides[self.piece, :, 0])
        view = {"photo": photo, "centre": _rounded(corners.mean()), "corners": _rounded(corners)}
        return ({"decoy": True} if self.decoy else {"row": row, "col": col}) | {"views": [view]}


File = tuple[str, bytes, list[_View]]


def write_photo_set(
    puzzle: Puzzle,
    folder: Path,
    seed: int = 0,
    upright: bool = False,
    decoys: Sequence[Decoy] = (),
    progress: Progress = no_progress,
) -> None:
    """Scatter the pieces on dark sheets, and photograph each sheet once."""
    rng = np.random.default_rng([seed, 9])
    views = _shuffle(puzzle, decoys, upright, rng)
    side = staging_side(puzzle) * np.sqrt(len(views) / len(puzzle))
    sheet = _LARGEST_SHEET * min(1, side / _LARGEST_SHEET.imag)
    _write(puzzle, _photos(views, sheet, rng), len(views), folder, progress)


def write_cutouts(
    puzzle: Puzzle,
    folder: Path,
    seed: int = 0,
    upright: bool = False,
    decoys: Sequence[Decoy] = (),
    progress: Progress = no_progress,
) -> None:
    """Write each piece as a PNG with a transparent background."""
    views = _shuffle(puzzle, decoys, upright, np.random.default_rng([seed, 9]))
    files = ((f"piece-{number:05}.png", _cutout(view), [view]) for number, view in enumerate(views, 1))
    _write(puzzle, files, len(views), folder, progress)


def _shuffle(puzzle: Puzzle, decoys: Sequence[Decoy], upright: bool, rng: np.random.Generator) -> list[_View]:
    views = [_View(puzzle, piece, decoy=False) for piece in range(len(puzzle))]
    views += [_View(decoy.puzzle, decoy.piece, decoy=True) for decoy in decoys]
    if not upright:
        for view in views:
            view.angle = rng.uniform(-np.pi, np.pi)
    return [views[index] for index in rng.permutation(len(views))]


def _photos(views: list[_View], sheet: complex, rng: np.random.Generator) -> Iterator[File]:
    size = (sheet + 2 * _MARGIN * (1 + 1j)) * PIXELS_PER_MM
    width, height = int(size.real), int(size.imag)
    film, number = Film(width, height, rng), 0
    while views:
        shifts = pack([view.outline / PIXELS_PER_MM for view in views[:_MOST_ON_A_SHEET]], sheet, _MARGIN)
        shown, views, number = views[: len(shifts)], views[len(shifts) :], number + 1
        canvas = blank(width, height, BACKDROP)
        for view, shift in zip(shown, shifts, strict=True):
            view.shift = (shift + _MARGIN * (1 + 1j)) * PIXELS_PER_MM
            draw_face(canvas, view.puzzle, view.piece, view.project)
        yield f"photo-{number:04}.jpg", film.develop(canvas), shown


def _cutout(view: _View) -> bytes:
    view.shift = complex(*np.ceil(_CUTOUT_MARGIN - as_pairs(view.outline).min(axis=0)))
    outline = view.outline
    width, height = (as_pairs(outline).max(axis=0) + _CUTOUT_MARGIN + 1).astype(int)
    alpha = np.rint(255 * coverage(outline, width, height).clip(max=1)).astype(np.uint8)
    colour = face_paint(view.puzzle, view.piece, outline)(0j, width, height)
    colour[alpha == 0] = 0
    return encode_image(np.dstack([colour, alpha]), ".png")


def _write(puzzle: Puzzle, files: Iterator[File], total: int, folder: Path, progress: Progress) -> None:
    (folder / "scan").mkdir(parents=True)
    pieces: list[dict] = []
    for name, data, views in files:
        (folder / "scan" / name).write_bytes(data)
        pieces += [view.truth(name) for view in views]
        progress("drawing pieces", len(pieces), total)
    rows, cols = puzzle.grid
    truth: dict[str, object] = {"format": FORMAT, "px_per_mm": PIXELS_PER_MM}
    truth |= {"rows": rows, "cols": cols, "pieces": pieces} if puzzle.has_grid else {"count": len(puzzle)}
    (folder / "truth.json").write_text(json.dumps(truth))


def _rounded(points: Points) -> list:
    return as_pairs(points).round(2).tolist()
