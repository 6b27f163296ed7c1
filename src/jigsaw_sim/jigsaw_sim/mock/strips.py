"""Registration strips: two stops in an L, which square up whatever is pushed into them."""

import math
from dataclasses import dataclass

import numpy as np

from jigsaw_core.area import Area, diagonal
from jigsaw_core.geometry import Points, Pose

_SQUARES_UP_WITHIN = math.radians(5)


@dataclass(frozen=True)
class TrueStrips:
    corner: complex
    area: Area  # the assembly area, along two of whose edges they run

    @property
    def inward(self) -> complex:
        """The signs of x and y that lead away from the strips."""
        return diagonal(self.area.centre - self.corner)

    def overlap(self, points: Points) -> tuple[float, float]:
        """Return how far the points reach into each strip; negative where they stop short."""
        beyond = self.corner - points
        return float((beyond.real * self.inward.real).max()), float((beyond.imag * self.inward.imag).max())

    def stop(self, outlines: Points, pose: Pose, motion: Pose) -> Pose:
        """Return the motion that is left, when outlines on the table that lie at `pose` are pushed."""
        pressed = np.array(self.overlap(motion.apply(outlines))) > 0
        if not pressed.any():
            return motion
        skew = math.remainder(pose.angle + motion.angle, math.pi / 2)
        if abs(skew) < _SQUARES_UP_WITHIN:
            middle = complex(outlines.mean())
            motion = Pose(-middle).then(Pose(motion.apply(middle), motion.angle - skew))
        depth = np.array(self.overlap(motion.apply(outlines)))
        x, y = np.where(pressed, depth, depth.clip(0))
        return Pose(motion.shift + complex(x * self.inward.real, y * self.inward.imag), motion.angle)
