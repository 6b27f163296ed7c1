"""What a real box holds: more than one puzzle, too few pieces, and pieces face down or on top of others."""

import cmath
from dataclasses import replace

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.contacts import find_contacts
from jigsaw_core.geometry import Pose
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.pieces import Face
from jigsaw_sim.drawing.paint import WHITE, blank, fill, printer
from jigsaw_sim.mock.surface import Surface
from jigsaw_sim.puzzles.cutter import PITCH, puzzle_for
from jigsaw_sim.puzzles.puzzle import Puzzle

_SEEDS_APART = 1_000_003
_OVERLAP = (0.5, 1.1)  # how far a piece's centre lies from that of the one beneath, in radii


def boxed_pieces(mock: MockSettings) -> Puzzle:
    """Cut the box's puzzles, side by side in one frame, and lose the missing pieces."""
    heap = mock.heap
    puzzles = [puzzle_for(replace(mock, seed=mock.seed + n * _SEEDS_APART)) for n in range(heap.puzzles)]
    if heap.puzzles == 1 and not heap.missing:
        return puzzles[0]
    step = Area.around(puzzles[0].sides).size.real + PITCH
    sides = np.concatenate([puzzle.sides + n * step for n, puzzle in enumerate(puzzles)])
    kept = np.sort(
        np.random.default_rng([mock.seed, 13]).permutation(len(sides))[: max(1, len(sides) - heap.missing)]
    )
    cells = np.concatenate(
        [puzzle.cells + np.array([0, n * (puzzle.grid[1] + 1)]) for n, puzzle in enumerate(puzzles)]
    )
    touching = None if puzzles[0].has_grid else find_contacts(sides[kept].reshape(len(kept), -1)).across
    return Puzzle(cells[kept], sides[kept], _joined_print(puzzles, step), touching=touching)


def _joined_print(puzzles: list[Puzzle], step: float) -> Face | None:
    if (first := puzzles[0].picture) is None:
        return None
    bounds, pixel = Area.around(puzzles[0].sides).grown(PITCH / 4), abs(first.step)
    width, height = int(len(puzzles) * step / pixel), int(bounds.size.imag / pixel)
    joined = Face(blank(width, height, WHITE), complex(bounds.x[0], bounds.y[1]), pixel)
    for number, puzzle in enumerate(puzzles):
        assert puzzle.picture
        pixels = joined.to_pixels(bounds.corners + number * step)
        fill(joined.image, pixels, printer(puzzle.picture, bounds.corners, pixels))
    return joined


def tumble(surface: Surface, mock: MockSettings) -> None:
    """Turn some of the scattered pieces face down, and drop some on top of others."""
    rng, lying = np.random.default_rng([mock.seed, 14]), np.flatnonzero(surface.levels == 0)
    count = len(lying)
    for piece in rng.permutation(lying)[: round(mock.heap.face_down * count)]:
        surface.turn_over(piece)
    order, pairs = rng.permutation(lying), min(round(mock.heap.overlapping * count), count // 2)
    for piece, beneath in zip(order[:pairs], order[pairs : 2 * pairs], strict=True):
        reach = rng.uniform(*_OVERLAP) * surface.puzzle.radii[beneath]
        spot = surface.centres[beneath] + cmath.rect(reach, rng.uniform(0, cmath.tau))
        pose = surface.pose(piece).then(Pose(complex(spot - surface.centres[piece])))
        surface.lift(piece)
        surface.lay(piece, surface.landing(piece, pose))
