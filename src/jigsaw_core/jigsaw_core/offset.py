"""Small rigid motions with their uncertainty."""

import cmath
from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Pose


@dataclass(frozen=True)
class Offset:
    """A Gaussian estimate of a small motion: x, y, and the angle about some point."""

    mean: Floats  # (3,)
    covariance: Floats  # (3, 3)

    @property
    def spread(self) -> float:
        """The standard deviation of the position, in its least certain direction."""
        return float(np.linalg.eigvalsh(self.covariance[:2, :2])[-1] ** 0.5)


def motion_about(point: complex, offset: Floats) -> Pose:
    x, y, angle = map(float, offset)
    return Pose(point + complex(x, y) - point * cmath.rect(1, angle), angle)
