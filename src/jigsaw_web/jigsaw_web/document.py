"""All that the page shows of a solution, as plain data for its scripts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.images import read_image
from jigsaw_core.pieces import Findings, SkippedPhoto
from jigsaw_core.solution import Assembly, Join, Solution, neighbours
from jigsaw_core.solution_file import photo_names
from jigsaw_motion.plan import is_own_puzzle
from jigsaw_web.diagnosis import SURE, diagnose, left_out, summarise
from jigsaw_web.drawing import LOOSE_TITLE, Drawing, assembly_title
from jigsaw_web.order import laying_order, touching
from jigsaw_web.sections import open_holes, section_order
from jigsaw_web.sheets import (
    Sheet,
    box_sheet,
    drawn_sheet,
    path,
    photo_sheets,
    picture_of,
    spot_outline,
    table_sheet,
)

LIKELIEST = 3  # pieces listed for a hole

Document = dict[str, Any]


def describe(solution: Solution, drawing: Drawing | None, by_robot: bool = False) -> Document:
    """`drawing` is the solution's, or None when no piece was found."""
    findings = solution.findings
    names = photo_names(findings)
    sheets = _board_sheets(solution, drawing) if drawing else []
    if drawing and findings.on_table:
        sheets.append(table_sheet(findings))
    photos = photo_sheets(findings, names)
    for piece, spot in solution.goes_at.items():
        if spot.photo in photos:
            photos[spot.photo].goals[int(piece)] = spot_outline(findings.pieces[piece], spot)
    for photo, outline, likeliest in open_holes(solution):
        if photo in photos:
            photos[photo].holes.append({"outline": path(outline), "likeliest": likeliest[:LIKELIEST]})
    sheets += photos.values()
    if solution.box and solution.box.corners:
        sheets.append(box_sheet(solution.box, findings.pieces))
    pictures = {
        picture: at for at, picture in enumerate({each.picture: 0 for each in sheets if each.picture})
    }
    return {
        "summary": summarise(solution),
        "stages": [asdict(stage) for stage in diagnose(solution)],
        "sure": SURE,
        "pictures": [vars(picture) for picture in pictures],
        "sheets": [vars(each) | {"picture": each.picture and pictures[each.picture]} for each in sheets],
        "groups": [
            _group(solution, index, drawing, by_robot) for index in range(len(solution.assemblies)) if drawing
        ],
        "pieces": _pieces(solution, names),
        "doubtful": [_join(join) for join in solution.doubtful],
        "leftOut": [
            [names[each.photo], each.reason.replace(each.photo, names[each.photo])]
            for part in (findings.skipped, left_out(findings))
            for each in part
        ],
    }


def describe_nothing() -> Document:
    return describe_failure([]) | {"summary": "No photos yet", "stages": []}


def describe_failure(photos: Sequence[Path]) -> Document:
    """Describe photos of which none gave a piece."""

    def why(photo: Path) -> str:
        try:
            read_image(photo)
        except InputError as error:
            return str(error)
        return "no piece was found in it"

    skipped = tuple(SkippedPhoto(str(photo), why(photo)) for photo in photos)
    return describe(Solution(Findings((), "px", skipped=skipped), ()), None)


def _board_sheets(solution: Solution, drawing: Drawing) -> list[Sheet]:
    """Return a sheet for each assembly, at its index, and then one of the loose pieces."""
    picture = picture_of(drawing.canvas.image)
    sheets = [
        drawn_sheet(
            "group", assembly_title(index), drawing, picture, [placed.piece for placed in each.placements]
        )
        for index, each in enumerate(solution.assemblies)
    ]
    if solution.loose:
        sheets.append(
            drawn_sheet("loose", LOOSE_TITLE, drawing, picture, [each.piece for each in solution.loose])
        )
    return sheets


def _pieces(solution: Solution, names: Mapping[str, str]) -> list[Document]:
    """List the pieces in laying order."""
    described: list[Document] = []
    for index, assembly in enumerate(solution.assemblies):
        beside = touching(assembly)
        described += [
            {
                "id": int(placed.piece.id),
                "photo": names[placed.piece.photo],
                "group": index,
                "cell": [int(placed.row), int(placed.col)] if assembly.has_grid else None,
                "beside": sorted(map(int, beside[placed.piece.id])),
                "faceDown": bool(placed.piece.face_down),
            }
            for placed in laying_order(assembly, beside)
        ]
    described += [
        {"id": int(each.piece.id), "photo": names[each.piece.photo], "beside": [], "reason": each.reason}
        for each in solution.loose
    ]
    for piece in described:
        if piece["id"] in solution.goes_at and not solution.goes_at[piece["id"]].corners:
            piece["turnUnknown"] = True
    ranks = {piece: rank for rank, piece in enumerate(section_order(solution))}
    return sorted(described, key=lambda piece: ranks.get(piece["id"], len(ranks)))


def _join(join: Join) -> list:
    return [*map(int, join.pieces), *map(int, join.sides), round(float(join.confidence), 3)]


def _group(solution: Solution, index: int, drawing: Drawing, by_robot: bool) -> Document:
    assembly = solution.assemblies[index]
    return {
        "byRobot": by_robot and (index == 0 or is_own_puzzle(assembly)),
        "rows": int(assembly.rows),
        "cols": int(assembly.cols),
        "joins": [_join(join) for join in assembly.joins],
        "holes": _holes(assembly, solution.doubtful, drawing, least_sides=3 if index else 1),
    }


def _holes(
    assembly: Assembly, doubtful: Sequence[Join], drawing: Drawing, least_sides: int
) -> list[Document]:
    """List the empty cells beside enough pieces, each with the pieces that doubtful joins put there."""
    at_cell, holes = assembly.by_cell, []
    across = defaultdict(list)
    for join in doubtful:
        for end in (0, 1):
            across[join.pieces[end], join.sides[end]].append((join.pieces[1 - end], join.confidence))
    for row, col in assembly.holes:
        around = [
            (at_cell[cell], (way + 2) % 4) for way, cell in enumerate(neighbours(row, col)) if cell in at_cell
        ]
        if len(around) < least_sides:
            continue
        support: dict[int, float] = defaultdict(float)
        centres = []
        for placed, facing in around:
            side = (placed.top_side + facing) % 4
            for other, confidence in across[placed.piece.id, side]:
                support[int(other)] += confidence
            corners = drawing.pixels(placed.piece, placed.piece.corners)
            centres.append(corners[side] + corners[(side + 1) % 4] - corners.mean())
        holes.append(
            {
                "cell": [int(row), int(col)],
                "centre": path(np.array([np.mean(centres)])),
                "beside": [int(placed.piece.id) for placed, _ in around],
                "likeliest": sorted(support, key=lambda other: -support[other])[:LIKELIEST],
            }
        )
    return holes
