"""The calibration target, on the mock table or held in front of its camera."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from jigsaw_core.calibration import downward_homography
from jigsaw_core.calibration_target import Target
from jigsaw_core.geometry import Points, Pose, apply_homography
from jigsaw_core.machine import Machine
from jigsaw_sim.drawing.film import Film
from jigsaw_sim.drawing.look import BACKDROP
from jigsaw_sim.drawing.paint import blank, draw_face
from jigsaw_sim.drawing.scene import project_at
from jigsaw_sim.mock.hidden import hidden_machine
from jigsaw_sim.mock.table import MockTable
from jigsaw_sim.puzzles.curves import scattered
from jigsaw_sim.puzzles.puzzle import Puzzle

_THICKNESS = (0.6, 3.0)  # mm, from card to foam board
_PRINT_SCALE = (0.94, 1.02)  # such as "fit to page" gives
_FEED_ERROR = 0.005  # σ of the scale along the paper against that across it
_HAND_TILT = (0.2, 0.6)  # radians
_MISPLACEMENT = 12.0  # σ in mm from the middle of the staging area


def target_table(machine: Machine, target: Target | None = None, near: complex | None = None) -> MockTable:
    """Print the target at a slightly wrong size, mount it on some card, and lay it down by eye."""
    rng = np.random.default_rng([machine.mock.seed, 10])
    card = _print(target or Target(), rng.uniform(*_PRINT_SCALE), rng.normal(1, _FEED_ERROR))
    card = replace(card, thickness=rng.uniform(*_THICKNESS))
    middle = machine.staging.centre if near is None else near
    pose = Pose(middle + complex(scattered(rng, _MISPLACEMENT)), rng.uniform(-np.pi, np.pi))
    return MockTable.create(machine, card, poses=[pose])


def tilted_photos(machine: Machine, count: int) -> Iterator[bytes]:
    """Photograph the target by hand with the mock's camera, from several directions."""
    rng = np.random.default_rng([machine.mock.seed, 11])
    true, card = hidden_machine(machine).geometry, _print(Target(), 1, 1)
    film = Film(true.lens.width, true.lens.height, rng)
    for _ in range(count):
        tilt = cmath.rect(rng.uniform(*_HAND_TILT), rng.uniform(0, cmath.tau))
        view = downward_homography(true.lens, tilt, 0, 0j, true.camera_height * math.cos(abs(tilt)))
        aim = complex(apply_homography(view, np.array(complex(*true.lens.matrix[:2, 2]))))
        pose = Pose(aim + complex(scattered(rng, _MISPLACEMENT)), rng.uniform(-np.pi, np.pi))
        camera = replace(true, homography=view)
        canvas = blank(true.lens.width, true.lens.height, BACKDROP)
        draw_face(canvas, card, 0, partial(project_at, camera, pose, 0.0))
        yield film.develop(canvas)


def _print(target: Target, scale: float, feed: float) -> Puzzle:
    def printed(points: Points) -> Points:
        centred = points - target.size / 2
        return scale * (centred.real + 1j * feed * centred.imag)

    ink = target.dark_squares[:, None] + _rectangle(target.square * (1 + 1j), 4).ravel()
    return Puzzle(np.zeros((1, 2), np.intp), printed(_rectangle(target.size, 24))[None], ink=printed(ink))


def _rectangle(size: complex, points_a_side: int) -> Points:
    """Return four clockwise sides, with points enough for a lens to bend them."""
    corners = np.array([1j * size.imag, size, size.real, 0])
    return np.linspace(corners, np.roll(corners, -1), points_a_side, axis=1)
