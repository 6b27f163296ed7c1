from dataclasses import replace

import numpy as np
import pytest

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import resample
from jigsaw_core.pieces import Reject
from jigsaw_core.solution import neighbours
from jigsaw_motion.grips import with_firm_grips
from jigsaw_motion.plan import list_moves, plan_assembly
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.solve import solve
from support.jobs import job_machine

MACHINE = job_machine()


@pytest.fixture(scope="module")
def solution():
    findings, _ = simulate_findings(cut_puzzle(4, 6))
    there = MACHINE.staging.centre - np.mean([piece.grip for piece in findings.pieces])
    pieces = tuple(replace(p, sides=p.sides + there, grip=p.grip + there) for p in findings.pieces)
    return solve(replace(findings, pieces=pieces))


def footprint(solution, plan):
    return Area.around(
        plan.frames[0].apply(np.array([p.layout_sides for p in solution.assemblies[0].placements]))
    )


def test_each_piece_meets_one_or_two_neighbours(solution):
    cells = {placed.piece.id: (placed.row, placed.col) for placed in solution.assemblies[0].placements}
    order = [cells[piece] for piece in plan_assembly(solution, MACHINE).order]
    assert sorted(order) == sorted(cells.values())
    assert {len(set(neighbours(*cell)) & set(order[:n])) for n, cell in enumerate(order) if n} == {1, 2}


def test_the_puzzle_is_built_beside_the_pieces_but_clear_of_loose_things(solution):
    nearest = footprint(solution, plan_assembly(solution, MACHINE))
    assert MACHINE.assembly.y[1] - 10 < nearest.y[1] < MACHINE.assembly.y[1]
    in_the_way = nearest.centre + 20 * np.exp(1j * np.linspace(0, 6.28, 40))
    findings = replace(solution.findings, rejects=(Reject("a.jpg", in_the_way, in_the_way, "clutter"),))
    moved = footprint(solution, plan_assembly(replace(solution, findings=findings), MACHINE))
    assert not moved.encloses(in_the_way).any()


def test_the_puzzle_is_turned_to_fit_or_refused(solution):
    for area in (Area((5, 125), (455, 700)), Area((5, 250), (455, 575))):
        placed = footprint(solution, plan_assembly(solution, replace(MACHINE, assembly=area)))
        assert area.contains(placed.low) and area.contains(placed.high)
    with pytest.raises(InputError, match="no clear"):
        plan_assembly(solution, replace(MACHINE, assembly=Area((5, 125), (455, 575))))


def test_listed_moves_rebuild_the_layout(solution):
    placements = {placed.piece.id: placed for placed in solution.assemblies[0].placements}
    for move in list_moves(solution):
        placed = placements.pop(move.piece)
        moved = (placed.piece.sides - move.pick) * np.exp(1j * move.turn) + move.place
        assert moved == pytest.approx(placed.pose.apply(placed.piece.sides))
    assert not placements


def test_a_grip_beside_a_hidden_hole_is_moved(solution):
    assembly = solution.assemblies[0]
    number, side = next(
        (number, side)
        for number, placed in enumerate(assembly.placements)
        for side, points in enumerate(placed.piece.sides)
        if (((points - points[0]) / (points[-1] - points[0])).imag < -0.2).any()
    )
    true = assembly.placements[number].piece
    hole, sides = true.sides[side], true.sides.copy()
    sides[side] = resample(hole[[0, -1]], len(hole))
    bottom = hole[abs(hole - true.grip).argmin()]
    placements = list(assembly.placements)
    placements[number] = replace(placements[number], piece=replace(true, sides=sides, grip=bottom))
    firm = with_firm_grips(replace(assembly, placements=tuple(placements))).placements
    assert abs(true.outline - firm[number].piece.grip).min() > 4
    assert sum(before is not after for before, after in zip(placements, firm, strict=True)) == 1


def test_with_loose_pieces_all_round_the_puzzle_grows_from_its_middle(solution):
    area = Area.between(600 + 700j, 780 + 880j)
    ring = area.centre + 250 * np.exp(2j * np.pi * np.arange(24) / 24)
    lying = zip(solution.findings.pieces, ring, strict=True)
    pieces = tuple(replace(p, sides=p.sides + at - p.grip, grip=complex(at)) for p, at in lying)
    solution = solve(replace(solution.findings, pieces=pieces))
    placements = {placed.piece.id: placed for placed in solution.assemblies[0].placements}
    first, *_ = order = [
        placements[p] for p in plan_assembly(solution, replace(MACHINE, assembly=area)).order
    ]
    cells = [(placed.row, placed.col) for placed in order]
    assert not any(first.straight)
    assert {len(set(neighbours(*cell)) & set(cells[:n])) for n, cell in enumerate(cells) if n} == {1, 2}
