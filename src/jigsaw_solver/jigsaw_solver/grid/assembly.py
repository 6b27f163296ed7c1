"""Turning a group of the forest into an Assembly."""

from collections.abc import Callable, Mapping, Sequence

from jigsaw_core.geometry import Pose
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Assembly, Join, Placement
from jigsaw_solver.grid.forest import CLOCKWISE_TURNS, Forest, Group, Seam


def extent(group: Group) -> tuple[complex, int, int]:
    """Return the top-left cell, the rows and the columns of a group's bounding box."""
    xs, ys = [cell.real for cell in group], [cell.imag for cell in group]
    return complex(min(xs), max(ys)), int(max(ys) - min(ys)) + 1, int(max(xs) - min(xs)) + 1


def turn_group(forest: Forest, group: Group, turns: int = 0) -> None:
    """Turn a group clockwise by quarter turns, and move its top-left cell to 0."""
    turned = {cell * CLOCKWISE_TURNS[turns & 3]: piece for cell, piece in group.items()}
    origin, _, _ = extent(turned)
    group.clear()
    for cell, piece in turned.items():
        group[cell - origin] = piece
        forest.cell[piece] = cell - origin
        forest.top_side[piece] = (forest.top_side[piece] - turns) & 3


def as_join(seam: Seam, confidence: float) -> Join:
    return Join((seam[0] >> 2, seam[1] >> 2), (seam[0] & 3, seam[1] & 3), confidence)


def build_assembly(
    pieces: Sequence[Piece],
    forest: Forest,
    group: Group,
    poses: Mapping[int, Pose],
    confidence: Callable[[Seam], float],
) -> Assembly:
    """Describe a group as it is turned now, with its pieces in reading order."""
    origin, rows, cols = extent(group)
    spots = sorted(
        (int((origin - cell).imag), int((cell - origin).real), piece) for cell, piece in group.items()
    )
    placements = tuple(
        Placement(pieces[piece], row, col, forest.top_side[piece], poses[piece]) for row, col, piece in spots
    )
    joins = tuple(as_join(seam, confidence(seam)) for seam in forest.seams(group))
    return Assembly(rows, cols, placements, joins)
