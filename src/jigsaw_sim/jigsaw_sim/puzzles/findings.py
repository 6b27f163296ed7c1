"""What vision would find on a heap of cut pieces, with the truth, and without the cost of photos."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Indices, Points, Pose, outward_normals, spread_evenly
from jigsaw_core.pieces import Face, Findings, Piece
from jigsaw_core.solution import STEPS, Placement, Solution
from jigsaw_sim.drawing.paint import blank, draw_face
from jigsaw_sim.puzzles.curves import chunks, inland_points, scattered
from jigsaw_sim.puzzles.puzzle import NO_PIECE, Puzzle

OUTLINE_NOISE = 0.04  # mm across a side: true seams of the real 1000-piece scan disagree by √2 times this
_NOISE_REACH = 0.03  # the share of a side over which that error is alike
_FACE_STEP = 0.25  # mm a pixel
_BACKDROP = (16, 16, 16)
_SPACING = 2.2  # between pieces, in radii


@dataclass(frozen=True, eq=False)
class Truth:
    """Where each found piece belongs, by its id."""

    puzzles: Indices
    cells: Indices  # (n, 2) row and column
    top_sides: Indices

    @property
    def joins(self) -> int:
        """How many joins the pieces allow."""
        present = set(zip(self.puzzles.tolist(), *self.cells.T.tolist(), strict=True))
        return sum(
            ((box, row + 1, col) in present) + ((box, row, col + 1) in present) for box, row, col in present
        )

    def count_joins(self, solution: Solution) -> tuple[int, int]:
        """Count the right and the wrong joins between neighbouring cells."""
        verdicts = []
        for assembly in solution.assemblies:
            board = assembly.by_cell
            for (row, col), placed in board.items():
                for side, cell in ((1, (row, col + 1)), (2, (row + 1, col))):
                    if cell in board:
                        verdicts.append(self._belongs_across(placed, side, board[cell]))
        return sum(verdicts), len(verdicts) - sum(verdicts)

    def is_perfect(self, solution: Solution) -> bool:
        return self.count_joins(solution) == (self.joins, 0)

    def _belongs_across(self, placed: Placement, side: int, other: Placement) -> bool:
        a, b = placed.piece.id, other.piece.id
        turn = (placed.top_side - self.top_sides[a]) % 4
        return bool(
            self.puzzles[a] == self.puzzles[b]
            and turn == (other.top_side - self.top_sides[b]) % 4
            and tuple(self.cells[b] - self.cells[a]) == STEPS[(side + turn) % 4]
        )


def simulate_findings(
    *puzzles: Puzzle, seed: int = 0, noise: float = OUTLINE_NOISE, remove: int = 0, upright: bool = False
) -> tuple[Findings, Truth]:
    """Shuffle the puzzles' pieces together, lose `remove` of them, and lay the rest out apart."""
    rng = np.random.default_rng(seed)
    heap = [(box, piece) for box, puzzle in enumerate(puzzles) for piece in range(len(puzzle))]
    heap = [heap[index] for index in rng.permutation(len(heap))[remove:]]
    angles = np.zeros(len(heap)) if upright else rng.uniform(-np.pi, np.pi, len(heap))
    top_sides = np.zeros(len(heap), np.intp) if upright else rng.integers(4, size=len(heap))
    row, col = np.divmod(np.arange(len(heap)), int(np.sqrt(len(heap))) + 1)
    spots = (col + 0.5 - 1j * (row + 0.5)) * _SPACING * max(puzzle.radii.max() for puzzle in puzzles)

    pieces: list[Piece] = []
    for chunk in chunks(len(heap)):
        sides = _roughen(np.array([puzzles[box].sides[piece] for box, piece in heap[chunk]]), noise, rng)
        for (box, piece), rough, grip in zip(heap[chunk], sides, inland_points(sides), strict=True):
            number, puzzle = len(pieces), puzzles[box]
            pose = Pose(-puzzle.centres[piece]).then(Pose(spots[number], angles[number]))
            order = np.arange(4) - top_sides[number]
            laid = pose.apply(rough[order])
            straight = tuple((puzzle.has_grid & (puzzle.neighbours[piece, order] == NO_PIECE)).tolist())
            face = _face(puzzle, piece, pose)
            corners = laid[:, 0].conj() / _FACE_STEP
            pieces.append(
                Piece(
                    number,
                    "simulated",
                    corners,
                    laid,
                    straight,
                    pose.apply(complex(grip)),
                    face,
                    puzzle.has_grid,
                )
            )
    cells = np.array([puzzles[box].cells[piece] for box, piece in heap])
    return Findings(tuple(pieces), "mm"), Truth(np.array([box for box, _ in heap]), cells, top_sides)


def _roughen(sides: Points, noise: float, rng: np.random.Generator) -> Points:
    """Add smooth errors across each side, and misplace the corners along with the points near them."""
    count = sides.shape[-1]
    along = np.linspace(0, 1, count)
    bumps = np.exp(
        -0.5 * ((along - np.arange(0, 1 + _NOISE_REACH, _NOISE_REACH)[:, None]) / _NOISE_REACH) ** 2
    )
    across = rng.normal(0, noise, (len(sides), 4, len(bumps))) @ (bumps / np.linalg.norm(bumps, axis=0))
    rough = sides + across * outward_normals(sides)
    corners = sides[..., :1] + scattered(rng, noise, len(sides), 4, 1)
    pull = np.exp(-along / _NOISE_REACH)
    rough += (corners - rough[..., :1]) * pull + (np.roll(corners, -1, axis=1) - rough[..., -1:]) * pull[::-1]
    return spread_evenly(rough, count)


def _face(puzzle: Puzzle, piece: int, pose: Pose) -> Face | None:
    if puzzle.picture is None:
        return None
    half = int(puzzle.radii[piece] / _FACE_STEP) + 2
    origin = pose.apply(complex(puzzle.centres[piece])) + half * _FACE_STEP * (-1 + 1j)
    face = Face(blank(2 * half + 1, 2 * half + 1, _BACKDROP), origin, _FACE_STEP)
    draw_face(face.image, puzzle, piece, lambda points: face.to_pixels(pose.apply(points)))
    return face
