"""The printed chessboard that calibrates a machine."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Points

ChessboardSize = tuple[int, int]  # inner corners along the long side and the short

# One count is odd and one even, so that a half turn changes the pattern.
BOARD: ChessboardSize = (9, 6)
# Squares across the shorter side of the camera's view: the minimum for turning the target, and the ideal.
SQUARES_TO_TURN, SQUARES_A_VIEW = 14, 20


@dataclass(frozen=True)
class Target:
    """A card with a white margin one square wide. Lengths are millimetres from a corner of the card."""

    square: float = 6.0

    @staticmethod
    def for_view(shorter_side: float) -> "Target":
        return Target(max(round(2 * shorter_side / SQUARES_A_VIEW) / 2, 1.0))

    @property
    def size(self) -> complex:
        return self.square * (complex(*BOARD) + (3 + 3j))

    @property
    def dark_squares(self) -> Points:
        """The corner of each dark square that is nearest to the origin."""
        col, row = np.indices([count + 1 for count in BOARD]).reshape(2, -1) + 1
        return self.square * (col + 1j * row)[(col + row) % 2 == 0]


def board_grid(board: ChessboardSize) -> Points:
    """Return the inner corners, row by row, in squares."""
    row, col = np.indices(board[::-1])
    return (col + 1j * row).ravel()
