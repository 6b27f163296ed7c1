"""What calibration measures: how pixels, the gantry and the cup relate."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyval

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Points, apply_homography, as_pairs, as_points

# A held piece turns rigidly with the cup, so a cup that is merely off centre (harmonic 1) misplaces
# nothing. Only the wobble of the axis itself does, and these are its lowest harmonics.
RUNOUT_HARMONICS = np.array([-1, 2])

DistortionModel = Literal["plumb_bob", "rational_polynomial", "equidistant"]
COEFFICIENT_COUNTS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}


@dataclass(frozen=True, eq=False)
class Lens:
    """A pinhole camera with one of the distortion models that ROS names, which are OpenCV's."""

    width: int
    height: int
    matrix: Floats  # (3, 3)
    distortion: Floats  # k1, k2, p1, p2, k3 and, if rational, k4 to k6; or k1 to k4 if equidistant
    model: DistortionModel = "plumb_bob"

    def distort(self, ideal: Points) -> Points:
        (fx, _, cx), (_, fy, cy), _ = self.matrix
        x, y = (ideal.real - cx) / fx, (ideal.imag - cy) / fy
        r2 = x * x + y * y
        if self.model == "equidistant":
            radius = np.maximum(np.sqrt(r2), 1e-12)
            angle = np.arctan(radius)
            gain, p1, p2 = angle / radius * polyval(angle**2, [1, *self.distortion]), 0.0, 0.0
        else:
            k1, k2, p1, p2, k3, *divisor = self.distortion
            gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
            gain = (gain / polyval(r2, [1, *divisor]) if divisor else gain) + 2 * (p1 * y + p2 * x)
        return fx * (x * gain + p2 * r2) + cx + 1j * (fy * (y * gain + p1 * r2) + cy)

    def undistort(self, pixels: Points) -> Points:
        # OpenCV stops after five iterations, which is early in the corners of a wide lens.
        return self._undistort_roughly(2 * pixels - self.distort(self._undistort_roughly(pixels)))

    def check_size(self, width: int, height: int, name: object) -> None:
        if (width, height) != (self.width, self.height):
            raise InputError(
                f"{name} has {width}×{height} pixels, but the calibration is for {self.width}×{self.height}; "
                "set the camera back or calibrate again"
            )

    def _undistort_roughly(self, pixels: Points) -> Points:
        pairs = as_pairs(pixels).reshape(-1, 1, 2)
        undistort = cv2.fisheye.undistortPoints if self.model == "equidistant" else cv2.undistortPoints
        ideal = undistort(pairs, self.matrix, self.distortion, P=self.matrix)
        return as_points(ideal).reshape(pixels.shape)


@dataclass(frozen=True, eq=False)
class HeightMap:
    """The bare table's z on a regular grid of gantry positions."""

    origin: complex
    pitch: float
    heights: Floats  # (rows along +y, columns along +x)

    def at(self, xy: complex) -> float:
        return float(self.under(np.asarray(xy, complex)))

    def under(self, points: Points) -> Floats:
        """Interpolate between the nodes, and hold the edge's value beyond them."""
        cell = (points - self.origin) / self.pitch
        rows, cols = self.heights.shape
        x, y = np.minimum(np.maximum(cell.real, 0), cols - 1), np.minimum(np.maximum(cell.imag, 0), rows - 1)
        col, row = x.astype(np.intp), y.astype(np.intp)
        next_col, next_row = np.minimum(col + 1, cols - 1), np.minimum(row + 1, rows - 1)
        near, far = (
            self.heights[each, col] * (1 - x + col) + self.heights[each, next_col] * (x - col)
            for each in (row, next_row)
        )
        return near + (far - near) * (y - row)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Valid for photos taken at the machine's photo height, of points on the pieces' top faces."""

    lens: Lens
    homography: Floats  # undistorted pixels to millimetres from the turning axis, where the table's z is 0
    camera_centre: complex  # the point straight below the lens, from the turning axis
    camera_height: float  # of the lens above the pieces' faces
    backlash: complex  # lost motion in x and y: each axis stops half of it short of its target
    runout: Points  # the size and phase of each of RUNOUT_HARMONICS
    table: HeightMap
    piece_thickness: float = 0.0  # of the pieces whose faces all this describes

    def to_table(self, pixels: Points, gantry: complex) -> Points:
        """Place a photo's pixels on the table, given where the gantry truly stood."""
        level = apply_homography(self.homography, self.lens.undistort(pixels))
        rise = self.table.under(gantry + level)
        return gantry + level - (level - self.camera_centre) * (rise / self.camera_height)

    def to_pixels(self, points: Points, gantry: complex) -> Points:
        return self.project(points - gantry, self.table.under(points))

    def project(self, offsets: Points, rise: Floats | float) -> Points:
        """Return the pixels of points at `offsets` from the turning axis and `rise` above the faces."""
        level = self.camera_centre + (offsets - self.camera_centre) / (1 - rise / self.camera_height)
        return self.lens.distort(apply_homography(np.linalg.inv(self.homography), level))

    def raised(self, rise: float) -> "Calibration":
        """Return the calibration for faces that are `rise` nearer to the lens."""
        shrink = rise / self.camera_height
        x, y = shrink * as_pairs(self.camera_centre)
        towards_centre = np.array([[1 - shrink, 0, x], [0, 1 - shrink, y], [0, 0, 1]])
        return replace(
            self, homography=towards_centre @ self.homography, camera_height=self.camera_height - rise
        )

    def for_thickness(self, thickness: float) -> "Calibration":
        return replace(self.raised(thickness - self.piece_thickness), piece_thickness=thickness)

    def cup_offset(self, angle: float) -> complex:
        """Return how far from its commanded place the cup holds a piece, at this angle."""
        return complex(np.sum(self.runout * np.exp(1j * RUNOUT_HARMONICS * angle)))


def field_of_view(calibration: Calibration) -> Area:
    """Return a rectangle of table that a photo wholly shows, relative to the gantry."""
    right, bottom = calibration.lens.width - 1, (calibration.lens.height - 1) * 1j
    corners = np.array([0, right, right + bottom, bottom])
    borders = calibration.to_table(np.linspace(corners, np.roll(corners, -1), 9, axis=1), 0j)
    # Sorting finds the left, right, lower and upper border however the camera is mounted.
    x, y = (values[np.argsort(values.mean(axis=1))] for values in (borders.real, borders.imag))
    return Area((float(x[0].max()), float(x[-1].min())), (float(y[0].max()), float(y[-1].min())))


def downward_homography(lens: Lens, tilt: complex, rotation: float, centre: complex, height: float) -> Floats:
    """Return the homography of a camera `height` above `centre`.

    Image right is `rotation` anticlockwise from +x, and the lens looks `tilt` radians off the vertical,
    towards the direction of that number in the image's frame with y up.
    """
    lean = cv2.Rodrigues(np.array([tilt.imag, -tilt.real, 0.0]))[0]
    turn = cv2.Rodrigues(np.array([0.0, 0.0, rotation]))[0]
    rays = turn @ lean @ np.diag([1, -1, -1]) @ np.linalg.inv(lens.matrix)
    return np.array([[height, 0, -centre.real], [0, height, -centre.imag], [0, 0, -1]]) @ rays
