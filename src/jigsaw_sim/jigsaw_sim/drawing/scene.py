"""The table as the mock's camera sees it."""

from functools import partial

import cv2
import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.calibration import Calibration
from jigsaw_core.geometry import Flags, Floats, Indices, Points, Pose, as_pairs
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Image
from jigsaw_sim.drawing.paint import blank, draw_face, fill, solid
from jigsaw_sim.mock.state import IN_THE_AIR
from jigsaw_sim.mock.surface import Surface
from jigsaw_sim.puzzles.curves import scattered

BACKDROP = (15, 14, 14)
_WALL = (52, 60, 68)  # cardboard in shade
_DUST = (130, 130, 130)
_DUST_PER_MM2 = 1 / 1500
_HAIR_SHARE = 0.1
_SPECK_STEP, _HAIR_STEP = 0.08, 1.2  # σ in mm between the points of each
_LONGEST_HAIR = 20.0
_DUST_POINTS = 5
_DUST_WIDTH = 0.12


class Scene:
    def __init__(self, machine: Machine, geometry: Calibration, surface: Surface, thickness: float) -> None:
        self._machine, self._geometry, self._surface, self._thickness = machine, geometry, surface, thickness
        self._backdrop = blank(geometry.lens.width, geometry.lens.height, BACKDROP)
        self._dust = _strew_dust(machine, np.random.default_rng([machine.mock.seed, 6]))

    def render(self, gantry: complex, z: float) -> Image:
        """Draw what is in view with the turning axis truly at `gantry`."""
        lens, surface = self._geometry.lens, self._surface
        floor = self._machine.heights.photo - z - self._machine.piece_thickness
        frame = np.add.outer(np.linspace(0, lens.width, 3), 1j * np.linspace(0, lens.height, 3))
        view = Area.around(self._geometry.raised(floor).to_table(frame, gantry))
        canvas = self._backdrop.copy()
        self._draw_dust(canvas, self._dust[_reaches(view, self._dust[:, 0], _LONGEST_HAIR)] - gantry, floor)
        pieces = np.flatnonzero(_reaches(view, surface.centres, surface.puzzle.radii))
        for level in range(surface.levels[pieces].max(initial=IN_THE_AIR) + 1):
            layer = pieces[surface.levels[pieces] == level]
            self._draw_layer(canvas, layer, gantry, floor + level * self._thickness)
        return canvas

    def _draw_dust(self, canvas: Image, offsets: Points, floor: float) -> None:
        specks = np.rint(as_pairs(self._geometry.project(offsets, floor))).astype(np.int32)
        width = max(1, round(_DUST_WIDTH * self._machine.mock.pixels_per_mm))
        cv2.polylines(canvas, list(specks), False, _DUST, width, cv2.LINE_AA)

    def _draw_layer(self, canvas: Image, pieces: Indices, gantry: complex, floor: float) -> None:
        """Draw the undersides first, so that side walls show wherever no face covers them."""
        geometry, surface = self._geometry, self._surface
        poses = [surface.pose(piece).then(Pose(-gantry)) for piece in pieces]
        layer = list(zip(pieces, poses, floor + geometry.table.under(surface.centres[pieces]), strict=True))
        for piece, pose, rise in layer:
            fill(canvas, project_at(geometry, pose, rise, surface.puzzle.outlines[piece]), solid(_WALL))
        for piece, pose, rise in layer:
            draw_face(
                canvas, surface.puzzle, piece, partial(project_at, geometry, pose, rise + self._thickness)
            )


def _reaches(view: Area, points: Points, reach: Floats | float) -> Flags:
    outside = np.abs(as_pairs(points - view.centre)) - as_pairs(view.size) / 2
    return outside.max(axis=1) < reach


def project_at(camera: Calibration, pose: Pose, rise: float, points: Points) -> Points:
    return camera.project(pose.apply(points), rise)


def _strew_dust(machine: Machine, rng: np.random.Generator) -> Points:
    """Return short random walks, which stay where they are from photo to photo."""
    travel = machine.travel
    count = int(travel.size.real * travel.size.imag * _DUST_PER_MM2)
    spots = rng.uniform(*travel.x, (count, 1)) + 1j * rng.uniform(*travel.y, (count, 1))
    steps = np.where(rng.random((count, 1)) < _HAIR_SHARE, _HAIR_STEP, _SPECK_STEP)
    walks = scattered(rng, 1, count, 1) + scattered(rng, 0.4, count, _DUST_POINTS)
    return spots + steps * walks.cumsum(axis=1)
