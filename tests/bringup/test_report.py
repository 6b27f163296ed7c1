import base64
import json
import re

import numpy as np
import PIL.Image
import pytest

from jigsaw_bringup.report.drawing import draw_solution
from jigsaw_bringup.results import write_results
from support.squares import COLOURS, three_of_four

GPS_TAG = 0x8825


def report(tmp_path, name="a.jpg"):
    exif = PIL.Image.Exif()
    exif[GPS_TAG] = {1: "N", 18: "where-i-live"}
    PIL.Image.new("RGB", (130, 30)).save(tmp_path / name, exif=exif)
    assert b"where-i-live" in (tmp_path / name).read_bytes()
    (tmp_path / "out").mkdir()
    write_results(three_of_four(str(tmp_path / name)), tmp_path / "out")
    return (tmp_path / "out/report.html").read_text()


def page_data(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def test_the_picture_shows_each_face_in_its_cell():
    solution = three_of_four()
    drawing = draw_solution(solution)
    centres = [drawing.pixels(piece, piece.corners).mean() for piece in solution.findings.pieces]
    assert [tuple(drawing.canvas.image[round(at.imag), round(at.real)]) for at in centres] == COLOURS
    assert np.angle([centres[1] - centres[0], centres[2] - centres[0]]) == pytest.approx([0, np.pi / 2])


def test_the_report_lists_all_that_is_left_to_do(tmp_path):
    page = report(tmp_path)
    text = " ".join(re.sub("<.*?>", "", page).split())
    for expected in ["Row 2, column 2, beside 1, 2", "1 with 3: 40%", "3: fits nowhere", "two pieces touch"]:
        assert expected in text
    data = page_data(page)
    assert [piece.get("cell") for piece in data["pieces"]] == [[1, 0, 0], [1, 0, 1], [1, 1, 0], None]
    assert [(sheet["title"], len(sheet["corners"])) for sheet in data["sheets"]] == [
        ("Assembled", 4),
        ("a.jpg", 4),
    ]


def test_file_names_stay_text(tmp_path):
    name = "<b onload=x>{{7*7}}&\"'.jpg"
    page = report(tmp_path, name)
    assert "<b onload" not in page
    assert page_data(page)["sheets"][1]["title"] == name


def test_no_output_tells_where_the_photo_was_taken_or_kept(tmp_path):
    page = report(tmp_path)
    pictures = [base64.b64decode(sheet["image"].split(",")[1]) for sheet in page_data(page)["sheets"]]
    files = [path.read_bytes() for path in (tmp_path / "out").iterdir()]
    assert not any(b"where-i-live" in data for data in pictures + files)
    assert str(tmp_path) not in page + (tmp_path / "out/solution.json").read_text()
