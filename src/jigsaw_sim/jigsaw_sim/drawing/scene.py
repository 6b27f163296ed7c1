"""The table as the mock's camera sees it."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from jigsaw_core import raster
from jigsaw_core.area import Area
from jigsaw_core.calibration import Calibration
from jigsaw_core.contacts import FREE
from jigsaw_core.geometry import Flags, Floats, Indices, Points, Pose, as_pairs
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Image
from jigsaw_sim.drawing.look import CARDBOARD, SHADE, look_of
from jigsaw_sim.drawing.paint import INK, Paint, blank, face_paint, fill, printer, solid
from jigsaw_sim.mock.state import IN_THE_AIR
from jigsaw_sim.mock.surface import Surface
from jigsaw_sim.puzzles.curves import scattered

_SHADOW_DEPTH = 0.4  # of the light
_PENUMBRA = 0.2  # σ in mm
_SEAM_REACH = 0.2  # mm beyond each of two faces, which closes their seam
_GLARE_WIDTH = 0.12  # σ as a share of a photo's width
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
        self._look = look_of(machine.mock)
        self._backdrop = blank(geometry.lens.width, geometry.lens.height, self._look.table)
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
        """Draw from the shadows up, so that each shows wherever nothing higher covers it."""
        geometry, surface, puzzle = self._geometry, self._surface, self._surface.puzzle
        heights = 1 - surface.pieces["sunk"][pieces]  # in thicknesses, above this layer's floor
        floors, faces = [], []
        for piece, base, height in zip(
            pieces, floor + geometry.table.under(surface.centres[pieces]), heights, strict=True
        ):
            pose = surface.pose(piece).then(Pose(-gantry))
            floors.append(partial(project_at, geometry, pose, base))
            faces.append(partial(project_at, geometry, pose, base + height * self._thickness))
        feet = [project(surface.shape(piece)) for piece, project in zip(pieces, floors, strict=True)]
        if self._look.shadow:
            self._cast_shadows(canvas, feet, heights)
        for foot in feet:
            fill(canvas, foot, solid(self._look.wall))
        if self._look.wall != SHADE:
            for piece, project in zip(pieces, faces, strict=True):
                self._draw_seams(canvas, piece, project)
        for piece, project in zip(pieces, faces, strict=True):
            pixels = project(surface.shape(piece))
            if surface.pieces["face_down"][piece]:
                fill(canvas, pixels, solid(CARDBOARD))
            elif puzzle.ink is None:
                fill(canvas, pixels, self._glossy(face_paint(puzzle, piece, pixels)))
            else:  # a calibration target, on matt paper
                fill(canvas, pixels, face_paint(puzzle, piece, pixels))
                fill(canvas, project(puzzle.ink), solid(INK))

    def _cast_shadows(self, canvas: Image, feet: list[Points], heights: Floats) -> None:
        scale, mask = self._machine.mock.pixels_per_mm, np.zeros(canvas.shape[:2], np.uint8)
        for foot, height in zip(feet, heights, strict=True):
            for share in (0.5, 1.0):
                raster.fill(mask, foot + share * height * scale * self._look.shadow, 255 * _SHADOW_DEPTH)
        width = round(_PENUMBRA * scale * 12**0.5) | 1
        cv2.multiply(canvas, cv2.merge([255 - cv2.blur(mask, (width, width))] * 3), canvas, 1 / 255)

    def _draw_seams(self, canvas: Image, piece: int, project: Callable[[Points], Points]) -> None:
        """Close the gaps to the neighbours that a piece sits among, with its own print in shade."""
        surface, contacts, contrast = self._surface, self._surface.contacts, self._look.seam_contrast
        across, sunk = contacts.across[piece], surface.pieces["sunk"] > 0
        beside = (surface.groups[across] == surface.groups[piece]) | sunk[across] | sunk[piece]
        in_place = np.abs(surface.centres[across] - surface.pose(piece).apply(surface.puzzle.centres[across]))
        closed = (across != FREE) & beside & (in_place < 1) & (surface.levels[across] != IN_THE_AIR)
        if closed.any():
            closed |= np.roll(closed, 1) | np.roll(closed, -1)
            outline = contacts.points[piece] + _SEAM_REACH * np.where(closed, 1, -1) * contacts.normals[piece]
            pixels, picture = project(outline), surface.puzzle.picture
            face = self._glossy(
                printer(picture, outline, pixels) if picture else face_paint(surface.puzzle, piece, pixels)
            )

            def shaded(corner: complex, width: int, height: int) -> Image:
                shade = blank(width, height, SHADE)
                return cv2.addWeighted(face(corner, width, height), 1 - contrast, shade, contrast, 0)

            fill(canvas, pixels, shaded)

    def _glossy(self, paint: Paint) -> Paint:
        """Add the lamp's reflection, which stays at one place in every photo."""
        look, lens = self._look, self._geometry.lens
        lamp, spread = (
            complex(look.glare_at.real * lens.width, look.glare_at.imag * lens.height),
            _GLARE_WIDTH * lens.width,
        )

        def with_glare(corner: complex, width: int, height: int) -> Image:
            x, y = (
                np.exp(-0.5 * ((start + np.arange(count, dtype=np.float32)) / spread) ** 2)
                for start, count in (((corner - lamp).real, width), ((corner - lamp).imag, height))
            )
            face, glare = paint(corner, width, height), (look.glare * np.outer(y, x)).astype(np.float32)
            return (
                cv2.blendLinear(np.full_like(face, 255), face, glare, 1 - glare)
                if glare.max() > 0.004
                else face
            )

        return with_glare if look.glare else paint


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
