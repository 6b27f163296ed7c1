"""Pieces placed on the box: real sets by their truth, and random shares of a generated 1000."""

import json
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from jigsaw_core.geometry import apply_homography
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.solution import SolveOptions
from jigsaw_job.guided import solve_guided
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_vision.box.locating import Locator
from jigsaw_vision.box.patches import squared_up
from jigsaw_vision.inputs import read_inputs
from measure import SHARED, print_table

SETS = {"cartoon-100": None, "maze-14": (28, 36), "kitchen-10": None, "wood-20": None}
RIGHT = 0.75  # cells


def tilted(picture):
    """Return a photo of the picture from 35° aside, in uneven and warm light, and the homography to it."""
    height, width = picture.shape[:2]
    turn, camera = cv2.Rodrigues(np.array([0.55, 0.2, 0.3]))[0], [[3000, 0, 2000], [0, 3000, 1500], [0, 0, 1]]
    centred = [[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, max(width, height)]]
    view = camera @ np.column_stack([turn[:, 0], turn[:, 1], [0, 0, 1.4]]) @ centred
    photo = cv2.warpPerspective(picture, view, (4000, 3000), borderValue=(70, 100, 140))
    return (photo * np.linspace(0.7, 1, 4000)[:, None] * [0.85, 1, 1]).astype(np.uint8), view


def row(name, kind, findings, grid, box, to_cells, true_cell):
    start = time.process_time()
    solution = solve_guided(findings, SolveOptions(grid), box=box)
    seconds, corners = time.process_time() - start, solution.box.corners
    wrong = "no truth"
    if true_cell:
        cells = {
            piece: apply_homography(to_cells, each).mean() - 0.5 - 0.5j for piece, each in corners.items()
        }
        wrong = sum(abs(cell - true_cell(findings.pieces[piece])) > RIGHT for piece, cell in cells.items())
    joins = sum(len(each.joins) for each in solution.assemblies)
    counts = {"Pieces": len(findings.pieces), "Placed": len(corners), "Wrong": wrong, "Joins": joins}
    return {"Set": name, "Box": kind, **counts, "CPU s": round(seconds, 1)}


def real(name, other):
    folder = SHARED / "data" / name
    truth, findings = json.loads((folder / "truth.json").read_text()), read_inputs([folder / "scan"])

    def true_cell(piece):
        shown = [each for each in truth["pieces"] if each["views"][0]["photo"] == Path(piece.photo).name]
        at = piece.photo_corners.mean()
        nearest = min(shown, key=lambda each: abs(complex(*each["views"][0].get("centre", (0, 0))) - at))
        return complex(nearest["col"], nearest["row"])

    to_cells, judge = np.eye(3), true_cell if "box_corners" in truth else None
    if judge:
        frame = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32([truth["cols"], truth["rows"]])
        to_cells = cv2.getPerspectiveTransform(np.float32(truth["box_corners"]), frame)
    box = as_bgr(read_image(folder / "box.jpg"))
    photo, view = tilted(box)
    yield row(name, "as given", findings, SETS[name], box, to_cells, judge)
    yield row(name, "tilted", findings, SETS[name], photo, to_cells @ np.linalg.inv(view), judge)
    yield row(
        name, other, findings, SETS[name], read_image(folder.parent / other / "box.jpg"), to_cells, None
    )


def generated(count):
    puzzle = puzzle_for(MockSettings(grid=(25, 40)))
    findings, truth = simulate_findings(puzzle, remove=len(puzzle) - count)
    photo, view = tilted(puzzle.picture.image)
    pixels, cells = puzzle.picture.to_pixels(puzzle.centres), np.float32(puzzle.cells[:, ::-1] + 0.5)
    to_cells = cv2.findHomography(np.column_stack([pixels.real, pixels.imag]), cells)[0] @ np.linalg.inv(view)
    return row(
        "generated 1000",
        "tilted",
        findings,
        None,
        photo,
        to_cells,
        lambda p: complex(*truth.cells[p.id, ::-1]),
    )


def half_hidden(seeds):
    """Place lone pieces on the left half of the picture, where the others can find only look-alikes."""
    start, counts = time.process_time(), Counter(Pieces=0, Placed=0, Wrong=0)
    for seed in seeds:
        puzzle = puzzle_for(MockSettings(grid=(8, 10), seed=seed))
        findings, truth = simulate_findings(puzzle)
        picture, cells = puzzle.picture, map(tuple, puzzle.cells.tolist())
        centres = dict(zip(cells, picture.to_pixels(puzzle.centres), strict=True))
        lone = [[(piece, squared_up(piece))] for piece in findings.pieces]
        places = Locator(picture.image[:, : picture.image.shape[1] // 2], lone, {}).locate(lone, {})
        errors = [
            abs((corners.mean() - centres[tuple(truth.cells[piece])]) / (corners[1] - corners[0]))
            for piece, corners in places.items()
        ]
        counts.update(Pieces=len(lone), Placed=len(places), Wrong=sum(error > RIGHT for error in errors))
    seconds = round(time.process_time() - start, 1)
    return {"Set": "generated 80s", "Box": "half hidden", **counts, "Joins": "", "CPU s": seconds}


def rows():
    for name, other in zip(SETS, np.roll(list(SETS), 1), strict=True):
        yield from real(name, other)
    yield from map(generated, (100, 1000))
    yield half_hidden(range(20, 32))


if __name__ == "__main__":
    print_table(rows())
