"""From the pieces that were found to a solved puzzle."""

import math
from collections.abc import Callable, Sequence

from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Solution, SolveOptions

Method = Callable[[Findings, SolveOptions, Progress], Solution]

DEFAULT_OPTIONS = SolveOptions()
MAX_DECOY_CELLS = 64  # in a larger puzzle, loops tell strays from pieces better than a beam search does


def solve(
    findings: Findings, options: SolveOptions = DEFAULT_OPTIONS, progress: Progress = no_progress
) -> Solution:
    """Assemble as many puzzles as the pieces make up. Pieces with no sure place stay loose."""
    if not findings.pieces:
        return Solution(findings, ())
    return _choose_method(findings.pieces, options)(findings, options, progress)


def _choose_method(pieces: Sequence[Piece], options: SolveOptions) -> Method:
    """Import only the method that is needed, to start quickly."""
    if pieces[0].is_tile:
        from jigsaw_solver.tiles.solve import solve_tiles

        return solve_tiles
    if options.grid and math.prod(options.grid) < min(len(pieces), MAX_DECOY_CELLS + 1):
        from jigsaw_solver.decoys.shaped import solve_shaped_decoys

        return solve_shaped_decoys
    from jigsaw_solver.shaped.solve import solve_shaped

    return solve_shaped
