"""The files beside this one were written by released versions. Never rewrite them."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_core.batch import read_batch
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.contacts import find_contacts
from jigsaw_core.findings_file import decode_findings
from jigsaw_core.geometry import signed_area
from jigsaw_core.machine import load_machine
from jigsaw_core.solution import Spot
from jigsaw_core.solution_file import load_solution
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.events import PieceState
from jigsaw_job.journal import Journal
from jigsaw_web.notes import Notes, load_notes


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    """A finished mock job of 2×3 pieces, 24 mm across, with its faces shrunk."""
    return shutil.copytree(request.param, tmp_path / "job")


def test_a_solution_opens(stored):
    (assembly,) = load_solution(stored).assemblies
    assert (assembly.rows, assembly.cols, len(assembly.joins)) == (2, 3, 7)
    sides = {(placed.row, placed.col): placed.layout_sides for placed in assembly.placements}
    assert abs(sides[0, 0][1, 0] - sides[0, 1][0, 0]) < 1
    assert all(placed.piece.face.image.any() for placed in assembly.placements)


def test_pieces_of_format_2_keep_their_section_marks_and_corner_candidates():
    findings = decode_findings((Path(__file__).parent / "pieces-2" / "pieces.npz").read_bytes())
    assert [piece.face_down for piece in findings.pieces] == [False, True, False, False]
    assert [piece.four_sided for piece in findings.pieces] == [True, True, False, True]
    for piece in findings.pieces:
        assert np.abs(piece.corner_candidates[:, None] - piece.corners).min(axis=0).max() < 3
    (section,) = findings.sections
    assert abs(signed_area(section.outline)) == pytest.approx(4 * 60**2, rel=0.1)
    assert section.face.image.std() > 20


def test_a_journal_replays(stored):
    ledger = Ledger(load_solution(stored).findings.pieces, Journal(stored, resume=True), lambda event: None)
    assert ledger.having(PieceState.SEATED) == list(range(6))


def test_a_scan_and_its_calibration_still_place_the_pieces(stored):
    calibration = load_calibration(
        replace(load_machine(MOCK_MACHINE), calibration=stored / "calibration.yaml")
    )
    positions = read_batch(stored / "batch.json")
    for piece in load_solution(stored).findings.pieces:
        corners = calibration.to_table(piece.photo_corners, positions[Path(piece.photo).name])
        assert np.abs(corners - piece.corners).max() < 0.1


@pytest.mark.parametrize("name", ["scanning", "holding"])
def test_a_job_that_was_killed_resumes(name, tmp_path):
    """A white 2×3 mock job, killed in its scan, or holding its third piece."""
    shutil.unpack_archive(Path(__file__).parent / "format-1" / f"killed-{name}.tar.xz", tmp_path)
    result = CliRunner().invoke(main, ["demo", "--resume", "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    verdict = json.loads((tmp_path / "mock.json").read_text())
    assert (verdict["seated"], verdict["lifted_again"], verdict["drags"]) == (6, 0, 0)


def test_a_job_that_was_killed_in_its_last_batch_resumes(tmp_path):
    """A white 3×4 mock job on a small table, killed as it picked its tenth piece."""
    shutil.unpack_archive(Path(__file__).parent / "journal-2" / "killed-in-batches.tar.xz", tmp_path)
    result = CliRunner().invoke(main, ["demo", "--resume", "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    verdict = json.loads((tmp_path / "mock.json").read_text())
    assert (verdict["seated"], verdict["drags"]) == (12, 0)


def test_a_free_form_solution_opens_with_its_notes_places_and_box():
    solution = load_solution(Path(__file__).parent / "free-form")
    (assembly,) = solution.assemblies
    assert (assembly.has_grid, len(assembly.placements), solution.notes) == (False, 6, ("a note",))
    assert all(find_contacts([placed.layout_outline for placed in assembly.placements]).neighbours)
    corners = (10 + 20j, 30 + 20j, 30 + 40j, 10 + 40j)
    assert solution.goes_at == {2: Spot(solution.findings.pieces[0].photo, 20 + 30j, corners)}
    assert solution.box.image.shape == (48, 64, 3) and tuple(solution.box.corners[1]) == corners


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("machines-*/*")), ids=lambda path: path.stem
)
def test_a_machine_file_opens(path):
    machine, written = load_machine(path), yaml.safe_load(path.read_text())
    assert machine.controller.driver == written["controller"]["driver"] and not machine.shares_table
    assert asdict(machine.heights) == written["heights"]
    assert list(machine.assembly.x) == written["assembly"]["x"]


def test_notes_open():
    expected = Notes((17,), ((4, 17),), ((2, 3),), {"Group A": 2}, (25, 40), False, ("a.jpg",), True)
    assert load_notes(Path(__file__).parent / "notes-1") == expected
