import numpy as np
import pytest

from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.matching.cues import Cues
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.shaped.audit import suspect_pieces
from jigsaw_solver.shaped.draft import Draft
from jigsaw_solver.shaped.places import own_values, swap_gains

RIGHT, DOWN = 1, 2


@pytest.fixture(scope="module")
def box():
    """The evidence on upright pieces, and each true cell's piece."""
    findings, truth = simulate_findings(cut_puzzle(6, 8, 1), upright=True)
    evidence = Evidence(Cues(findings.pieces), upright=True)
    evidence.widen(np.arange(evidence.side_count), 6)
    evidence.learn_unaided(whole_box=True)
    return evidence, {tuple(cell): piece for piece, cell in enumerate(truth.cells.tolist())}


def joined(at, seams):
    forest = Forest(len(at))
    for first, side, second in seams:
        forest.join(4 * at[first] + side, 4 * at[second] + (side ^ 2))
    return forest


def test_a_piece_that_hangs_on_a_suspect_is_suspect_too(box):
    evidence, at = box
    true_block = [((1, 1), RIGHT, (1, 2)), ((1, 1), DOWN, (2, 1)), ((2, 1), RIGHT, (2, 2))]
    forest = joined(at, [*true_block, ((1, 2), RIGHT, (4, 5)), ((4, 5), RIGHT, (4, 6))])
    suspects = suspect_pieces(Draft(forest), evidence, 0)
    assert suspects >= {at[1, 2], at[4, 5], at[4, 6]}
    assert at[2, 1] not in suspects


def test_two_neighbours_in_each_others_places_gain_by_changing_back(box):
    evidence, at = box
    row = [(2, 1), (2, 3), (2, 2), (2, 4)]
    partner = Board(joined(at, zip(row, [RIGHT] * 3, row[1:], strict=False))).partner
    support = own_values(partner, evidence).sum(axis=1)
    (gain,) = swap_gains(np.array([[at[2, 3], 4 * at[2, 2]]]), support, partner, evidence)
    true_seams = np.array([[4 * at[2, col] + RIGHT, 4 * at[2, col + 1] + 3] for col in (1, 2, 3)])
    assert gain > evidence.of(true_seams).sum()
