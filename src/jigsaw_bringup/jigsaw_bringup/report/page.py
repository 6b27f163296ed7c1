"""`report.html`: one file from which a person can finish the puzzle."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from jigsaw_bringup.report.diagnosis import diagnose, summarise
from jigsaw_bringup.report.drawing import Drawing, draw_table
from jigsaw_bringup.report.sheets import Sheet, drawn_sheet, photo_sheets
from jigsaw_core.solution import Solution, neighbours
from jigsaw_core.solution_file import photo_names


def render_report(solution: Solution, drawing: Drawing | None) -> bytes:
    """Return the page. `drawing` is the solution's, or None when no piece was found."""
    findings = solution.findings
    names = photo_names(findings)
    sheets: list[Sheet] = []
    if drawing:
        sheets.append(drawn_sheet("Assembled", drawing, findings.pieces))
        if findings.on_table:
            sheets.append(
                drawn_sheet("The table", draw_table(findings.pieces), findings.pieces, findings.rejects)
            )
    sheets += photo_sheets(findings, names)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("report.html").render(
        solution=solution,
        summary=summarise(solution),
        stages=diagnose(solution),
        names=names,
        holes=_holes(solution),
        has_board=drawing is not None,
        data={"pieces": _describe_pieces(solution, names), "sheets": [vars(sheet) for sheet in sheets]},
    )
    return page.encode(errors="replace")  # a file's name need not be valid Unicode


def _describe_pieces(solution: Solution, names: dict[str, str]) -> list[dict[str, Any]]:
    """List the pieces in an order in which a person can lay them."""
    confidence = np.ones(max((piece.id for piece in solution.findings.pieces), default=0) + 1)
    described: list[dict[str, Any]] = []
    for number, assembly in enumerate(solution.assemblies, 1):
        for join in assembly.joins:
            for piece in join.pieces:
                confidence[piece] = min(confidence[piece], join.confidence)
        described += [
            {
                "id": int(placed.piece.id),
                "photo": names[placed.piece.photo],
                "cell": [number, int(placed.row), int(placed.col)],
                "confidence": round(float(confidence[placed.piece.id]), 3),
            }
            for placed in sorted(assembly.placements, key=lambda placed: (placed.row, placed.col))
        ]
    return described + [
        {"id": int(each.piece.id), "photo": names[each.piece.photo], "reason": each.reason}
        for each in solution.loose
    ]


def _holes(solution: Solution) -> list[dict[str, Any]]:
    """List the empty cells beside a piece of the largest assembly, or beside three of any other."""
    holes = []
    for number, assembly in enumerate(solution.assemblies, 1):
        at_cell = assembly.by_cell
        for row, col in assembly.holes:
            beside = [at_cell[cell].piece.id for cell in neighbours(row, col) if cell in at_cell]
            if len(beside) >= (1 if number == 1 else 3):
                holes.append({"assembly": number, "row": row, "col": col, "beside": beside})
    return holes
