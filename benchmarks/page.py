"""How quickly a result takes one more photo, a piece is known again, and a large page opens.

Usage: page.py [SCAN_FOLDER]. With no folder, it cuts 1000 pieces, and also opens a page of 3000.
"""

import shutil
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import psutil

from jigsaw_bringup.results import write_results
from jigsaw_core.geometry import as_pairs
from jigsaw_core.images import encode_image, list_images, read_image
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.solution_file import load_solution
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.solve import solve
from jigsaw_web.session import Session
from measure import measure_call, measure_jigsaw, print_table


def answer(session, photo):
    """Add a photo, and wait until the page could show the result."""
    revision = session.state()["revision"]
    session.add_photo(photo.read_bytes(), photo.name)
    while session.state()["revision"] == revision:
        time.sleep(0.01)


def close_up(piece):
    """Return the part of a piece's photo that shows it alone."""
    left, top, width, height = cv2.boundingRect(as_pairs(piece.to_photo(piece.outline)).astype("i4"))
    margin = width // 8
    rows, cols = (
        slice(max(at - margin, 0), at + size + margin) for at, size in ((top, height), (left, width))
    )
    return encode_image(cv2.resize(read_image(Path(piece.photo))[rows, cols], None, fx=6, fy=6), ".jpg")


def adding(scan, folder):
    photos = list_images([scan])
    held_back = photos.pop(len(photos) // 2)
    first = measure_jigsaw("solve", *photos, "--out", folder / "first").cpu
    yield {"Task": f"Solve {len(photos)} photos", "CPU s": first, "Share": 1.0}
    again = measure_jigsaw("solve", folder / "first", held_back, "--out", folder / "again").cpu
    yield {"Task": "Add one, by `jigsaw solve`", "CPU s": again, "Share": again / first}
    pieces = load_solution(folder / "first").findings.pieces
    session = Session(folder / "first", write_results)
    threading.Thread(target=session.work, daemon=True).start()
    served = measure_call(lambda: answer(session, held_back))[1].cpu
    yield {"Task": "Add one, in `jigsaw serve`", "CPU s": served, "Share": served / first}
    while session.state()["progress"]:
        time.sleep(0.1)
    photo = close_up(piece := pieces[len(pieces) // 3])
    found, cost = measure_call(lambda: session.identify(photo, "close-up"))
    yield {
        "Task": f"Know one piece again ({found == piece.id})",
        "CPU s": cost.cpu,
        "Share": cost.cpu / first,
    }


def opening(folder):
    from playwright.sync_api import sync_playwright

    def browser_seconds():
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))

    write_results(solve(simulate_findings(puzzle_for(MockSettings(grid=(50, 60))))[0]), folder)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        time.sleep(3)
        wall, cpu = time.perf_counter(), browser_seconds()
        page.goto((folder / "report.html").as_uri())
        page.screenshot(type="jpeg")  # which waits until all is painted
        title, wall, cpu = page.title(), time.perf_counter() - wall, browser_seconds() - cpu
    yield {"Page": title, "MB": (folder / "report.html").stat().st_size / 1e6, "Wall s": wall, "CPU s": cpu}


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if sys.argv[1:]:
            print_table(adding(Path(sys.argv[1]), scratch))
        else:
            measure_jigsaw("cut", "--grid", "25x40", "--out", scratch / "cut")
            print_table(adding(scratch / "cut/scan", scratch))
            print_table(opening(scratch))
