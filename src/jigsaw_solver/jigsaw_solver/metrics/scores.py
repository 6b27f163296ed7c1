"""The direct and neighbour metrics, and the score of a decoy puzzle."""

from dataclasses import dataclass

from jigsaw_core.solution import Assembly, Join, Solution
from jigsaw_solver.grid.board import ACROSS, SPINS
from jigsaw_solver.metrics.truth import Truth

_SELECTION_POINTS = 40
_ARRANGEMENT_POINTS = 60
_LEAST_SELECTION = 7 / 9  # choosing fewer of the true pieces earns nothing


@dataclass(frozen=True)
class Scores:
    direct: float  # the share of pieces in their true cell and turn, with the largest assembly turned best
    neighbour: float  # the share of true joins that were made
    right_joins: int
    wrong_joins: int
    perfect: bool
    decoy_score: float | None  # 0 to 100; None unless the truth names decoys


def compare(solution: Solution, truth: Truth) -> Scores:
    joins = [_is_right(join, truth) for assembly in solution.assemblies for join in assembly.joins]
    possible = sum(cell + step in truth.cells for cell in truth.cells for step in ACROSS[:2])
    main = solution.assemblies[0] if solution.assemblies else Assembly(0, 0, ())
    direct = max(_count_direct(main, truth, turns) for turns in range(4)) / len(truth.cells)
    chosen = sum(bool(truth.places[placed.piece.id]) for placed in main.placements) / len(truth.cells)
    decoy_score = _SELECTION_POINTS * chosen * (chosen >= _LEAST_SELECTION) + _ARRANGEMENT_POINTS * direct
    return Scores(
        direct,
        min(sum(joins) / max(possible, 1), 1.0),
        sum(joins),
        len(joins) - sum(joins),
        direct == 1 and all(joins),
        decoy_score if truth.has_decoys else None,
    )


def _is_right(join: Join, truth: Truth) -> bool:
    (first, second), (first_side, second_side) = join.pieces, join.sides
    for cell, top_side in truth.places[first]:
        direction = (first_side - top_side) % 4
        if (cell + ACROSS[direction], (second_side - direction - 2) % 4) in truth.places[second]:
            return True
    return False


def _count_direct(assembly: Assembly, truth: Truth, turns: int) -> int:
    spin = SPINS[turns]
    far = complex(assembly.cols - 1, 1 - assembly.rows) * spin
    origin = complex(min(far.real, 0), max(far.imag, 0))
    return sum(
        (complex(placed.col, -placed.row) * spin - origin, (placed.top_side - turns) % 4)
        in truth.places[placed.piece.id]
        for placed in assembly.placements
    )
