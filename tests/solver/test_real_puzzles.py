import json

import pytest

from jigsaw_core.solution import SolveOptions
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import read_truth
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs


@pytest.mark.parametrize(
    "name", ["blue-card-54", "green-16", "paper-49", "tray-24", "cartoon-100", "fronts-208"]
)
def test_every_piece_of_a_real_box_is_in_its_true_cell(real_data, name):
    solution = solve(read_inputs([real_data / name / "scan"]))
    scores = compare(solution, read_truth(real_data / name / "truth.json", solution.findings))
    assert scores.perfect
    assert solution.complete


@pytest.mark.parametrize("name", ["carpet-12", "hero-48", "pale-20", "wood-20"])
def test_a_real_box_fills_its_grid(real_data, name):
    truth = json.loads((real_data / name / "truth.json").read_text())
    solution = solve(read_inputs([real_data / name / "scan"]))
    (assembly,) = solution.assemblies
    assert sorted((assembly.rows, assembly.cols)) == sorted((truth["rows"], truth["cols"]))
    assert solution.complete


@pytest.mark.parametrize(("name", "count"), [("baffler-69", 69), ("round-15", 15)])
def test_a_real_cut_with_no_grid_is_one_assembly(real_data, name, count):
    (assembly,) = solve(read_inputs([real_data / name / "scan"])).assemblies
    assert len(assembly.placements) == count


def test_a_part_of_a_box_with_look_alikes_has_no_wrong_join(real_data):
    solution = solve(read_inputs([real_data.parent / "cases" / "subset"]))
    scores = compare(solution, read_truth(real_data / "fronts-208" / "truth.json", solution.findings))
    assert scores.right_joins >= 23
    assert scores.wrong_joins == 0


def test_the_clear_pieces_round_two_overlapping_pairs_are_all_placed(real_data):
    solution = solve(read_inputs([real_data.parent / "cases" / "overlap"]))
    scores = compare(solution, read_truth(real_data / "blue-card-54" / "truth.json", solution.findings))
    assert [len(each.placements) for each in solution.assemblies] == [50]
    assert scores.wrong_joins == 0


def test_a_mistaken_grid_is_said_to_be_wrong(real_data):
    solution = solve(read_inputs([real_data / "green-16" / "scan"]), SolveOptions((3, 4)))
    assert solution.notes == ("the grid 3×4 is wrong: the pieces make 4×4",)
    assert not solution.complete


def test_a_scrambled_picture_needs_no_tile_size(real_data):
    solution = solve(read_inputs([real_data.parent / "cases" / "scrambled.jpg"]))
    scores = compare(solution, read_truth(real_data / "mit-432" / "7.png", solution.findings))
    assert scores.neighbour > 0.9  # compression leaves some tiles of its clear sky in doubt
    assert solution.complete == scores.perfect
