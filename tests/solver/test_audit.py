import numpy as np

from jigsaw_core.solution import STEPS
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.matching.cues import Cues
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.shaped.audit import suspect_pieces
from jigsaw_solver.shaped.draft import Draft


def test_a_piece_that_hangs_on_a_suspect_is_suspect_too():
    findings, truth = simulate_findings(cut_puzzle(6, 8, 1), upright=True)
    evidence = Evidence(Cues(findings.pieces), upright=True)
    evidence.widen(np.arange(evidence.side_count), 6)
    evidence.learn_unaided(whole_box=True)
    at = {tuple(cell): piece for piece, cell in enumerate(truth.cells.tolist())}
    forest, right, down = Forest(len(at)), STEPS.index((0, 1)), STEPS.index((1, 0))
    true_block = [((1, 1), right, (1, 2)), ((1, 1), down, (2, 1)), ((2, 1), right, (2, 2))]
    for first, side, second in [*true_block, ((1, 2), right, (4, 5)), ((4, 5), right, (4, 6))]:
        forest.join(4 * at[first] + side, 4 * at[second] + (side ^ 2))
    suspects = suspect_pieces(Draft(forest), evidence, 0)
    assert suspects >= {at[1, 2], at[4, 5], at[4, 6]}
    assert at[2, 1] not in suspects
