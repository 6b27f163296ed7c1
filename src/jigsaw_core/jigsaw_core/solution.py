"""What the solver hands to the robot and the report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Points, Pose
from jigsaw_core.pieces import Findings, Image, Piece

Grid = tuple[int, int]  # rows, cols
Cell = tuple[int, int]  # row, col
# A function of a piece and its side, and another and its; or a table by 4 × id + side.
SeamCost = Callable[[Piece, int, Piece, int], float] | Floats

# The (row, col) step across a placed piece's top, right, bottom and left side.
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))


@dataclass(frozen=True)
class Placement:
    """A piece in its assembly, whose frame has columns along +x and rows along -y.

    In an assembly with no grid, `row`, `col` and `top_side` are 0, and the sides are parts of the outline.
    """

    piece: Piece
    row: int
    col: int
    top_side: int  # which of the piece's sides faces up; corner `top_side` is then top-left
    pose: Pose  # from where the piece lies to its place in the assembly

    @property
    def layout_outline(self) -> Points:
        return self.pose.apply(self.piece.outline)

    @property
    def layout_sides(self) -> Points:
        """The top, right, bottom and left side as assembled."""
        return self.pose.apply(self.lying_sides)

    @property
    def lying_sides(self) -> Points:
        """The same sides where the piece lies."""
        return np.roll(self.piece.sides, -self.top_side, axis=0)

    @property
    def straight(self) -> Flags:
        """Which of them belong to the border."""
        return np.roll(self.piece.straight, -self.top_side)


@dataclass(frozen=True)
class Join:
    """Side `sides[0]` of piece `pieces[0]` against side `sides[1]` of piece `pieces[1]`."""

    pieces: tuple[int, int]
    sides: tuple[int, int]
    confidence: float  # 0 to 1


@dataclass(frozen=True)
class Assembly:
    """A group of pieces joined with confidence. With no grid, as in a free-form cut, it has 0 rows."""

    rows: int
    cols: int
    placements: tuple[Placement, ...]
    joins: tuple[Join, ...] = ()

    @property
    def has_grid(self) -> bool:
        return self.rows > 0

    @property
    def by_cell(self) -> dict[Cell, Placement]:
        return {(placed.row, placed.col): placed for placed in self.placements if self.has_grid}

    @property
    def holes(self) -> list[Cell]:
        filled = self.by_cell
        return [cell for cell in np.ndindex(self.rows, self.cols) if cell not in filled]


@dataclass(frozen=True)
class Loose:
    piece: Piece
    reason: str


@dataclass(frozen=True)
class Spot:
    photo: str
    centre: complex  # in its upright pixels
    corners: tuple[complex, ...] = ()  # the piece's, likewise, which tell how it is turned


@dataclass(frozen=True, eq=False)
class Box:
    """A BGR picture or photo of the box, and the corners in its pixels of each piece whose place is sure."""

    image: Image
    corners: Mapping[int, Points]  # by id; none if the picture is another puzzle's


@dataclass(frozen=True)
class Solution:
    findings: Findings
    assemblies: tuple[Assembly, ...]  # largest first
    loose: tuple[Loose, ...] = ()
    doubtful: tuple[Join, ...] = ()  # likely joins that were left unmade
    gap: float = 0.0  # between the outlines of neighbours
    complete: bool = False  # every assembly is a whole puzzle, and no piece that belongs is left over
    notes: tuple[str, ...] = ()  # why it is not complete, where the pieces do not show that
    goes_at: Mapping[int, Spot] = field(default_factory=dict)  # by id, for pieces that join a built section
    box: Box | None = None


@dataclass(frozen=True)
class SolveOptions:
    grid: Grid | None = None
    upright: bool = False  # no piece is turned
    baseline: bool = False  # solve square tiles by the published spanning-tree method
    seam_cost: SeamCost | None = None  # in place of the built-in comparison of two sides


def neighbours(row: int, col: int) -> list[Cell]:
    """Return the cells across the top, right, bottom and left side."""
    return [(row + down, col + across) for down, across in STEPS]
