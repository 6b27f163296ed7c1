"""The printed chessboard that calibrates a machine."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Points

Board = tuple[int, int]  # inner corners along the long side and the short

# One count is odd and one even, so that a half turn changes the pattern.
BOARD: Board = (9, 6)


@dataclass(frozen=True)
class Target:
    """A card with a white margin one square wide. Lengths are millimetres from a corner of the card."""

    square: float = 6.0

    @property
    def size(self) -> complex:
        return self.square * (complex(*BOARD) + (3 + 3j))

    @property
    def dark_squares(self) -> Points:
        """The corner of each that is nearest to 0."""
        col, row = np.indices([count + 1 for count in BOARD]).reshape(2, -1) + 1
        return self.square * (col + 1j * row)[(col + row) % 2 == 0]


def board_grid(board: Board) -> Points:
    """Return the inner corners, row by row, in squares."""
    row, col = np.indices(board[::-1])
    return (col + 1j * row).ravel()
