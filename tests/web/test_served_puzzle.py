import json

import cv2
import PIL.Image
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.solution_file import load_solution
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_web.notes import Notes, load_notes, save_notes
from support.browser import open_tab, shows_chosen
from support.photo_sets import photograph, tilted_lid
from support.served import ask, serving
from support.waiting import PATIENCE, wait_for

PUZZLE = puzzle_for(MockSettings(grid=(3, 4)))


def wait_for_text(page, selector, text):
    page.locator(selector).get_by_text(text).wait_for(state="attached", timeout=1000 * PATIENCE)


def upload(page, label, path, name=None):
    open_tab(page, "photos").get_by_label(label).set_input_files(
        {"name": name or path.name, "mimeType": "image/jpeg", "buffer": path.read_bytes()}
    )


def joins(folder):
    return {frozenset(join.pieces) for each in load_solution(folder).assemblies for join in each.joins}


def test_a_puzzle_is_photographed_laid_and_corrected_from_the_page(page, tmp_path):
    folder, name = tmp_path / "puzzle", "<i id=x>&.jpg"
    with serving(folder) as url:
        page.goto(url)
        upload(page, "Take a photo", photograph(PUZZLE, range(8), tmp_path / "a.jpg"), name)
        page.locator("#status").wait_for()
        wait_for_text(page, "header", "8 pieces in 2×4")
        assert page.text_content("#source :checked") == name
        first = page.input_value("#wanted")
        page.click("#tick")

        upload(page, "Add photos", photograph(PUZZLE, range(7, 12), tmp_path / "b.jpg", seed=1), name)
        wait_for_text(page, "header", "Solved: 12 pieces")
        assert page.input_value("#wanted") == "9"
        assert page.text_content("#source :checked") == "<i id=x>&-2.jpg"
        assert shows_chosen(page, "source") and shows_chosen(page, "place")

        wait_for(lambda: not load_notes(folder).waiting)
        before = joins(folder)
        page.click("#joins")
        page.locator("#dialog").get_by_text("Does not fit").first.click()
        wait_for(lambda: load_notes(folder).rejected and not load_notes(folder).unsolved)
        pair = frozenset(load_notes(folder).rejected[0])
        assert pair in before - joins(folder)
        page.click("#dialog .close")
        open_tab(page, "check").get_by_text("Fits", exact=True).last.click()
        wait_for(lambda: load_notes(folder).confirmed and not load_notes(folder).unsolved)
        assert pair in joins(folder)

    with serving(folder) as url:
        page.goto(url)
        wait_for_text(page, "#guide", "1 of 12 placed")
        assert load_notes(folder).laid == (int(first) - 1,)


def test_a_lone_piece_is_shown_on_the_box_and_known_again(phone, tmp_path):
    cv2.imwrite(str(tmp_path / "lid.jpg"), tilted_lid(PUZZLE.picture.image)[0])
    with serving(tmp_path / "puzzle") as url:
        phone.goto(url)
        (tmp_path / "text.jpg").write_text("no photo")
        upload(phone, "Add photos", tmp_path / "text.jpg")
        wait_for_text(phone, "#dialog", "text.jpg is not a readable")
        phone.click("#dialog .close")
        upload(phone, "Add the box's picture", tmp_path / "lid.jpg")
        upload(phone, "Add photos", photograph(PUZZLE, [0, 2, 5, 7], tmp_path / "a.jpg"))
        wait_for_text(phone, "#guide", "where it is marked on the box")
        upload(phone, "Which piece is this?", photograph(PUZZLE, [5], tmp_path / "b.jpg", scale=6, seed=4))
        phone.locator("#build").wait_for()
        wait_for(lambda: not load_notes(tmp_path / "puzzle").waiting)
        shown = load_solution(tmp_path / "puzzle").findings.pieces[int(phone.input_value("#wanted")) - 1]
        assert not any(shown.straight)  # only piece 5 is away from the border


def test_a_photo_that_was_waiting_is_taken_up_and_none_keeps_its_location(tmp_path):
    (tmp_path / "photos").mkdir()
    photograph(PUZZLE, range(4), tmp_path / "photos/a.jpg")
    save_notes(Notes(waiting=("a.jpg",)), tmp_path)
    exif = PIL.Image.Exif()
    exif[0x8825] = {1: "N", 18: "where-i-live"}
    PIL.Image.new("RGB", (200, 100)).save(tmp_path / "bare.jpg", exif=exif)
    with serving(tmp_path) as url:
        assert ask(f"{url}photo?name=../../.bare.jpg", (tmp_path / "bare.jpg").read_bytes())[0] == 200
        wait_for(lambda: not load_notes(tmp_path).waiting)
        assert len(json.loads(ask(f"{url}puzzle")[1])["pieces"]) == 4
    assert b"where-i-live" not in (tmp_path / "photos/bare.jpg").read_bytes()


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}'])
def test_damaged_notes_are_named(tmp_path, text):
    (tmp_path / "notes.json").write_text(text)
    with pytest.raises(InputError, match=r"notes\.json is damaged"):
        load_notes(tmp_path)
