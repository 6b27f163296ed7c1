"""Solutions taken from a cut puzzle's truth, for tests of the page that need no solver."""

from dataclasses import replace

from jigsaw_core.geometry import fit_pose
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.solution import Assembly, Join, Loose, Placement, Solution
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_sim.puzzles.findings import simulate_findings


def true_solution(grid, style="curved", loose=(), photos=1, printed=True):
    """Assemble all but the cells in `loose`, whose joins are doubtful. The pieces' photos do not exist."""
    puzzle = puzzle_for(MockSettings(grid=grid, style=style, printed=printed))
    findings, truth = simulate_findings(puzzle)
    pieces = [replace(each, photo=f"absent/{each.id % photos}.jpg") for each in findings.pieces]
    cells = list(map(tuple, puzzle.cells.tolist()))
    found = {
        cells.index(tuple(cell)): piece for cell, piece in zip(truth.cells.tolist(), pieces, strict=True)
    }
    placements, joins, doubtful = [], [], []
    for index, piece in found.items():
        top = int(truth.top_sides[piece.id])
        pose = fit_pose(
            piece.sides[[(top + side) % 4 for side in range(4)]].ravel(), puzzle.sides[index].ravel()
        )
        if cells[index] not in loose:
            placements.append(
                Placement(piece, *((*cells[index], top) if puzzle.has_grid else (0, 0, 0)), pose)
            )
        for side, other in enumerate(puzzle.neighbours[index]):
            if other > index:
                sides = (top + side) % 4, (int(truth.top_sides[found[other].id]) + side + 2) % 4
                sure = not {cells[index], cells[other]} & set(loose)
                (joins if sure else doubtful).append(
                    Join((piece.id, found[other].id), sides, 1.0 if sure else 0.4)
                )
    assembly = Assembly(*(grid if puzzle.has_grid else (0, 0)), tuple(placements), tuple(joins))
    left = tuple(Loose(found[cells.index(cell)], "no join is sure") for cell in loose)
    return Solution(
        replace(findings, pieces=tuple(pieces)), (assembly,), left, tuple(doubtful), 0.2, not loose
    )
