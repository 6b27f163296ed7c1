"""What calibration measures: how pixels, the gantry and the cup relate."""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, apply_homography, as_pairs, as_points


@dataclass(frozen=True, eq=False)
class Lens:
    """A pinhole camera with OpenCV's distortion model (ROS's plumb_bob)."""

    width: int
    height: int
    matrix: Floats  # (3, 3)
    distortion: Floats  # k1, k2, p1, p2, k3

    def undistort(self, pixels: Points) -> Points:
        pairs = as_pairs(pixels).reshape(-1, 1, 2)
        ideal = cv2.undistortPoints(pairs, self.matrix, self.distortion, None, None, self.matrix)
        return as_points(ideal).reshape(pixels.shape)


@dataclass(frozen=True, eq=False)
class HeightMap:
    """The bare table's z on a regular grid of gantry positions."""

    origin: complex
    pitch: float
    heights: Floats  # (rows along +y, columns along +x)

    def at(self, xy: complex) -> float:
        cell = (xy - self.origin) / self.pitch
        rows, cols = self.heights.shape
        column = [np.interp(cell.real, np.arange(cols), row) for row in self.heights]
        return float(np.interp(cell.imag, np.arange(rows), column))


@dataclass(frozen=True, eq=False)
class Calibration:
    """Valid for photos taken at the machine's photo height, of points on the pieces' top faces."""

    lens: Lens
    homography: Floats  # undistorted pixels to millimetres from the gripper's turning axis
    camera_centre: complex  # the point straight below the lens, from the turning axis
    camera_height: float  # of the lens above the pieces' faces
    backlash: complex  # lost motion in x and y: each axis stops half of it short of its target
    runout: complex  # the cup's centre from the turning axis, at angle 0
    table: HeightMap

    def to_table(self, pixels: Points, gantry: complex) -> Points:
        """Place a photo's pixels on the table, given where the gantry truly stood."""
        return gantry + apply_homography(self.homography, self.lens.undistort(pixels))

    def cup_offset(self, angle: float) -> complex:
        return self.runout * cmath.rect(1, angle)
