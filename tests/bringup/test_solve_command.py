import csv
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import COMMANDS, main
from jigsaw_core.batch import encode_batch
from jigsaw_core.solution_file import load_solution
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.photo_set import write_photo_set


def jigsaw(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def neighbours(folder):
    """Who joins whom, by where the pieces lie in the photo, so that runs compare whatever their numbering."""
    solution = load_solution(folder)
    centres = np.array([piece.photo_corners.mean() for piece in solution.findings.pieces])
    pairs = [centres[list(join.pieces)].sum() for each in solution.assemblies for join in each.joins]
    return np.array(pairs)


def assert_same_joins(found, expected):
    assert len(found) == len(expected) == 17
    assert np.abs(found[:, None] - expected).min(axis=0).max() < 5


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    write_photo_set(cut_puzzle(3, 4, seed=1, picture=paint_picture(600, 450, seed=1)), folder, seed=1)
    (only,) = (folder / "scan").iterdir()
    return only


@pytest.fixture(scope="module")
def clean(photo, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    assert jigsaw("solve", photo, "--out", out).exit_code == 0
    return out


def test_the_moves_take_each_piece_to_its_place(clean):
    (assembly,) = load_solution(clean).assemblies
    placements = {placed.piece.id: placed for placed in assembly.placements}
    moves = list(csv.DictReader((clean / "moves.csv").read_text().splitlines()))
    assert sorted(int(move["piece"]) for move in moves) == list(range(12))
    for move in moves:
        placed = placements[int(move["piece"])]
        pick, place = (complex(float(move[f"{at}_x"]), float(move[f"{at}_y"])) for at in ("pick", "place"))
        moved = place + (placed.piece.outline - pick) * np.exp(1j * np.radians(float(move["turn_degrees"])))
        assert moved == pytest.approx(placed.pose.apply(placed.piece.outline), abs=0.1)


@pytest.mark.parametrize("name", ["a.PNG", "a b.tiff", "пазл é.webp", "deep.png", "palette.png"])
def test_ordinary_files_solve_alike(photo, clean, tmp_path, name):
    folder = tmp_path / "my photos ü"
    folder.mkdir()
    if name == "deep.png":
        cv2.imwrite(str(folder / name), cv2.imread(str(photo)).astype(np.uint16) * 257)
    else:
        image = PIL.Image.open(photo)
        (image.quantize(256) if name == "palette.png" else image).save(folder / name)
    for clutter in [".DS_Store", f"._{name}", "Thumbs.db", "notes.txt"]:
        (folder / clutter).write_bytes(b"\0\1")
    assert jigsaw("solve", folder, "--out", tmp_path / "out").exit_code == 0
    assert_same_joins(neighbours(tmp_path / "out"), neighbours(clean))


def test_a_repeated_photo_counts_once_and_a_short_one_is_named(photo, clean, tmp_path):
    for name in ["a.jpg", "a copy.jpg"]:
        shutil.copy(photo, tmp_path / name)
    (tmp_path / "short.jpg").write_bytes(photo.read_bytes()[:5000])
    result = jigsaw("solve", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 0
    assert "short.jpg is damaged or cut short" in result.output
    assert_same_joins(neighbours(tmp_path / "out"), neighbours(clean))


def test_a_photo_absent_from_a_scan_is_named(photo, clean, tmp_path):
    shutil.copy(photo, tmp_path / "a.jpg")
    (tmp_path / "batch.json").write_bytes(encode_batch({"a.jpg": 0j, "gone.jpg": 500 + 0j}))
    result = jigsaw("solve", tmp_path, "--out", tmp_path / "out")
    assert "gone.jpg is in batch.json but absent" in result.output
    assert_same_joins(neighbours(tmp_path / "out"), neighbours(clean))


def test_a_missing_piece_is_a_partial_result(photo, clean, tmp_path):
    (assembly,) = load_solution(clean).assemblies
    inner = next(placed.piece for placed in assembly.placements if (placed.row, placed.col) == (1, 1))
    image = cv2.imread(str(photo))
    centre = inner.photo_corners.mean()
    cv2.circle(image, (round(centre.real), round(centre.imag)), round(inner.size), image[3, 3].tolist(), -1)
    cv2.imwrite(str(tmp_path / "a.png"), image)
    assert jigsaw("solve", tmp_path, "--out", tmp_path / "out").exit_code == 3
    assert json.loads((tmp_path / "out/solution.json").read_text())["assemblies"][0]["holes"]


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({}, [], "holds no"),
        ({"a.jpg": b"text"}, [], "a.jpg is not a readable"),
        ({"a.jpg": b"text", "batch.json": b"{"}, [], "not valid JSON"),
        ({"a.jpg": b"text"}, ["--grid", "5by4"], "not a size"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, files, options, cause):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    result = jigsaw("solve", tmp_path, "--out", tmp_path / "out", *options)
    assert result.exit_code == 2
    (line,) = result.output.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("spread", [1, 200])
def test_a_blank_or_noisy_photo_gets_advice(tmp_path, spread):
    cv2.imwrite(
        str(tmp_path / "a.png"), np.random.default_rng(0).integers(0, spread, (600, 800, 3), np.uint8)
    )
    assert jigsaw("solve", tmp_path / "a.png", "--out", tmp_path / "out").exit_code == 2
    assert "plain, matt backdrop" in (tmp_path / "out/report.html").read_text()


def test_an_earlier_run_is_kept(photo, clean):
    before = {path: path.read_bytes() for path in clean.iterdir()}
    assert jigsaw("solve", photo, "--out", clean).exit_code == 2
    assert before == {path: path.read_bytes() for path in clean.iterdir()}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_listed_command_exists(command):
    assert jigsaw(command, "--help").exit_code == 0


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "jigsaw_bringup", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "numpy" not in imports
