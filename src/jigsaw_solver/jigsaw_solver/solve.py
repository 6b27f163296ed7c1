"""From the pieces that were found to a solved puzzle."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Join, Loose, Solution, SolveOptions

Method = Callable[[Findings, SolveOptions, Progress], Solution]

DEFAULT_OPTIONS = SolveOptions()
FACE_DOWN = "it lies face down; turn it over"
NO_SIDES = "it has no four corners, and only pieces that are cut to a grid are matched"
MAX_DECOY_CELLS = 64  # in a larger puzzle, loops tell strays from pieces better than a beam search does


def solve(
    findings: Findings, options: SolveOptions = DEFAULT_OPTIONS, progress: Progress = no_progress
) -> Solution:
    """Assemble as many puzzles as the pieces make up. Pieces with no sure place stay loose."""
    usable = [piece for piece in findings.pieces if piece.four_sided and not piece.face_down]
    solution = Solution(findings, ())
    if usable:
        numbered = tuple(
            piece if piece.id == at else replace(piece, id=at) for at, piece in enumerate(usable)
        )
        solution = _choose_method(usable, options)(replace(findings, pieces=numbered), options, progress)
    return _with_all_pieces(solution, findings, usable)


def _with_all_pieces(solution: Solution, findings: Findings, usable: Sequence[Piece]) -> Solution:
    """Give the solved pieces their own ids back, and list the others as loose."""
    if len(usable) == len(findings.pieces):
        return replace(solution, findings=findings)

    def renumbered(joins: Sequence[Join]) -> tuple[Join, ...]:
        return tuple(
            replace(each, pieces=(usable[each.pieces[0]].id, usable[each.pieces[1]].id)) for each in joins
        )

    assemblies = tuple(
        replace(
            assembly,
            placements=tuple(replace(each, piece=usable[each.piece.id]) for each in assembly.placements),
            joins=renumbered(assembly.joins),
        )
        for assembly in solution.assemblies
    )
    loose = [replace(each, piece=usable[each.piece.id]) for each in solution.loose]
    loose += [
        Loose(piece, FACE_DOWN if piece.face_down else NO_SIDES)
        for piece in findings.pieces
        if piece.face_down or not piece.four_sided
    ]
    return Solution(
        findings, assemblies, tuple(loose), renumbered(solution.doubtful), solution.gap, solution.complete
    )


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
