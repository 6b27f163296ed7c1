"""A hand-held photo of a part that is already built: tilted, with side walls and shadows."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from jigsaw_core.geometry import Flags, Points, bounds
from jigsaw_sim.drawing.film import Film, lighting
from jigsaw_sim.drawing.look import SHADE
from jigsaw_sim.drawing.paint import Colour, blank, draw_face, fill, solid
from jigsaw_sim.puzzles.curves import scattered
from jigsaw_sim.puzzles.puzzle import Puzzle

TABLE = (96, 128, 160)

# Lengths are millimetres.
_THICKNESS = 1.9
_PLAY = 0.05  # σ of a piece's place in the built part
_MARGIN = 40.0  # of table round it
_SHADOW, _SHADOW_BLUR = 1.5, 0.5
_SHADOW_DEPTH, _HAND_SHADOW_DEPTH = 0.5, 0.3


@dataclass(frozen=True)
class HandCamera:
    """A pinhole camera that looks at a point of the table."""

    target: complex
    extent: complex  # the photo's width and height, in pixels
    pixels_per_mm: float  # at the target
    tilt: float  # radians from straight above
    lean: float = 0.0  # the direction of the tilt's axis
    roll: float = 0.0
    focal_length: float = 0.8  # in long sides of the photo

    @classmethod
    def showing(
        cls, points: Points, pixels_per_mm: float, tilt: float, rng: np.random.Generator
    ) -> "HandCamera":
        """Frame these points of the table, with a random lens and direction of tilt."""
        low, high = bounds(points)
        extent = np.round(((high - low) * (1 + tilt / 2) + 2 * _MARGIN * (1 + 1j)) * pixels_per_mm)
        lean, roll, focal_length = rng.uniform(0, 2 * np.pi), rng.normal(0, 0.03), rng.uniform(0.7, 1.1)
        return cls((low + high) / 2, complex(extent), pixels_per_mm, tilt, lean, roll, focal_length)

    def project(self, points: Points, depth: float = 0.0) -> Points:
        """Return the pixels of points that lie `depth` below the top faces."""
        flat = (points - self.target).conj() * np.exp(1j * self.roll)
        turn = Rotation.from_rotvec(self.tilt * np.array([np.cos(self.lean), np.sin(self.lean), 0]))
        x, y, z = (row[0] * flat.real + row[1] * flat.imag + row[2] * depth for row in turn.as_matrix())
        focal = self.focal_length * max(self.extent.real, self.extent.imag)
        return self.extent / 2 + focal * (x + 1j * y) / (z + focal / self.pixels_per_mm)


def write_built_part(
    puzzle: Puzzle, built: Flags, camera: HandCamera, path: Path, seed: int = 0, table: Colour = TABLE
) -> None:
    """Photograph the `built` pieces in their places."""
    rng = np.random.default_rng(seed)
    width, height = int(camera.extent.real), int(camera.extent.imag)
    shifts = scattered(rng, _PLAY, len(puzzle))

    def project(shift: complex, points: Points) -> Points:
        return camera.project(points + shift)

    outlines = (puzzle.outlines + shifts[:, None])[built]
    cast = blank(width, height, (255, 255, 255))
    for outline in camera.project(outlines + _SHADOW * np.exp(2j * np.pi * rng.random()), _THICKNESS):
        fill(cast, outline, solid((round(255 * (1 - _SHADOW_DEPTH)),) * 3))
    cast = cv2.GaussianBlur(cast, (0, 0), _SHADOW_BLUR * camera.pixels_per_mm)
    canvas = cv2.multiply(blank(width, height, table), cast, scale=1 / 255)
    for depth in (_THICKNESS, _THICKNESS / 2):
        for outline in camera.project(outlines, depth):
            fill(canvas, outline, solid(SHADE))
    for piece in np.flatnonzero(built).tolist():
        draw_face(canvas, puzzle, piece, partial(project, shifts[piece]))
    hand = cv2.resize(rng.normal(size=(3, 4)), (width // 8, height // 8), interpolation=cv2.INTER_CUBIC)
    light = lighting(1 - _HAND_SHADOW_DEPTH * (5 * hand).clip(0, 1), width, height)
    canvas = cv2.multiply(canvas, light, scale=1 / 255)
    path.write_bytes(Film(width, height, rng).develop(canvas))
