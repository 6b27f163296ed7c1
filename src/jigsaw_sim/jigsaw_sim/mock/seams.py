"""The mock's seating rule: how far off each seam lets a piece come down."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.contacts import Contacts
from jigsaw_core.geometry import Points, Pose
from jigsaw_sim.mock.roughness import Roughness

SNAP_TOLERANCES = (0.13, 0.38)  # mm across a seam


@dataclass(frozen=True, eq=False)
class Seam:
    other: int
    ends: Points  # its outermost points, in the puzzle's frame
    direction: complex
    across: float  # tolerances
    along: float

    def misses(self, motion: Pose) -> Points:
        """Return how far a motion takes the seam from its place: along it, + i times across it."""
        return (motion.apply(self.ends) - self.ends) / self.direction

    def misfit(self, motion: Pose) -> float:
        """Return the worst miss, in tolerances."""
        misses = self.misses(motion)
        return float(np.hypot(misses.real / self.along, misses.imag / self.across).max())


def draw_seams(contacts: Contacts, roughness: Roughness, rng: np.random.Generator) -> list[list[Seam]]:
    """Draw one tolerance a seam, and list the seam under both of its pieces."""
    seams: list[list[Seam]] = [[] for _ in contacts.neighbours]
    for piece, neighbours in enumerate(contacts.neighbours):
        for other in (each for each in neighbours if each > piece):
            points = contacts.points[piece, contacts.across[piece] == other]
            apart = points[:, None] - points
            chord = complex(apart.ravel()[np.abs(apart).argmax()])
            level = points / chord
            ends = (
                chord * level[[f(part) for part in (level.real, level.imag) for f in (np.argmin, np.argmax)]]
            )
            across = rng.uniform(*SNAP_TOLERANCES) * roughness.tolerance_scale
            for own, facing in ((piece, other), (other, piece)):
                seams[own].append(
                    Seam(facing, ends, chord / abs(chord), across, across * roughness.along_seam)
                )
    return seams
