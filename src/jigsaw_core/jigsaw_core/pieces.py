"""What vision hands to the solver.

Pieces lie in a right-handed frame seen from above (x right, y up): the table's, in millimetres, or
without a calibration a photo's, in pixels. Photo pixels are x + iy with y down and centres at integers.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import PointOrPoints, Points

SIDE_POINTS = 96

Image = NDArray[np.uint8]
Units = Literal["mm", "px"]


@dataclass(frozen=True, eq=False)
class Face:
    """A small BGR picture of a piece, and where it lies in the piece's frame."""

    image: Image
    origin: complex  # the centre of the top-left pixel
    step: complex  # one pixel to the right

    def to_pixels(self, points: PointOrPoints) -> PointOrPoints:
        return ((points - self.origin) / self.step).conjugate()


@dataclass(frozen=True, eq=False)
class Piece:
    """One physical piece. Corners and sides run clockwise, and side k joins corner k to corner k + 1."""

    id: int
    photo: str  # the file with the best view
    photo_corners: Points  # (4,) in that photo's upright pixels
    sides: Points  # (4, n) evenly spaced from corner to corner; n is SIDE_POINTS, or 2 for a plain tile
    straight: tuple[bool, ...]  # (4,) sides that belong to the puzzle's border
    grip: complex  # the point farthest from any edge
    face: Face | None = None  # None when the photo shows only a silhouette

    @property
    def is_tile(self) -> bool:
        return self.sides.shape[1] == 2

    @property
    def corners(self) -> Points:
        return self.sides[:, 0]

    @property
    def outline(self) -> Points:
        return self.sides[:, :-1].ravel()

    @property
    def size(self) -> float:
        """The mean distance between neighbouring corners."""
        return float(np.abs(self.sides[:, -1] - self.sides[:, 0]).mean())


@dataclass(frozen=True, eq=False)
class Reject:
    """Something piece-like that is no usable piece, such as two that touch. A robot keeps clear of it."""

    photo: str
    photo_outline: Points
    outline: Points  # in the pieces' frame
    reason: str


@dataclass(frozen=True)
class SkippedPhoto:
    photo: str
    reason: str


@dataclass(frozen=True)
class Findings:
    """All that a set of photos shows. A piece's id is its index in `pieces`."""

    pieces: tuple[Piece, ...]
    units: Units
    on_table: bool = False  # the pieces' positions are gantry positions, so moves can be planned
    rejects: tuple[Reject, ...] = ()
    skipped: tuple[SkippedPhoto, ...] = ()
