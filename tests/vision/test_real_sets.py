import json

import pytest

from jigsaw_core.errors import NoPiecesFound
from jigsaw_solver.solve import solve
from jigsaw_vision.finder import find_pieces
from jigsaw_vision.inputs import read_inputs


@pytest.mark.parametrize(
    "name",
    [
        "blue-card-54",
        "paper-49",
        "green-16",
        "tray-24",
        "flatbed-48",
        "backs-77",
        "fronts-208",
    ],
)
def test_a_real_set_gives_every_piece_and_every_border_side(real_data, name):
    truth = json.loads((real_data / name / "truth.json").read_text())
    pieces = read_inputs([real_data / name / "scan"]).pieces
    assert len(pieces) == truth["rows"] * truth["cols"]
    assert sum(sum(piece.straight) for piece in pieces) == 2 * (truth["rows"] + truth["cols"])


@pytest.mark.parametrize(
    ("name", "pieces", "sections"),
    [("carpet-12", 12, 0), ("lone-4", 4, 0), ("round-15", 15, 0), ("baffler-69", 69, 0), ("wood-part", 7, 1)],
)
def test_a_hard_set_gives_each_loose_piece_once(real_data, name, pieces, sections):
    findings = read_inputs([real_data / name / "scan"])
    assert (len(findings.pieces), len(findings.sections)) == (pieces, sections)


@pytest.mark.parametrize(
    ("name", "pieces", "face_down", "overlapping"),
    [
        ("face-down", 49, 1, 0),
        ("again", 49, 0, 0),
        ("twice", 49, 0, 0),
        ("shadow", 54, 0, 0),
        ("overlap", 50, 0, 2),
    ],
)
def test_an_awkward_case_is_seen_for_what_it_is(real_data, name, pieces, face_down, overlapping):
    findings = read_inputs([real_data.parent / "cases" / name])
    assert len(findings.pieces) == pieces
    assert sum(piece.face_down for piece in findings.pieces) == face_down
    assert sum(reject.kind == "overlapping" for reject in findings.rejects) == overlapping


def test_a_smear_on_the_scanner_is_not_part_of_a_piece(real_data):
    solution = solve(read_inputs([real_data / "backs-208/scan"]))
    assert solution.complete


def test_dark_print_is_told_from_a_dark_carpet_by_its_grain(real_data):
    corner = 368 + 232j  # model-labelled; by colour alone it is found 11 px away
    pieces = read_inputs([real_data / "carpet-12/scan"]).pieces
    assert min(abs(piece.photo_corners - corner).min() for piece in pieces) < 4


def test_a_built_puzzle_has_no_loose_pieces(real_data):
    assert not find_pieces([real_data / "kitchen-10/box.jpg"], needs_pieces=False).pieces


def test_chessboards_are_no_pieces(real_data):
    with pytest.raises(NoPiecesFound):
        read_inputs([real_data / "chessboard"])
