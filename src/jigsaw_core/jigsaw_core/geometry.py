"""Plane geometry. A point is the complex number x + iy, so a turn is a multiplication."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.complexfloating[Any, Any]]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
PointOrPoints = TypeVar("PointOrPoints", complex, Points)


@dataclass(frozen=True)
class Pose:
    """A rigid motion: turn anticlockwise by `angle` about the origin, then add `shift`."""

    shift: complex = 0j
    angle: float = 0.0

    @classmethod
    def from_numbers(cls, numbers: Sequence[float]) -> "Pose":
        x, y, angle = numbers
        return cls(complex(x, y), angle)

    def as_numbers(self) -> list[float]:
        """Return [x, y, angle], the form in which files hold a pose."""
        return [float(self.shift.real), float(self.shift.imag), float(self.angle)]

    def apply(self, points: PointOrPoints) -> PointOrPoints:
        return points * cmath.rect(1, self.angle) + self.shift

    def then(self, later: "Pose") -> "Pose":
        return Pose(later.apply(self.shift), wrap_angle(self.angle + later.angle))

    def inverse(self) -> "Pose":
        return Pose(-self.shift * cmath.rect(1, -self.angle), -self.angle)


def wrap_angle(angle: float) -> float:
    """Return the same direction in [-π, π)."""
    return (angle + cmath.pi) % cmath.tau - cmath.pi


def fit_pose(source: Points, target: Points) -> Pose:
    """Return the rigid motion that takes `source` nearest to `target`, point for point."""
    source_centre, target_centre = complex(source.mean()), complex(target.mean())
    angle = cmath.phase(np.vdot(source - source_centre, target - target_centre))
    return Pose(target_centre - source_centre * cmath.rect(1, angle), angle)


def as_points(pairs: ArrayLike) -> Points:
    """Turn (..., 2) coordinates into (...) points."""
    return np.ascontiguousarray(pairs, np.float64).view(np.complex128)[..., 0]


def as_pairs(points: ArrayLike) -> Floats:
    """Turn (...) points into (..., 2) coordinates."""
    return np.asarray(points, np.complex128)[..., None].copy().view(np.float64)


def signed_area(outline: Points) -> float:
    """Return a closed outline's area, positive when it runs from +x towards +y."""
    return float((np.vdot(outline[:-1], outline[1:]) + outline[-1].conjugate() * outline[0]).imag / 2)


def resample(curve: Points, count: int) -> Points:
    """Return `count` points evenly spaced along an open curve, both ends included."""
    travelled = np.zeros(len(curve))
    np.abs(curve[1:] - curve[:-1]).cumsum(out=travelled[1:])
    return np.interp(np.arange(count) / max(count - 1, 1) * travelled[-1], travelled, curve)


def spread_evenly(curves: Points, count: int, trim: Floats | float = 0.0) -> Points:
    """Resample many curves at once, along the last axis, less `trim` (..., 2) at each one's start and end."""
    joined = curves.ravel()
    travelled = np.append(0, np.abs(np.diff(joined)).cumsum(dtype=float))
    ends = travelled.reshape(curves.shape)[..., [0, -1]] + np.multiply(trim, [1, -1])
    return np.interp(np.linspace(ends[..., 0], ends[..., 1], count, axis=-1), travelled, joined)


def outward_normals(sides: Points) -> Points:
    """Return unit normals along the last axis, pointing out of a clockwise piece in a y-up frame."""
    tangents = np.gradient(sides, axis=-1)
    return 1j * tangents / np.maximum(np.abs(tangents), 1e-12)


def apply_homography(matrix: Floats, points: Points) -> Points:
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    x, y = points.real, points.imag
    return (complex(a, d) * x + complex(b, e) * y + complex(c, f)) * (1 / (g * x + h * y + i))


def bounds(points: Points) -> tuple[complex, complex]:
    x, y = points.real, points.imag
    return complex(x.min(), y.min()), complex(x.max(), y.max())


def contains(outline: Points, points: ArrayLike) -> Flags:
    """Say of a point, or of each of several, whether it lies inside."""
    polygon = as_pairs(outline).astype(np.float32)
    inside = [
        cv2.pointPolygonTest(polygon, pair, False) >= 0 for pair in as_pairs(points).reshape(-1, 2).tolist()
    ]
    return np.array(inside, bool).reshape(np.shape(points))


def resample_closed(outline: Points, count: int) -> Points:
    return resample(np.append(outline, outline[0]), count + 1)[:-1]


def rigid_slopes(arms: Points, normals: Points) -> Floats:
    """Return how far a small motion's x, y and angle each move points along their normals, as axis 1."""
    return np.stack([normals.real, normals.imag, (arms.conj() * normals).imag], axis=1)
