"""The files that a solved puzzle leaves."""

import math
from dataclasses import asdict
from pathlib import Path

from jigsaw_core.images import encode_image
from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import save_solution
from jigsaw_core.storage import write_atomically
from jigsaw_motion.plan import list_moves
from jigsaw_web.document import describe
from jigsaw_web.drawing import captioned, draw_solution
from jigsaw_web.notes import load_notes
from jigsaw_web.page import render_report

MOVES_NAME = "moves.csv"
PICTURE_NAME = "assembled.jpg"
REPORT_NAME = "report.html"


def write_results(solution: Solution, folder: Path, by_robot: bool = False, simulated: bool = False) -> None:
    """Write the solution, its picture, its moves and its report into an existing folder.

    With `by_robot`, the report leaves the largest assembly, and any other puzzle, to the robot.
    """
    save_solution(solution, folder)
    write_atomically(folder / MOVES_NAME, _moves_table(solution).encode())
    drawing = draw_solution(solution)
    write_atomically(folder / PICTURE_NAME, encode_image(captioned(drawing, solution), ".jpg"))
    document = describe(solution, drawing, by_robot)
    document["summary"] = "Simulated: " * simulated + document["summary"]
    document["notes"] = asdict(load_notes(folder))
    write_atomically(folder / REPORT_NAME, render_report(document))


def _moves_table(solution: Solution) -> str:
    return "piece,assembly,row,col,pick_x,pick_y,place_x,place_y,turn_degrees\n" + "".join(
        f"{move.piece},{move.assembly},{move.row},{move.col},{move.pick.real:.3f},{move.pick.imag:.3f},"
        f"{move.place.real:.3f},{move.place.imag:.3f},{math.degrees(move.turn):.2f}\n"
        for move in list_moves(solution)
    )
