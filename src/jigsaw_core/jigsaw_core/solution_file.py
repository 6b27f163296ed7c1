"""A solution on disk: `solution.json` for people and programs, and `pieces.npz` for outlines and faces."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.findings_file import read_findings, write_findings
from jigsaw_core.geometry import Points, Pose, as_pairs, as_points
from jigsaw_core.images import as_bgr, encode_image, read_image
from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.solution import Assembly, Box, Join, Loose, Placement, Solution, Spot
from jigsaw_core.storage import check_format, read_bytes, reading, replacing, write_atomically

FORMAT = 1
SOLUTION_NAME = "solution.json"
PIECES_NAME = "pieces.npz"
BOX_NAME = "box.jpg"
_OUTLINE_STEP = 4  # `solution.json` lists one in this many of a side's points
_GRID_FIELDS = ("row", "col", "top_side", "photo_corners", "layout_corners")


def save_solution(solution: Solution, folder: Path) -> None:
    # The JSON goes last, so a folder that has it has both.
    with replacing(folder / PIECES_NAME) as file:
        write_findings(solution.findings, file)
    if solution.box:
        write_atomically(folder / BOX_NAME, encode_image(solution.box.image, ".jpg", quality=95))
    write_atomically(folder / SOLUTION_NAME, encode_solution(solution))


def load_solution(folder: Path) -> Solution:
    document = read_bytes(folder / SOLUTION_NAME)
    with reading(folder / PIECES_NAME) as file:
        findings = read_findings(file, str(folder / PIECES_NAME))
    return decode_solution(document, findings, str(folder / SOLUTION_NAME), folder / BOX_NAME)


def photo_names(findings: Findings) -> dict[str, str]:
    """Map each photo's path to its name below the folder that all share, which is all that output shows."""
    photos = {each.photo for part in (findings.pieces, findings.rejects, findings.skipped) for each in part}
    paths = {photo: os.path.abspath(photo) for photo in photos}  # noqa: PTH100 (Path is slow on 10,000 tiles)
    shared = os.path.commonpath([path.rpartition(os.sep)[0] + os.sep for path in paths.values()] or [os.sep])
    return {photo: path.removeprefix(shared).lstrip(os.sep) for photo, path in paths.items()}


def encode_solution(solution: Solution) -> bytes:
    """Return `solution.json`, which refers to the findings' pieces by id."""
    findings = solution.findings
    names = photo_names(findings)
    document: dict[str, Any] = {
        "format": FORMAT,
        "units": findings.units,
        "complete": bool(solution.complete),
        "notes": list(solution.notes),
        "gap": float(solution.gap),
        "assemblies": [_describe_assembly(assembly, names) for assembly in solution.assemblies],
        "loose": [_describe_piece(each.piece, 0, names) | {"reason": each.reason} for each in solution.loose],
        "doubtful_joins": [_describe_join(join) for join in solution.doubtful],
        "rejected": [
            {
                "photo": names[each.photo],
                "photo_centre": _rounded(each.photo_outline.mean()),
                "photo_outline": _rounded(each.photo_outline),
                "kind": each.kind,
                "reason": each.reason,
            }
            for each in findings.rejects
        ],
        "skipped_photos": [
            {"photo": names[each.photo], "reason": each.reason.replace(each.photo, names[each.photo])}
            for each in findings.skipped
        ],
    }
    for entry in _piece_entries(document):
        if spot := solution.goes_at.get(entry["id"]):
            entry["goes_at"] = {"photo": names[spot.photo], "centre": _rounded(np.array(spot.centre))}
            if spot.corners:
                entry["goes_at"]["corners"] = _rounded(np.array(spot.corners))
        if solution.box and (corners := solution.box.corners.get(entry["id"])) is not None:
            entry["box_centre"] = _rounded(corners.mean())
    if solution.box:
        document["box"] = {str(piece): _rounded(corners) for piece, corners in solution.box.corners.items()}
    return json.dumps(document, check_circular=False).encode()


def decode_solution(
    data: bytes, findings: Findings, name: str = SOLUTION_NAME, box: Path | None = None
) -> Solution:
    pieces = {piece.id: piece for piece in findings.pieces}
    paths = {name: path for path, name in photo_names(findings).items()}
    try:
        document = json.loads(data)
        check_format(document["format"], FORMAT, name)
        return Solution(
            findings,
            tuple(_read_assembly(assembly, pieces) for assembly in document["assemblies"]),
            tuple(Loose(pieces[each["id"]], each["reason"]) for each in document["loose"]),
            tuple(map(_read_join, document["doubtful_joins"])),
            document["gap"],
            document["complete"],
            tuple(document.get("notes", ())),
            {
                each["id"]: _read_spot(spot, paths)
                for each in _piece_entries(document)
                if (spot := each.get("goes_at"))
            },
            _read_box(document["box"], box) if "box" in document and box and box.exists() else None,
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{name} is damaged, or does not belong with its {PIECES_NAME}") from error


def _piece_entries(document: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for assembly in document["assemblies"] for each in assembly["pieces"]] + document["loose"]


def _rounded(points: Points) -> list:
    return as_pairs(points).round(3).tolist()


def _describe_piece(piece: Piece, first_corner: int, names: Mapping[str, str]) -> dict[str, Any]:
    corners = piece.photo_corners[np.arange(first_corner - 4, first_corner)]
    described = {
        "id": int(piece.id),
        "photo": names[piece.photo],
        "photo_corners": _rounded(corners),
        "photo_outline": _rounded(piece.to_photo(_listed_outline(piece, first_corner))),
    }
    return described | {"face_down": True} if piece.face_down else described


def _listed_outline(piece: Piece, first_corner: int) -> Points:
    step = _OUTLINE_STEP if piece.four_sided else 1  # a figure may have any amount of detail
    return piece.sides[np.arange(first_corner - 4, first_corner), :-1:step].ravel()


def _describe_assembly(assembly: Assembly, names: Mapping[str, str]) -> dict[str, Any]:
    pieces = [_describe_placement(placed, names) for placed in assembly.placements]
    joins = [_describe_join(join) for join in assembly.joins]
    if assembly.has_grid:
        size = {"rows": int(assembly.rows), "cols": int(assembly.cols)}
        return size | {"pieces": pieces, "holes": assembly.holes, "joins": joins}
    pieces = [{key: value for key, value in each.items() if key not in _GRID_FIELDS} for each in pieces]
    return {"pieces": pieces, "holes": [], "joins": joins}


def _describe_placement(placed: Placement, names: Mapping[str, str]) -> dict[str, Any]:
    return _describe_piece(placed.piece, placed.top_side, names) | {
        "row": int(placed.row),
        "col": int(placed.col),
        "layout_corners": _rounded(placed.layout_sides[:, 0]),
        "layout_outline": _rounded(placed.pose.apply(_listed_outline(placed.piece, placed.top_side))),
        "top_side": int(placed.top_side),
        "pose": placed.pose.as_numbers(),
    }


def _describe_join(join: Join) -> dict[str, Any]:
    return {
        "pieces": list(map(int, join.pieces)),
        "sides": list(map(int, join.sides)),
        "confidence": float(join.confidence),
    }


def _read_assembly(entry: dict[str, Any], pieces: Mapping[int, Piece]) -> Assembly:
    def placement(each: dict[str, Any]) -> Placement:
        row, col, top_side = (each["row"], each["col"], each["top_side"]) if "rows" in entry else (0, 0, 0)
        return Placement(pieces[each["id"]], row, col, top_side, Pose.from_numbers(each["pose"]))

    rows, cols = (entry["rows"], entry["cols"]) if "rows" in entry else (0, 0)
    return Assembly(
        rows, cols, tuple(map(placement, entry["pieces"])), tuple(map(_read_join, entry["joins"]))
    )


def _read_spot(entry: dict[str, Any], paths: Mapping[str, str]) -> Spot:
    corners = tuple(complex(*corner) for corner in entry.get("corners", ()))
    return Spot(paths[entry["photo"]], complex(*entry["centre"]), corners)


def _read_box(corners: Mapping[str, list], picture: Path) -> Box:
    return Box(as_bgr(read_image(picture)), {int(piece): as_points(each) for piece, each in corners.items()})


def _read_join(entry: dict[str, Any]) -> Join:
    return Join(tuple(entry["pieces"]), tuple(entry["sides"]), entry["confidence"])
