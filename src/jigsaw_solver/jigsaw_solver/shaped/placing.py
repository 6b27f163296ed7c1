"""Turning groups of shaped pieces the right way up and laying them out as assemblies."""

from collections.abc import Callable, Sequence

import numpy as np

from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Assembly, SolveOptions
from jigsaw_solver.grid.assembly import build_assembly, extent, turn_group
from jigsaw_solver.grid.forest import CLOCKWISE_TURNS, Forest, Group, Seam
from jigsaw_solver.matching.curves import Curves
from jigsaw_solver.shaped.layout import lay_out, upright_spins


def place_groups(
    pieces: Sequence[Piece],
    curves: Curves,
    forest: Forest,
    groups: Sequence[Group],
    confidence: Callable[[Seam], float],
    options: SolveOptions,
) -> tuple[tuple[Assembly, ...], float]:
    """Return an assembly for each group, and the gap between outlines."""
    spins = upright_spins(curves, forest)
    for group in groups:
        turn_group(forest, group, _best_turns(group, complex(spins[list(group.values())].sum()), options))
    layout = lay_out(curves, forest, groups)
    return tuple(
        build_assembly(pieces, forest, group, layout.poses, confidence) for group in groups
    ), layout.gap


def _best_turns(group: Group, spin: complex, options: SolveOptions) -> int:
    """Return the quarter turns that turn the pieces least, of those that suit the grid or lie landscape."""
    _, rows, cols = extent(group)
    tall = options.grid is not None and options.grid[0] > options.grid[1]
    allowed = range(4) if options.upright or rows == cols else range(int((rows > cols) != tall), 4, 2)
    return max(allowed, key=lambda turns: np.real(spin * CLOCKWISE_TURNS[turns]))
