"""What vision hands to the solver.

Pieces lie in a right-handed frame seen from above (x right, y up): the table's, in millimetres, or
without a calibration a photo's, in pixels. Photo pixels are x + iy with y down and centres at integers.
"""

from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from jigsaw_core.geometry import PointOrPoints, Points, apply_homography, as_pairs

SIDE_POINTS = 96

Image = NDArray[np.uint8]
Units = Literal["mm", "px"]
RejectKind = Literal[
    "section", "overlapping", "touching", "cut off", "too small", "blurred", "glare", "unclear"
]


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
    """One physical piece. Corners and sides run clockwise, and side k joins corner k to corner k + 1.

    A piece that is not `four_sided` is only its closed `outline`, of which its sides are arbitrary parts.
    """

    id: int
    photo: str  # the file with the best view
    photo_corners: Points  # (4,) in that photo's upright pixels
    sides: Points  # (4, n) evenly spaced from corner to corner; n is SIDE_POINTS, or 2 for a plain tile
    straight: tuple[bool, ...]  # (4,) sides that belong to the puzzle's border
    grip: complex  # the point farthest from any edge
    face: Face | None = None  # None when the photo shows only a silhouette
    four_sided: bool = True
    corner_candidates: Points = field(default_factory=lambda: np.empty(0, complex))  # sharp points, clockwise
    face_down: bool = False  # the outline is as it lies, so the mirror image of the printed side's

    @property
    def is_tile(self) -> bool:
        return self.sides.shape[1] == 2

    @property
    def corners(self) -> Points:
        return self.sides[:, 0]

    @property
    def outline(self) -> Points:
        return self.sides[:, :-1].ravel()

    def to_photo(self, points: Points) -> Points:
        """Return where points on the piece are in its photo."""
        corners = self.corners - self.grip, self.photo_corners - self.photo_corners[0]
        view = cv2.getPerspectiveTransform(*(as_pairs(each).astype(np.float32) for each in corners))
        return apply_homography(view, points - self.grip) + self.photo_corners[0]

    @property
    def size(self) -> float:
        """The mean distance between neighbouring corners."""
        return float(np.abs(self.sides[:, -1] - self.sides[:, 0]).mean())


@dataclass(frozen=True, eq=False)
class Reject:
    """Something piece-like that is no loose piece, such as a built section. A robot keeps clear of it."""

    photo: str
    photo_outline: Points
    outline: Points  # in the pieces' frame
    reason: str
    kind: RejectKind = "unclear"
    holes: tuple[Points, ...] = ()  # where the table shows through a section, in the pieces' frame
    face: Face | None = None  # a section's print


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

    @property
    def sections(self) -> tuple[Reject, ...]:
        """The parts of the puzzle that are already built."""
        return tuple(each for each in self.rejects if each.kind == "section")
