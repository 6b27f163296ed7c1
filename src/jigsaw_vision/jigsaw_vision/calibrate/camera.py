"""The camera on the gantry, from photos of a target that lies flat.

The gantry is the ruler. The target need only keep its shape, so its printed size does not matter.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from jigsaw_core.calibration import Lens, downward_homography
from jigsaw_core.calibration_target import BOARD, board_grid
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Points, apply_homography, as_pairs

# Expected errors, which weigh the kinds of evidence against each other.
_CORNER_ERROR = 0.01  # mm
_GANTRY_ERROR = 0.02  # mm
_DECENTRING = 0.05  # of the principal point, as a share of half the diagonal
_SIXTH_ORDER = 0.02
_PIXEL_ASPECT = 0.001
_USUAL_HEIGHT = 400.0  # mm; only where the search starts


@dataclass(frozen=True, eq=False)
class Shot:
    """One photo of the target."""

    corners: Points
    commanded: complex
    approach: complex = 0j  # ±1 ±1j: which way each axis last moved
    drop: float = 0.0  # below photo height

    def stood(self, backlash: complex) -> complex:
        return true_position(self.commanded, self.approach, backlash)


@dataclass(frozen=True, eq=False)
class CameraFit:
    """Lengths are in the target's plane, from the point straight below the lens."""

    lens: Lens
    tilt: complex
    rotation: float
    height: float
    backlash: complex
    strain: complex  # near the target, a move of d truly goes d + strain * conj(d): skew, and unequal axes

    def homography(self, centre: complex = 0j) -> Floats:
        return downward_homography(self.lens, self.tilt, self.rotation, centre, self.height)

    def to_plane(self, pixels: Points) -> Points:
        return apply_homography(self.homography(), self.lens.undistort(pixels))

    def locate(self, shots: Sequence[Shot]) -> tuple[Points, Points, Points]:
        """Return the target's middle on the table, its turn as a unit number, and its shape in each shot."""
        nearer = 1 - np.array([[shot.drop] for shot in shots]) / self.height
        corners = self.to_plane(np.array([shot.corners for shot in shots])) * nearer
        middles = corners.mean(axis=1)
        corners -= middles[:, None]
        turns = corners @ board_grid(BOARD)  # the board's rows run down the photo, and so along -y
        turns /= np.abs(turns)
        return middles + [shot.stood(self.backlash) for shot in shots], turns, corners / turns[:, None]

    def misfits(self, still: Sequence[Shot], moved: Sequence[Shot]) -> tuple[Points, Points]:
        """Return how much the target seems to change shape, and to move between the `still` shots."""
        middles, _, shapes = self.locate([*still, *moved])
        middles = middles[: len(still)] + self.strain * np.conj([shot.commanded for shot in still])
        return (shapes - shapes.mean(axis=0)).ravel(), middles - middles.mean()


class _Unknowns(NamedTuple):
    """In units that keep them nearly independent. Lens terms are measured at the photo's corner."""

    pixels_per_mm: float
    rotation: float
    tilt_x: float = 0.0
    tilt_y: float = 0.0
    backlash_x: float = 0.0
    backlash_y: float = 0.0
    strain_along: float = 0.0
    strain_across: float = 0.0
    aspect: float = 1.0
    k1: float = 0.0
    k2: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k3: float = 0.0
    centre_x: float = 0.0  # these three are held when the lens is known
    centre_y: float = 0.0
    corner_slope: float = 0.0  # half the diagonal over the focal length

    def camera(self, width: int, height: int) -> CameraFit:
        radius, slope = math.hypot(width, height) / 2, self.corner_slope
        focal = radius / slope
        matrix = np.array(
            [
                [focal, 0, (width - 1) / 2 + self.centre_x * radius],
                [0, focal * self.aspect, (height - 1) / 2 + self.centre_y * radius],
                [0, 0, 1],
            ]
        )
        distortion = np.array([self.k1, self.k2, self.p1, self.p2, self.k3]) / slope ** np.array(
            [2, 4, 1, 1, 6]
        )
        return CameraFit(
            Lens(width, height, matrix, distortion),
            complex(self.tilt_x, self.tilt_y),
            self.rotation,
            focal / self.pixels_per_mm,
            complex(self.backlash_x, self.backlash_y),
            complex(self.strain_along, self.strain_across),
        )


def true_position(commanded: complex, approach: complex, backlash: complex) -> complex:
    return commanded - complex(approach.real * backlash.real, approach.imag * backlash.imag) / 2


def rough_scale(shots: Sequence[Shot]) -> complex:
    """Return the gantry move, in mm, that shifts the picture one pixel to the left."""
    moves = np.array([shot.commanded - shots[0].commanded for shot in shots])
    shifts = np.array([shots[0].corners.mean() - shot.corners.mean() for shot in shots]).conj()
    if np.abs(shifts).max() < 1:
        raise InputError("the picture does not move with the gantry; the camera must ride on the head")
    (direct, mirrored), *_ = np.linalg.lstsq(np.c_[shifts, shifts.conj()], moves, rcond=None)
    if abs(mirrored) > abs(direct) / 10:
        raise InputError(
            "the picture is mirrored or stretched against the gantry; seen from above +y must be a quarter "
            "turn anticlockwise from +x, and both axes must move true millimetres"
        )
    return complex(direct)


def fit_camera(
    size: tuple[int, int], still: Sequence[Shot], moved: Sequence[Shot], known: Lens | None
) -> CameraFit:
    """Fit lens, perspective, scale and backlash together.

    The target lay in one place for the `still` shots; those from lower down give the focal length, unless
    the lens is `known`. The `moved` ones, turned, tell a stretched print from stretched pixels;
    without any, pixels are taken to be nearly square.
    """
    step = rough_scale([shot for shot in still if not shot.drop])
    radius = math.hypot(*size) / 2
    start = _Unknowns(1 / abs(step), cmath.phase(step), corner_slope=radius * abs(step) / _USUAL_HEIGHT)
    free = len(start)
    if known is not None:
        x, y = (known.matrix[:2, 2] - (np.array(size) - 1) / 2) / radius
        start = start._replace(centre_x=x, centre_y=y, corner_slope=radius / known.matrix[0, 0])
        free = start._fields.index("centre_x")

    def errors(values: Floats) -> Floats:
        unknowns = _Unknowns(*values, *start[free:])
        shape, place = unknowns.camera(*size).misfits(still, moved)
        # In the first guess's millimetres, or shrinking everything would look like a better fit.
        shape = shape * unknowns.pixels_per_mm * abs(step)
        priors = (
            complex(unknowns.centre_x, unknowns.centre_y) / _DECENTRING,
            unknowns.k3 / _SIXTH_ORDER,
            (unknowns.aspect - 1) / _PIXEL_ASPECT,
        )
        return as_pairs(np.concatenate([shape / _CORNER_ERROR, place / _GANTRY_ERROR, priors])).ravel()

    solved = least_squares(errors, start[:free], x_scale="jac", max_nfev=30)
    return _Unknowns(*solved.x, *start[free:]).camera(*size)
