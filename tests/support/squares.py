"""A solution built by hand, for tests of files and reports that need no solver."""

from dataclasses import replace

import numpy as np

from jigsaw_core.geometry import Pose, resample
from jigsaw_core.pieces import Face, Findings, Piece, Reject, SkippedPhoto
from jigsaw_core.solution import Assembly, Join, Loose, Placement, Solution

SIZE = 20
COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 255, 255)]


def square_piece(number, photo):
    """A one-colour square that lies 30 units to the right of the one before."""
    left = 30 * number + 5
    corners = left - 5j + SIZE * np.array([0, 1, 1 - 1j, -1j, 0])
    sides = np.array([resample(corners[side : side + 2], 8) for side in range(4)])
    face = Face(np.full((SIZE, SIZE, 3), COLOURS[number], np.uint8), left + 0.5 - 5.5j, 1 + 0j)
    return Piece(number, photo, corners[:4].conj(), sides, (True,) * 4, complex(corners[:4].mean()), face)


def three_of_four(photo="photos/a.png"):
    """Three pieces of a 2×2, each given a quarter turn, with one loose piece and one of each leftover."""
    pieces = tuple(square_piece(number, photo) for number in range(4))
    turn = Pose(0j, np.pi / 2)
    placements = tuple(
        Placement(piece, row, col, 1, turn.then(Pose(SIZE * complex(col, -row) - turn.apply(piece.grip))))
        for piece, (row, col) in zip(pieces, [(0, 0), (0, 1), (1, 0)], strict=False)
    )
    figure = replace(pieces[3], four_sided=False, corner_candidates=pieces[3].corners[:3], face_down=True)
    pieces = (*pieces[:3], figure)
    blob = np.array([0, 4, 4 + 4j, 4j])
    findings = Findings(
        pieces,
        "px",
        rejects=(Reject(photo, blob, blob.conj(), "two pieces touch", "section", (blob / 2,), figure.face),),
        skipped=(SkippedPhoto(f"{photo}.gone", f"{photo}.gone is cut short"),),
    )
    assembly = Assembly(2, 2, placements, (Join((0, 1), (2, 0), 0.99), Join((0, 2), (3, 1), 0.98)))
    return Solution(
        findings, (assembly,), (Loose(pieces[3], "fits nowhere"),), (Join((1, 3), (3, 0), 0.4),), 0.2
    )
