"""Finding pieces in the real photo sets: the count, how well true seams fit, and the cost beside decoding.

Usage: finding.py [SET...]
"""

import json
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from jigsaw_core.geometry import as_points, fit_pose, outward_normals, resample, rigid_slopes
from jigsaw_core.images import list_images
from jigsaw_core.pieces import Piece
from jigsaw_vision.inputs import read_inputs
from measure import SHARED, decode_all, measure_call, print_table

ENDS = 6  # points of a side that are left out at each corner, as the scorer does


def assembled_sides(pieces: tuple[Piece, ...], truth: dict) -> dict[tuple[int, int], np.ndarray]:
    """Return the top, right, bottom and left side of the piece in each cell whose true corners are known."""
    sides = {}
    for entry in truth.get("pieces", ()):
        for view in (view for view in entry["views"] if "corners" in view):
            true = as_points(view["corners"])
            for piece in (piece for piece in pieces if Path(piece.photo).name == view["photo"]):
                if abs(piece.photo_corners.mean() - true.mean()) < abs(true[2] - true[0]) / 4:
                    turn = np.argmin([abs(np.roll(piece.photo_corners, k) - true).sum() for k in range(4)])
                    sides[entry["row"], entry["col"]] = np.roll(piece.sides, turn, axis=0)
    return sides


def misfit(own: np.ndarray, other: np.ndarray) -> float:
    """Return the RMS gap of a seam in side lengths, after the best rigid motion and the best even gap."""
    edge = resample(own, 300)
    normals, probes = outward_normals(edge), fit_pose(other[::-1], own).apply(other[::-1])[ENDS:-ENDS]
    for _ in range(5):
        nearest, centre = abs(probes[:, None] - edge).argmin(axis=1), probes.mean()
        gaps = ((probes - edge[nearest]) * normals[nearest].conj()).real
        model = np.c_[rigid_slopes(probes - centre, normals[nearest]), np.ones(len(probes))]
        step = np.linalg.lstsq(model, -gaps, rcond=None)[0]
        probes = (probes - centre) * np.exp(1j * step[2]) + centre + complex(*step[:2])
    return float((gaps + model @ step).std() / abs(own[-1] - own[0]))


def median_misfit(pieces: tuple[Piece, ...], truth: dict) -> float | str:
    sides = assembled_sides(pieces, truth)
    misfits = [
        misfit(own[side], sides[beside][(side + 2) % 4])
        for (row, col), own in sides.items()
        for side, beside in ((1, (row, col + 1)), (2, (row + 1, col)))
        if beside in sides
    ]
    return round(100 * float(np.median(misfits)), 2) if misfits else ""


def measure_set(folder: Path) -> dict[str, object]:
    truth = json.loads((folder / "truth.json").read_text())
    flags = cv2.IMREAD_GRAYSCALE if folder.name == "white-1000" else cv2.IMREAD_COLOR
    decode = partial(decode_all, list_images([folder / "scan"]), flags)
    floor = min(measure_call(decode)[1].cpu for _ in range(2))
    findings, cost = measure_call(partial(read_inputs, [folder / "scan"]))
    return {
        "set": folder.name,
        "pieces": len(findings.pieces),
        "sections": len(findings.sections),
        "left out": len(findings.rejects) - len(findings.sections),
        "seam misfit %": median_misfit(findings.pieces, truth),
        "CPU s": cost.cpu,
        "× decoding": cost.cpu / floor,
    }


if __name__ == "__main__":
    cv2.setNumThreads(1)
    names = sys.argv[1:] or sorted(path.parent.name for path in SHARED.glob("data/*/truth.json"))
    print_table(measure_set(SHARED / "data" / name) for name in names)
