"""An arrangement that is cheap to copy and change, for the searches that fill a whole grid."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jigsaw_core.geometry import Indices, Points
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.forest import CLOCKWISE_TURNS, DIRECTIONS, Forest, Group
from jigsaw_solver.grid.indices import side_after

Mosaic = dict[complex, int]  # the side that faces up in each cell, numbered as in the forest


def neighbours(cell: complex) -> list[complex]:
    return [cell + step for step in DIRECTIONS]


def sides_around(mosaic: Mosaic, cell: complex) -> Iterator[tuple[int, int]]:
    """Yield the direction of each neighbour of a cell, and the side that it turns to the cell."""
    for direction, step in enumerate(DIRECTIONS):
        if cell + step in mosaic:
            yield direction, side_after(mosaic[cell + step], direction + 2)


def mosaic_seams(mosaic: Mosaic) -> tuple[Points, Indices]:
    """Return the (n, 2) neighbouring cells, and the (n, 2) sides that meet between them."""
    cells, sides = [], []
    for direction in (1, 2):
        for cell, top in mosaic.items():
            if (beyond := cell + DIRECTIONS[direction]) in mosaic:
                cells.append((cell, beyond))
                sides.append((side_after(top, direction), side_after(mosaic[beyond], direction + 2)))
    return np.array(cells, complex).reshape(-1, 2), np.array(sides, np.intp).reshape(-1, 2)


def lines_across(cells: Points, axis: complex) -> list[tuple[float, Indices]]:
    """Return where along an axis each line of seams lies, and which pairs of cells it parts."""
    middles = (cells.mean(axis=1) / axis).real
    return [(line, np.flatnonzero(middles == line)) for line in np.unique(middles[middles % 1 != 0]).tolist()]


def spare_tiles(mosaic: Mosaic, count: int) -> set[int]:
    return set(range(count)) - {top >> 2 for top in mosaic.values()}


def moved(mosaic: Mosaic, turns: int, shift: complex = 0j) -> Mosaic:
    """Turn a mosaic clockwise by quarter turns, then shift it."""
    return {cell * CLOCKWISE_TURNS[turns] + shift: side_after(top, -turns) for cell, top in mosaic.items()}


def cells_of(grid: Grid, origin: complex = 0j) -> list[complex]:
    return [origin + complex(col, -row) for row in range(grid[0]) for col in range(grid[1])]


def connected_parts(
    cells: Iterable[complex], linked: Callable[[complex], Iterable[complex]]
) -> list[list[complex]]:
    """Split cells into the parts that `linked` holds together, largest first."""
    unseen, parts = set(cells), []
    while unseen:
        part = [unseen.pop()]
        for cell in part:
            reached = unseen.intersection(linked(cell))
            unseen -= reached
            part.extend(reached)
        parts.append(part)
    return sorted(parts, key=len, reverse=True)


def mosaic_of(forest: Forest, group: Group) -> Mosaic:
    return {cell: forest.side_facing(piece, 0) for cell, piece in group.items()}


def plant(forest: Forest, mosaic: Mosaic) -> Group:
    """Make a mosaic one group of the forest."""
    group: Group = {}
    for cell, top in mosaic.items():
        forest.place(top >> 2, group, cell, top & 3)
    return group
