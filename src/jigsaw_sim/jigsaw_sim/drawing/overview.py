"""A picture of the pieces on the table, for people."""

from functools import partial

import cv2
import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Points, Pose, as_pairs
from jigsaw_core.pieces import Face, Image
from jigsaw_sim.drawing.look import CARDBOARD
from jigsaw_sim.drawing.paint import Colour, blank, draw_face, fill, solid
from jigsaw_sim.mock.surface import Surface

_LONGEST_SIDE = 2400  # pixels
_FINEST_STEP = 0.25  # mm a pixel
_MARGIN = 10.0
_STRIP = (95, 140, 180)
_STRIP_WIDTH = 8.0
_RIDING = (60, 60, 240)


def draw_overview(surface: Surface, table: Colour) -> Image:
    """Show every piece from straight above, with riding pieces outlined in red."""
    lying = surface.near(0j, np.inf)
    shown = Area.around(surface.centres).grown(float(surface.puzzle.radii.max()) + _MARGIN)
    step = max(_FINEST_STEP, max(shown.size.real, shown.size.imag) / _LONGEST_SIDE)
    canvas = blank(int(shown.size.real / step), int(shown.size.imag / step), table)
    view = Face(canvas, complex(shown.x[0], shown.y[1]), step)

    def project(pose: Pose, points: Points) -> Points:
        return view.to_pixels(pose.apply(points))

    def stroke(points: Points, colour: tuple[int, int, int], width: int) -> None:
        pixels = np.rint(as_pairs(view.to_pixels(points))).astype(np.int32)
        cv2.polylines(canvas, [pixels], False, colour, width, cv2.LINE_AA)

    if strips := surface.strips:
        bend, far = strips.corner - strips.inward * _STRIP_WIDTH / 2, 2 * strips.area.centre - strips.corner
        ends = [complex(far.real, bend.imag), bend, complex(bend.real, far.imag)]
        stroke(np.array(ends), _STRIP, int(_STRIP_WIDTH / step) + 1)
    for piece in lying:
        if surface.pieces["face_down"][piece]:
            fill(canvas, view.to_pixels(surface.outline(piece)), solid(CARDBOARD))
        else:
            draw_face(canvas, surface.puzzle, piece, partial(project, surface.pose(piece)))
        if surface.levels[piece] > 0:
            stroke(surface.outline(piece), _RIDING, 2)
    return canvas
