from dataclasses import replace

import pytest

from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.geometry import Pose
from jigsaw_job.validation import check_findings, check_solution
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.solve import solve
from support.emulated import raises_fault
from support.jobs import job_machine


@pytest.fixture(scope="module")
def solution():
    return solve(replace(simulate_findings(cut_puzzle(3, 3))[0], on_table=True))


def test_our_own_results_pass_and_one_with_a_hole_is_not_complete(solution):
    check_findings(solution.findings, job_machine())
    check_solution(solution)
    (assembly,) = solution.assemblies
    larger = replace(assembly, rows=4)
    with pytest.raises(MachineFault, match="has holes"):
        check_solution(replace(solution, assemblies=(larger,)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda first, second: [replace(first, piece=second.piece), second], "listed . times"),
        (lambda first, second: [second], "listed 0 times"),
        (lambda first, second: [replace(first, row=second.row, col=second.col), second], "one cell"),
        (lambda first, second: [replace(first, col=3), second], "outside its 3×3"),
        (lambda first, second: [replace(first, top_side=4), second], "top_side"),
        (lambda first, second: [replace(first, pose=first.pose.then(Pose(8j + 8))), second], "mm apart"),
        (lambda first, second: [replace(first, pose=Pose(complex("nan"))), second], "not finite"),
    ],
)
def test_a_spoilt_solution_is_refused(solution, spoil, message):
    (assembly,) = solution.assemblies
    placements = (*spoil(*assembly.placements[:2]), *assembly.placements[2:])
    with raises_fault(Fault.BAD_RESULT, message):
        check_solution(replace(solution, assemblies=(replace(assembly, placements=placements),)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda piece: replace(piece, sides=piece.sides * 1000), "has sides of"),
        (lambda piece: replace(piece, sides=piece.sides[::-1, ::-1]), "clockwise"),
        (lambda piece: replace(piece, grip=piece.grip + 100), "grip"),
    ],
)
def test_spoilt_findings_are_refused(solution, spoil, message):
    first, *others = solution.findings.pieces
    with raises_fault(Fault.BAD_RESULT, message):
        check_findings(replace(solution.findings, pieces=(spoil(first), *others)), job_machine())
