"""The files that a solved puzzle leaves."""

from pathlib import Path

from jigsaw_bringup.report.drawing import draw_solution
from jigsaw_bringup.report.page import render_report
from jigsaw_core.images import encode_image
from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import save_solution
from jigsaw_core.storage import write_atomically

PICTURE_NAME = "assembled.jpg"
REPORT_NAME = "report.html"


def write_results(solution: Solution, folder: Path) -> None:
    """Write the solution, its picture, its moves and its report into an existing folder."""
    save_solution(solution, folder)
    drawing = draw_solution(solution)
    write_atomically(folder / PICTURE_NAME, encode_image(drawing.canvas.image, ".jpg"))
    write_atomically(folder / REPORT_NAME, render_report(solution, drawing))
