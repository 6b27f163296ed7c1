"""A `solution.json` with no `pieces.npz`, as any solver can write it: enough to be scored."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, Pose, signed_area
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.json_fields import file_path, points, read_json, whole_number
from jigsaw_core.pieces import Face, Findings, Image, Piece
from jigsaw_core.solution import Assembly, Cell, Join, Placement, Solution, neighbours
from jigsaw_core.solution_file import FORMAT
from jigsaw_core.storage import check_format

_RIGHT, _DOWN = 1, 2


def load_bare_solution(path: Path, tiles: Path, with_pixels: bool = False) -> Solution:
    """Read the cell and turn of each placed piece. Pieces in neighbouring cells count as joined.

    The files that it names are in `tiles`. They are opened only for a piece with no `photo_corners`, or
    `with_pixels`, which a comparison with the picture needs.
    """
    document = read_json(path)
    try:
        check_format(document.get("format", FORMAT), FORMAT, str(path))
        listed = sorted(document["assemblies"], key=lambda entry: -len(entry["pieces"]))
        reader = _PieceReader(tiles, with_pixels, [each for entry in listed for each in entry["pieces"]])
        assemblies = [_assembly(entry, list(map(reader.placement, entry["pieces"]))) for entry in listed]
    except KeyError as error:
        raise InputError(f'{path} lacks a "{error.args[0]}"') from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a valid solution: {error}") from error
    if not reader.pieces:
        raise InputError(f"{path} places no piece")
    return Solution(Findings(tuple(reader.pieces), "px"), tuple(assemblies))


class _PieceReader:
    def __init__(self, tiles: Path, with_pixels: bool, entries: list[dict[str, Any]]) -> None:
        self.pieces: list[Piece] = []
        self._image = cache(lambda photo: _read_tile(tiles / photo))
        self._with_pixels = with_pixels
        self._pieces_in = Counter(entry["photo"] for entry in entries)
        self._seen: set[tuple[str, complex]] = set()

    def placement(self, entry: dict[str, Any]) -> Placement:
        photo = str(file_path(entry, "photo"))
        corners, top_side = self._corners(photo, entry)
        if (where := (photo, complex(corners.mean().round()))) in self._seen:
            raise ValueError(f"a piece of {photo} is placed twice")
        self._seen.add(where)
        face = None
        if self._with_pixels:
            image = self._image(photo)
            face = Face(image if self._pieces_in[entry["photo"]] == 1 else _crop(image, corners), 0j, 1 + 0j)
        sides = np.column_stack([corners, np.roll(corners, -1)]).conj()
        piece = Piece(len(self.pieces), photo, corners, sides, (False,) * 4, complex(sides.mean()), face)
        self.pieces.append(piece)
        return Placement(piece, whole_number(entry, "row"), whole_number(entry, "col"), top_side, Pose())

    def _corners(self, photo: str, entry: dict[str, Any]) -> tuple[Points, int]:
        """Return the corners, clockwise from the top left of the photo, and the side that faces up."""
        if "photo_corners" not in entry:
            if (top_side := whole_number({"top_side": 0} | entry, "top_side")) > 3:
                raise ValueError(f'"top_side" is 0 to 3, not {top_side}')
            height, width = self._image(photo).shape[:2]
            return np.array([0, width, width + 1j * height, 1j * height]) - (0.5 + 0.5j), top_side
        corners = points(entry, "photo_corners", (4,))
        if signed_area(corners) <= 0:
            raise ValueError(f'the "photo_corners" in {photo} are not four points that run clockwise')
        first = int((corners.real + corners.imag).argmin())
        return np.roll(corners, -first), -first % 4


def _assembly(entry: dict[str, Any], placements: list[Placement]) -> Assembly:
    by_cell: dict[Cell, Placement] = {}
    for placed in placements:
        if by_cell.setdefault((placed.row, placed.col), placed) is not placed:
            raise ValueError(f"two pieces are in row {placed.row}, column {placed.col}")
    extent = {
        key: max((cell[axis] + 1 for cell in by_cell), default=0) for axis, key in enumerate(("rows", "cols"))
    }
    rows, cols = (whole_number(extent | entry, key) for key in extent)
    if rows < extent["rows"] or cols < extent["cols"]:
        raise ValueError(f"a piece lies outside its {rows}×{cols} cells, which count from 0")
    joins = tuple(
        Join((one.piece.id, other.piece.id), ((one.top_side + way) % 4, (other.top_side + way + 2) % 4), 1.0)
        for cell, one in by_cell.items()
        for way in (_RIGHT, _DOWN)
        if (other := by_cell.get(neighbours(*cell)[way]))
    )
    return Assembly(rows, cols, tuple(placements), joins)


def _read_tile(path: Path) -> Image:
    if not path.is_file():
        raise InputError(f"the solution names {path}, which is not there; give its folder with --tiles")
    return as_bgr(read_image(path))


def _crop(image: Image, corners: Points) -> Image:
    """Return the pixels whose centres lie within a tile's corners."""
    first, last = corners[0], corners[2]
    top, left = (max(int(np.ceil(each)), 0) for each in (first.imag, first.real))
    return image[top : int(last.imag) + 1, left : int(last.real) + 1]
