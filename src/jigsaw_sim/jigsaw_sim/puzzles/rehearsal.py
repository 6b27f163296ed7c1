"""A solved real scan as a mock puzzle, to rehearse a job on."""

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.contacts import find_contacts
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, Pose, fit_pose, outward_normals
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.pieces import Face
from jigsaw_core.solution import Assembly, Solution
from jigsaw_sim.drawing.paint import WHITE, blank, fill, printer
from jigsaw_sim.mock.roughness import roughness_of
from jigsaw_sim.puzzles.curves import scattered
from jigsaw_sim.puzzles.cutter import PITCH
from jigsaw_sim.puzzles.puzzle import Puzzle
from jigsaw_sim.puzzles.true_fit import close_seams

_PRINT_STEP = 0.25  # mm a pixel
_ERROR_WAVES = 12  # round an outline, at most


def rehearsal_puzzle(solution: Solution, mock: MockSettings) -> Puzzle:
    """Return the largest assembly. Outlines in pixels are scaled to the cutter's piece size.

    The pieces keep their scanned outlines, but lie where their true shapes interlock.
    """
    if not solution.assemblies or solution.assemblies[0].placements[0].piece.is_tile:
        raise InputError("a rehearsal needs a solved puzzle of shaped pieces")
    assembly = solution.assemblies[0]
    pieces = [placed.piece for placed in assembly.placements]
    scale = (
        1.0 if solution.findings.units == "mm" else PITCH / float(np.mean([piece.size for piece in pieces]))
    )
    cells = np.array([(placed.row, placed.col) for placed in assembly.placements])
    scanned = scale * np.array([placed.layout_sides for placed in assembly.placements])
    true = scanned + _outline_errors(
        scanned, roughness_of(mock).outline_error, np.random.default_rng([mock.seed, 16])
    )
    closed = close_seams(Puzzle(cells, true))
    sides = np.array(
        [fit_pose(a.ravel(), b.ravel()).apply(own) for a, b, own in zip(true, closed, scanned, strict=True)]
    )
    touching = None if assembly.has_grid else find_contacts(sides.reshape(len(sides), -1)).across
    return Puzzle(cells, sides, _reprint(assembly, sides), touching=touching)


def scanned_poses(solution: Solution, puzzle: Puzzle, staging: Area) -> list[Pose]:
    """Return poses that lay a rehearsal's pieces in the staging area as they were scanned."""
    scanned = np.array([placed.lying_sides for placed in solution.assemblies[0].placements])
    scanned += staging.centre - Area.around(scanned).centre
    if not (solution.findings.on_table and staging.contains(Area.around(scanned).low)):
        raise InputError("only a gantry's scan that fits the staging area can be laid out as it was scanned")
    return [fit_pose(laid.ravel(), lying.ravel()) for laid, lying in zip(puzzle.sides, scanned, strict=True)]


def _outline_errors(sides: Points, rms: float, rng: np.random.Generator) -> Points:
    """Return smooth errors across each outline."""
    around = (np.arange(4)[:, None] + np.linspace(0, 1, sides.shape[-1])) * np.pi / 2
    waves = np.exp(1j * np.arange(1, _ERROR_WAVES + 1)[:, None, None] * around)
    sizes = scattered(rng, rms / _ERROR_WAVES**0.5, len(sides), _ERROR_WAVES)
    return np.tensordot(sizes, waves, 1).real * outward_normals(sides)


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
