"""A solved real scan as a mock puzzle, to rehearse a job on."""

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, Pose, fit_pose
from jigsaw_core.pieces import Face
from jigsaw_core.solution import Assembly, Solution
from jigsaw_sim.drawing.paint import WHITE, blank, fill, printer
from jigsaw_sim.puzzles.cutter import PITCH
from jigsaw_sim.puzzles.puzzle import Puzzle
from jigsaw_sim.puzzles.true_fit import close_seams

_PRINT_STEP = 0.25  # mm a pixel


def rehearsal_puzzle(solution: Solution, staging: Area) -> tuple[Puzzle, list[Pose] | None]:
    """Return the largest assembly, and poses that lay it out as it was scanned if `staging` has room.

    Outlines in pixels are scaled to the cutter's piece size.
    """
    if not solution.assemblies or solution.assemblies[0].placements[0].piece.is_tile:
        raise InputError("a rehearsal needs a solved puzzle of shaped pieces")
    assembly = solution.assemblies[0]
    pieces = [placed.piece for placed in assembly.placements]
    scale = (
        1.0 if solution.findings.units == "mm" else PITCH / float(np.mean([piece.size for piece in pieces]))
    )
    cells = np.array([(placed.row, placed.col) for placed in assembly.placements])
    sides = close_seams(
        Puzzle(cells, scale * np.array([placed.layout_sides for placed in assembly.placements]))
    )
    puzzle = Puzzle(cells, sides, _reprint(assembly, sides))
    if not solution.findings.on_table:
        return puzzle, None

    scanned = np.array([placed.lying_sides for placed in assembly.placements])
    scanned += staging.centre - Area.around(scanned).centre
    if not staging.contains(Area.around(scanned).low):
        return puzzle, None
    return puzzle, [fit_pose(laid.ravel(), lying.ravel()) for laid, lying in zip(sides, scanned, strict=True)]


def _reprint(assembly: Assembly, sides: Points) -> Face | None:
    """Piece the picture together from the faces, if the scan has any."""
    if not any(placed.piece.face for placed in assembly.placements):
        return None
    bounds = Area.around(sides)
    size = bounds.size / _PRINT_STEP + (2 + 2j)
    picture = Face(
        blank(int(size.real), int(size.imag), WHITE), complex(bounds.x[0], bounds.y[1]), _PRINT_STEP
    )
    for placed, laid in zip(assembly.placements, sides, strict=True):
        if placed.piece.face:
            pixels = picture.to_pixels(laid.ravel())
            lying = placed.lying_sides.ravel()
            fill(picture.image, pixels, printer(placed.piece.face, lying, pixels))
    return picture
