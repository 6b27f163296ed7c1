"""A puzzle as it truly is, which only the simulation may know."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_core.pieces import Face
from jigsaw_core.solution import STEPS

NO_PIECE = -1


@dataclass(frozen=True, eq=False)
class Puzzle:
    """Pieces as assembled, in millimetres, with columns along +x and rows along -y.

    In a cut with no grid, cells only number the pieces, and sides are arbitrary parts of their outlines.
    """

    cells: Indices  # (n, 2) row and column
    sides: Points  # (n, 4, m) top, right, bottom and left, clockwise from corner to corner
    picture: Face | None = None  # None on a white puzzle
    ink: Points | None = None  # (k, m) black polygons, drawn with exact edges
    thickness: float | None = None  # None for what the machine file says
    touching: Indices | None = None  # (n, k) each piece's neighbours, in a cut with no grid

    @property
    def has_grid(self) -> bool:
        return self.touching is None

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def grid(self) -> tuple[int, int]:
        rows, cols = self.cells.max(axis=0) + 1
        return int(rows), int(cols)

    @cached_property
    def outlines(self) -> Points:
        return self.sides[:, :, :-1].reshape(len(self), -1)

    @cached_property
    def centres(self) -> Points:
        return self.sides[:, :, 0].mean(axis=1)

    @cached_property
    def radii(self) -> Floats:
        """How far each piece reaches from its centre."""
        return np.array(
            [np.abs(sides - centre).max() for sides, centre in zip(self.sides, self.centres, strict=True)]
        )

    @cached_property
    def neighbours(self) -> Indices:
        """(n, 4): the piece across each side, or NO_PIECE. With no grid, any number in any order."""
        if self.touching is not None:
            return self.touching
        rows, cols = self.grid
        board = np.full((rows + 2, cols + 2), NO_PIECE)
        row, col = self.cells.T + 1
        board[row, col] = np.arange(len(self))
        return np.stack([board[row + down, col + right] for down, right in STEPS], axis=1)
