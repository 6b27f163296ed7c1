import base64
import json
import re
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_bringup.results import write_results
from jigsaw_core.solution import Loose, Solution
from jigsaw_web.diagnosis import diagnose, summarise
from jigsaw_web.document import describe, describe_failure
from jigsaw_web.drawing import draw_solution
from jigsaw_web.order import laying_order, touching
from support.solved import true_solution
from support.squares import COLOURS, three_of_four

GPS_TAG = 0x8825
WHOLE = true_solution((4, 5), printed=False)


def report(tmp_path, name="a.jpg"):
    exif = PIL.Image.Exif()
    exif[GPS_TAG] = {1: "N", 18: "where-i-live"}
    PIL.Image.new("RGB", (130, 30)).save(tmp_path / name, exif=exif)
    assert b"where-i-live" in (tmp_path / name).read_bytes()
    (tmp_path / "out").mkdir()
    write_results(three_of_four(str(tmp_path / name)), tmp_path / "out")
    return (tmp_path / "out/report.html").read_text()


def page_data(page):
    return json.loads(re.search(r'id="document">(.*?)</script>', page)[1])


def test_a_robots_report_leaves_it_a_second_puzzle_but_not_a_fragment():
    (whole,) = WHOLE.assemblies
    fragment = replace(whole, placements=whole.placements[:2], joins=())
    solution = replace(WHOLE, assemblies=(whole, whole, fragment), complete=False)
    groups = describe(solution, draw_solution(solution), by_robot=True)["groups"]
    assert [group["byRobot"] for group in groups] == [True, True, False]


def test_the_picture_shows_each_face_in_its_cell():
    solution = three_of_four()
    drawing = draw_solution(solution)
    centres = [drawing.pixels(piece, piece.corners).mean() for piece in solution.findings.pieces]
    assert [tuple(drawing.canvas.image[round(at.imag), round(at.real)]) for at in centres] == COLOURS
    assert np.angle([centres[1] - centres[0], centres[2] - centres[0]]) == pytest.approx([0, np.pi / 2])


@given(st.sets(st.tuples(st.integers(0, 3), st.integers(0, 4)), max_size=8))
def test_each_piece_in_the_order_touches_one_laid_if_any_can(missing):
    assembly = WHOLE.assemblies[0]
    kept = tuple(placed for placed in assembly.placements if (placed.row, placed.col) not in missing)
    assembly = replace(assembly, placements=kept, joins=())
    beside = touching(assembly)
    order = [placed.piece.id for placed in laying_order(assembly, beside)]
    assert sorted(order) == sorted(beside)
    for step, piece in enumerate(order):
        frontier = set().union(*(beside[laid] for laid in order[:step])) - set(order[:step])
        assert piece in frontier or not frontier


def test_pieces_whose_neighbours_are_in_no_photo_are_not_blamed():
    few = WHOLE.findings.pieces[:5]
    part = Solution(replace(WHOLE.findings, pieces=few), (), tuple(Loose(piece, "") for piece in few))
    assert "Add photos of the other pieces" in diagnose(part)[-1].advice
    assert "unclear outlines" in diagnose(true_solution((4, 5), loose=[(1, 1)], printed=False))[-1].advice


def test_an_unsure_arrangement_is_called_a_guess():
    assembly = WHOLE.assemblies[0]
    weak = replace(assembly, joins=tuple(replace(join, confidence=0.5) for join in assembly.joins))
    assert summarise(replace(WHOLE, assemblies=(weak,), complete=False)).startswith("Best guess")


def test_a_damaged_file_is_not_said_to_hold_no_piece(tmp_path):
    PIL.Image.new("RGB", (130, 30)).save(tmp_path / "bare.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "bare.jpg").read_bytes()[:-20])
    assert describe_failure(sorted(tmp_path.iterdir()))["leftOut"] == [
        ["bare.jpg", "no piece was found in it"],
        ["cut.jpg", "cut.jpg is damaged or cut short"],
    ]


def test_no_output_tells_where_the_photo_was_taken_or_kept(tmp_path):
    page = report(tmp_path)
    pictures = [base64.b64decode(each["url"].split(",")[1]) for each in page_data(page)["pictures"]]
    files = [path.read_bytes() for path in (tmp_path / "out").iterdir()]
    assert not any(b"where-i-live" in data for data in pictures + files)
    assert str(tmp_path) not in page + (tmp_path / "out/solution.json").read_text()
