"""From the pieces that were found to a solved puzzle."""

import math

from threadpoolctl import threadpool_limits

from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Solution, SolveOptions
from jigsaw_solver.shaped.solve import solve_shaped

DEFAULT_OPTIONS = SolveOptions()
MAX_DECOY_CELLS = 64  # in a larger puzzle, loops tell strays from pieces better than a beam search does


def solve(
    findings: Findings, options: SolveOptions = DEFAULT_OPTIONS, progress: Progress = no_progress
) -> Solution:
    """Assemble as many puzzles as the pieces make up. Pieces with no sure place stay loose."""
    pieces = findings.pieces
    if not pieces:
        return Solution(findings, ())
    if pieces[0].sides.shape[1] == 2:
        from jigsaw_solver.tiles.solve import solve_tiles

        return solve_tiles(findings, options, progress)
    if options.grid and math.prod(options.grid) < min(len(pieces), MAX_DECOY_CELLS + 1):
        from jigsaw_solver.decoys.shaped import solve_shaped_decoys

        return solve_shaped_decoys(findings, options, progress)
    # The matrices are small, so extra threads would only burn processor time waiting.
    with threadpool_limits(1, "blas"):
        return solve_shaped(findings, options, progress)
