import math
import re
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from jigsaw_bringup.results import write_results
from jigsaw_core.pieces import Reject
from jigsaw_core.solution import Spot
from jigsaw_web.drawing import draw_solution
from jigsaw_web.sheets import path
from support.browser import on_screen, open_tab, shows_chosen
from support.solved import true_solution
from support.squares import three_of_four

PART = true_solution((4, 5), loose=[(1, 1)], photos=3)
AT = PART.assemblies[0].by_cell


def written(solution, folder, **options):
    write_results(solution, folder, **options)
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return written(PART, tmp_path_factory.mktemp("part"))


def number(cell):
    return str(AT[cell].piece.id + 1)


def said(page):
    return page.inner_text("#instruction")


def clockwise(page):
    turn = re.search(r"(\d+)° (anti)?", said(page))
    return 0 if turn is None else int(turn[1]) * (-1 if turn[2] else 1)


def test_a_person_is_led_piece_by_piece_and_carries_on_later(page, report):
    page.goto(report)
    button = page.locator("#tick").bounding_box()
    for cell in sorted(AT)[:7]:
        assert f"Piece {number(cell)} goes in row {cell[0] + 1}, column {cell[1] + 1}" in said(page)
        assert abs((clockwise(page) + math.degrees(AT[cell].pose.angle) + 180) % 360 - 180) < 5
        assert shows_chosen(page, "source")
        assert shows_chosen(page, "place")
        assert page.locator("#tick").bounding_box() == button
        page.mouse.click(button["x"] + 9, button["y"] + 9)
    assert page.locator("#guide").bounding_box()["height"] < page.viewport_size["height"] / 3.5

    later = page.context.new_page()
    later.goto(report)
    assert later.inner_text("#laid-count") == "7 of 19 placed"
    assert later.input_value("#wanted") == number((1, 3))


def test_the_picture_turns_and_zooms_and_a_knob_belongs_to_its_piece(page, report):
    page.goto(f"{report}#{number((0, 0))}")
    before = clockwise(page)
    page.click("#place .turn")
    assert "row 1, column 4" in said(page)
    assert (clockwise(page) - before) % 360 == 90

    piece, drawing = AT[2, 2].piece, draw_solution(PART)
    outline, centre = drawing.pixels(piece, piece.outline), drawing.pixels(piece, piece.corners).mean()
    reach = np.maximum(abs((outline - centre).real), abs((outline - centre).imag))
    knob = path(np.array([centre + 0.9 * (outline[reach.argmax()] - centre)]))
    page.click("#place .fit")
    page.mouse.click(*on_screen(page, "place", knob))
    assert page.input_value("#wanted") == number((2, 2))

    width = page.locator("#place .chosen").bounding_box()["width"]
    page.click("#place .in")
    assert page.locator("#place .chosen").bounding_box()["width"] > 1.4 * width
    assert page.locator("#place text").count() == 0
    page.check("#numbers")
    assert number((2, 2)) in page.locator("#place text").all_text_contents()


def test_two_fingers_zoom(phone, report):
    phone.goto(report)
    span = lambda: math.dist(on_screen(phone, "place", [0, 0]), on_screen(phone, "place", [1000, 0]))  # noqa: E731
    before, box = span(), phone.locator("#place > svg").bounding_box()
    touch = phone.context.new_cdp_session(phone)
    for kind, apart in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60)]:
        fingers = [{"x": 195 + way * apart, "y": box["y"] + 80} for way in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert span() == pytest.approx(2 * before, rel=0.05)


def test_numbers_start_at_one_and_arrows_work_in_their_box(desktop, report):
    desktop.goto(report)
    for typed, expected in [("20", "Piece 20 "), ("200", "There is no piece 200"), ("0", "from 1 to 20")]:
        desktop.fill("#wanted", "")
        desktop.type("#wanted", typed)
        assert expected in said(desktop)
    desktop.fill("#wanted", number((0, 1)))
    desktop.press("#wanted", "ArrowRight")
    assert desktop.input_value("#wanted") == number((0, 2))


def test_what_is_open_is_listed_and_shown(page, report):
    page.goto(report)
    loose = str(PART.loose[0].piece.id + 1)
    check = open_tab(page, "check")
    assert re.search(rf"Group A, row 2, column 2, beside .* Likeliest: {loose}\b", check.inner_text())
    check.get_by_text("Show").first.click()
    assert "may join along the blue side: 40%" in said(page)
    assert page.locator("#source .side").count() == page.locator("#place .side").count() == 1
    page.fill("#wanted", loose)
    assert "has no place yet" in said(page)
    assert page.is_disabled("#tick")


def test_a_cut_with_no_grid_is_laid_to_the_end(desktop, tmp_path):
    desktop.goto(written(true_solution((3, 3), "free"), tmp_path))
    assert desktop.inner_text("#summary") == "Solved: 9 pieces in one group"
    for step in range(9):
        assert "goes where it is marked" + (", beside" if step else ".") in said(desktop)
        desktop.dispatch_event("#tick", "click")
    assert desktop.inner_text("#laid-count") == "9 of 9 placed"


def test_photos_past_the_limit_are_redrawn_with_their_turns(desktop, tmp_path):
    solution = true_solution((12, 13), photos=156, printed=False)
    placed = max(solution.assemblies[0].placements, key=lambda each: np.sin(each.pose.angle))
    desktop.goto(f"{written(solution, tmp_path)}#{placed.piece.id + 1}")
    assert clockwise(desktop) == pytest.approx(-math.degrees(placed.pose.angle), abs=1)
    assert f"{placed.piece.id}.jpg" in desktop.inner_text("#source select")
    assert "Redrawn" in desktop.inner_text("#source .remark")


def test_pieces_are_led_into_the_built_part_from_its_edge(page, tmp_path):
    PIL.Image.new("RGB", (130, 90)).save(photo := tmp_path / "a.png")
    solution = three_of_four(str(photo))
    square = 10 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    section = Reject(str(photo), square + 20 + 60j, square.conj(), "", "section")
    spots = {
        piece: Spot(str(photo), at, tuple(at + 1j * square)) for piece, at in ((0, 60 + 60j), (3, 40 + 60j))
    }
    page.goto(
        written(
            replace(solution, findings=replace(solution.findings, rejects=(section,)), goes_at=spots),
            tmp_path,
        )
    )
    for piece, at in ((4, 40), (1, 60)):
        assert f"Piece {piece} goes into the built part, as marked. Turn it 90° clockwise." in said(page)
        marked = page.locator("#place .chosen").bounding_box()
        centre = [marked["x"] + marked["width"] / 2, marked["y"] + marked["height"] / 2]
        assert centre == pytest.approx(on_screen(page, "place", path(np.array([at + 60j]))), abs=2)
        page.click("#tick")


def test_a_hole_in_the_built_part_lists_the_piece_of_its_shape_first(page, tmp_path):
    PIL.Image.new("RGB", (600, 600)).save(photo := tmp_path / "built.png")
    pieces = PART.findings.pieces
    hole = (pieces[5].outline - pieces[5].grip) * (3 + 2j) + 300 - 300j
    rim = 300 - 300j + 250 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    section = Reject(str(photo), rim.conj(), rim, "", "section", (np.roll(hole[::-1], 37),))
    page.goto(written(replace(PART, findings=replace(PART.findings, rejects=(section,))), tmp_path))
    open_tab(page, "check").locator("li", has_text="the built part").get_by_text("Show").click()
    assert re.match(r"A hole in the built part. Likeliest: 6\b", said(page))
    assert shows_chosen(page, "place") and page.inner_text("#place :checked").endswith("built.png")


def test_a_robots_report_gives_no_orders(desktop, tmp_path):
    desktop.goto(written(PART, tmp_path, by_robot=True))
    assert "is for the robot" in said(desktop)
    assert desktop.is_disabled("#tick")


def test_file_names_stay_text(desktop, tmp_path):
    name = "<b id=x>{{7*7}}&\"'<!--<script>.jpg"
    PIL.Image.new("RGB", (130, 30)).save(tmp_path / name)
    desktop.goto(written(three_of_four(str(tmp_path / name)), tmp_path))
    assert desktop.inner_text("#source select") == name
    assert f"{name}.gone is cut short" in open_tab(desktop, "photos").inner_text()
    assert desktop.locator("#x").count() == 0
