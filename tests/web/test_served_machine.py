import json
import time

import numpy as np

from jigsaw_core.images import encode_image
from jigsaw_core.solution_file import load_solution
from support.browser import open_tab
from support.emulated import HALTS, assert_stands_still, emulated_job
from support.served import ask, serving
from support.waiting import PATIENCE, wait_for


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click(timeout=1000 * PATIENCE)


def wait_for_text(page, text):
    page.locator("#machine").get_by_text(text).first.wait_for(timeout=1000 * PATIENCE)


def test_stop_is_always_in_view_and_halts_a_move(page, tmp_path):
    with (
        emulated_job("grbl", tmp_path, grid=(2, 2), speed=40) as rig,
        serving(tmp_path / "served", "--machine", rig.machine_file) as url,
    ):
        page.goto(url)
        press(page, "Home")
        press(page, "Take a photo")
        page.locator("#frame").wait_for()
        board, table, moving = rig.emulation.boards[0], rig.emulation.table, []
        start = table.position()[0]
        way = 1 if start.real < rig.emulation.machine.travel.centre.real else -1

        def last_until_halted():
            board.port.transcript.clear()
            moving.append(True)
            deadline = time.monotonic() + PATIENCE
            while not HALTS.search(board.port.transcript) and time.monotonic() < deadline:
                board.port.receive(0.01)

        board.midway = last_until_halted
        page.select_option("#jog-step", "100")
        press(page, "X +" if way > 0 else "X −")
        wait_for(lambda: moving)
        stops = json.loads(ask(f"{url}machine/state")[1])["stops"]
        for tab in ("photos", "machine"):
            open_tab(page, tab)
            box = page.locator("#stop").bounding_box()
            centre = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
            assert page.evaluate("at => document.elementFromPoint(...at).id", centre) == "stop"
        page.mouse.click(*centre)
        assert_stands_still(rig)
        assert 0 < abs(table.position()[0] - start) < 99
        wait_for_text(page, "the operator stopped the machine")
        assert ask(f"{url}machine/home", {"stops": stops})[0] == 409  # it was sent before the stop
        press(page, "Home")
        page.wait_for_selector("[data-jog]:enabled")


def test_a_job_asks_for_a_person_and_another_is_planned_and_built(desktop, tmp_path):
    with (
        emulated_job("grbl", tmp_path, grid=(2, 2)) as rig,
        serving(tmp_path / "served", "--machine", rig.machine_file) as url,
    ):
        desktop.goto(url)
        desktop.fill("#box-count", "8")
        press(desktop, "Start a new job")
        desktop.locator("#request").wait_for(timeout=1000 * PATIENCE)
        assert "resume" in desktop.inner_text("#request")
        press(desktop, "Cancel")
        desktop.fill("#box-count", "")
        assert ask(f"{url}box", encode_image(np.zeros((60, 80), np.uint8), ".png"))[0] == 200
        press(desktop, "Plan")
        wait_for_text(desktop, "No piece was touched. By the plan, 4 pieces go at")
        planned = desktop.locator("#table").screenshot()
        press(desktop, "Go on with the last job")
        wait_for_text(desktop, "4 of 4 pieces are seated")
        assert rig.verdict().seated == 4
        assert desktop.locator("#table").screenshot() != planned
        assert load_solution(tmp_path / "served/job-002").box.image.shape == (60, 80, 3)
        assert b"byRobot" in ask(f"{url}machine/report")[1]


def test_a_machine_is_calibrated_and_checked(phone, tmp_path):
    with emulated_job("grbl", tmp_path, grid=(2, 2)) as rig:
        rig.emulation.machine.calibration.unlink()
        with serving(tmp_path / "served", "--machine", rig.machine_file) as url:
            phone.goto(url)
            wait_for_text(phone, "(not yet)")
            assert phone.is_disabled("[data-command=build]")
            press(phone, "Calibrate")
            wait_for_text(phone, "(done)")
            phone.click("[data-command=check]")
            wait_for_text(phone, "checks passed")
            assert phone.locator("#checks li").count() == phone.locator("#checks .ok").count() > 5
