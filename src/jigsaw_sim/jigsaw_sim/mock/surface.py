"""The pieces on the mock table: which rests on which, and when one seats among its neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.contacts import find_contacts
from jigsaw_core.geometry import Indices, Points, Pose, as_pairs, wrap_angle
from jigsaw_sim.mock.roughness import Roughness
from jigsaw_sim.mock.seams import SNAP_TOLERANCES, Seam, draw_seams
from jigsaw_sim.mock.state import IN_THE_AIR
from jigsaw_sim.mock.strips import TrueStrips
from jigsaw_sim.puzzles.puzzle import NO_PIECE, Puzzle

_ENGAGED_WITHIN = 3.0  # mm; farther from its place, a piece rides only on what it overlaps
_PARTLY_SUNK = (0.9, 0.5)  # thicknesses, after the nearest miss and after the widest that sinks at all
_RASTER = 8  # pixels a mm, for overlaps
_LEAST_OVERLAP = np.ones((3, 3), np.uint8)
_TOP_LEVEL = np.iinfo(np.int8).max


@dataclass(frozen=True)
class Landing:
    pose: Pose
    level: int
    mates: tuple[int, ...] = ()  # the neighbours beside which it belongs; at level 0 it interlocks with them
    sunk: float = 0.0  # thicknesses below its level


class Surface:
    """A pose maps the whole puzzle's frame, so pieces that interlock have one pose but for their play."""

    def __init__(
        self,
        puzzle: Puzzle,
        pieces: np.ndarray,
        strips: TrueStrips | None,
        seed: int,
        roughness: Roughness,
        scatter: Callable[[float], complex],
    ) -> None:
        self.puzzle, self.pieces, self.strips = puzzle, pieces, strips
        self._roughness, self._scatter = roughness, scatter
        self.contacts = find_contacts(puzzle.outlines)
        self.seams = draw_seams(self.contacts, roughness, np.random.default_rng([seed, 3]))
        self.centres = puzzle.centres * np.exp(1j * pieces["angle"]) + pieces["shift"]
        self.levels, self.groups = pieces["level"], pieces["group"]

    def pose(self, piece: int) -> Pose:
        return Pose(complex(self.pieces["shift"][piece]), float(self.pieces["angle"][piece]))

    def shape(self, piece: int) -> Points:
        """Return a piece's outline in the puzzle's frame, mirrored about its centre if it lies face down."""
        outline, centre = self.puzzle.outlines[piece], self.puzzle.centres[piece]
        return centre + (outline[::-1] - centre).conj() if self.pieces["face_down"][piece] else outline

    def outline(self, piece: int) -> Points:
        return self.pose(piece).apply(self.shape(piece))

    def rise(self, piece: int) -> float:
        """Return the height of a piece's underside, in thicknesses."""
        return float(self.levels[piece] - self.pieces["sunk"][piece])

    def near(self, point: complex, reach: float) -> Indices:
        """List the pieces on the table that may come within `reach` of a point, lowest first."""
        close = np.flatnonzero(np.abs(self.centres - point) < self.puzzle.radii + reach)
        close = close[self.levels[close] != IN_THE_AIR]
        return close[np.argsort(self.levels[close], kind="stable")]

    def depth_inside(self, piece: int, point: complex) -> float:
        """Return a point's distance from a piece's edge, negative outside it."""
        return cv2.pointPolygonTest(as_pairs(self.outline(piece) - point).astype(np.float32), (0, 0), True)

    def top_piece(self, point: complex, reach: float) -> int:
        """Return the highest piece within `reach` of a point, or NO_PIECE."""
        depths = {int(piece): self.depth_inside(piece, point) for piece in self.near(point, reach)}
        touched = (piece for piece, depth in depths.items() if depth > -reach)
        return max(touched, key=lambda piece: (self.rise(piece), depths[piece]), default=NO_PIECE)

    def group(self, piece: int) -> Indices:
        """List a piece and all that interlock with it."""
        return np.flatnonzero(self.groups == self.groups[piece])

    def landing(self, piece: int, pose: Pose, askew: bool = False, below: int = _TOP_LEVEL) -> Landing:
        """Say how a piece would come to rest, if it came down at `pose` on the levels under `below`."""
        seams = self._engaged(piece, pose)
        mates = tuple(seam.other for seam in seams)
        seats = {group: self._seat(piece, mates, group) for group in set(self.groups[list(mates)].tolist())}
        misfits = (seam.misfit(pose.then(seats[self.groups[seam.other]].inverse())) for seam in seams)
        hindered = mates and (askew or self.pieces["damaged"][piece])
        misfit = np.inf if hindered else max(misfits, default=0.0)
        rest = pose
        if mates and misfit <= 1:
            rest = seats[max(seats, key=lambda group: np.count_nonzero(self.groups == group))]
        if (beneath := self._piece_beneath(piece, rest, mates, below)) != NO_PIECE:
            return Landing(pose, int(self.levels[beneath]) + 1, mates, float(self.pieces["sunk"][beneath]))
        if misfit > 1:
            sunk = np.interp(misfit, (1, self._roughness.sinks_within), _PARTLY_SUNK, right=0)
            return Landing(pose, 1, mates, float(sunk))
        return self._beside_strips(piece, pose, Landing(rest, 0, mates))

    def lay(self, piece: int, landing: Landing) -> None:
        self._part(piece)
        pose, mates = landing.pose, landing.mates if landing.level == 0 else ()
        for group in set(self.groups[list(mates)].tolist()):
            members = np.flatnonzero(self.groups == group)
            self._shift(members, self._seat(piece, mates, group).inverse().then(pose))
            self.groups[members] = self.groups[piece]
        if mates:
            pose = pose.then(Pose(self._scatter(self._roughness.play)))
        self.pieces["shift"][piece], self.pieces["angle"][piece] = pose.shift, pose.angle
        self.centres[piece] = pose.apply(complex(self.puzzle.centres[piece]))
        self.levels[piece], self.pieces["sunk"][piece] = landing.level, landing.sunk

    def lift(self, piece: int) -> None:
        """Take a piece off the table, and let those that rode on it fall."""
        self._part(piece)
        self.levels[piece] = IN_THE_AIR
        for other in self.near(self.centres[piece], self.puzzle.radii[piece]):
            if self.levels[other] > 0:
                self.lay(other, self.landing(other, self.pose(other), below=self.levels[other]))

    def push(self, piece: int, motion: Pose) -> None:
        """Move a piece and its whole group, as far as the strips allow."""
        group = self.group(piece)
        if self.strips and self.strips.area.contains(self.centres[piece]):
            motion = self.strips.stop(
                np.array([self.outline(each) for each in group]), self.pose(piece), motion
            )
        self._shift(group, motion)

    def turn_over(self, piece: int) -> None:
        pose = self.pose(piece)
        self.lift(piece)
        self.pieces["face_down"][piece] ^= True
        self.lay(piece, self.landing(piece, pose))

    def unseat(self, piece: int, offset: complex) -> None:
        """Leave a seated piece riding, `offset` from its seat, as low as it can without being seated."""
        pose = self.pose(piece).then(Pose(offset))
        self.lift(piece)
        landing = self.landing(piece, pose)
        self.lay(piece, landing if landing.level else Landing(pose, 1, landing.mates, _PARTLY_SUNK[0]))

    def _part(self, piece: int) -> None:
        self.groups[piece] = self.groups.max() + 1

    def _shift(self, pieces: Indices, motion: Pose) -> None:
        self.pieces["shift"][pieces] = motion.apply(self.pieces["shift"][pieces])
        self.pieces["angle"][pieces] += motion.angle
        self.centres[pieces] = motion.apply(self.centres[pieces])

    def _engaged(self, piece: int, pose: Pose) -> list[Seam]:
        """Return the seams that are near their place beside a flat neighbour."""
        face_down = self.pieces["face_down"]
        return [
            seam
            for seam in self.seams[piece]
            if self.levels[seam.other] == 0
            and not (face_down[piece] or face_down[seam.other])
            and np.abs(seam.misses(pose.then(self.pose(seam.other).inverse()))).max() < _ENGAGED_WITHIN
        ]

    def _seat(self, piece: int, mates: tuple[int, ...], group: int) -> Pose:
        """Return the mean of the poses that a group's mates ask for, as they give within their play."""
        poses = [self.pose(mate) for mate in mates if self.groups[mate] == group]
        centre, first = complex(self.puzzle.centres[piece]), poses[0].angle
        angle = first + sum(wrap_angle(pose.angle - first) for pose in poses) / len(poses)
        return Pose(-centre).then(Pose(sum(pose.apply(centre) for pose in poses) / len(poses), angle))

    def _piece_beneath(self, piece: int, pose: Pose, mates: tuple[int, ...], below: int) -> int:
        outline, centre = pose.apply(self.shape(piece)), pose.apply(complex(self.puzzle.centres[piece]))
        joined = set(self.groups[list(mates)].tolist())
        for other in self.near(centre, self.puzzle.radii[piece])[::-1]:
            apart = other == piece or self.groups[other] in joined or self.levels[other] >= below
            if not apart and overlap(outline, self.outline(other)):
                return int(other)
        return NO_PIECE

    def _beside_strips(self, piece: int, pose: Pose, flat: Landing) -> Landing:
        if not (self.strips and self.strips.area.contains(pose.apply(complex(self.puzzle.centres[piece])))):
            return flat
        tightest, loosest = SNAP_TOLERANCES
        outline = flat.pose.apply(self.shape(piece))
        if max(self.strips.overlap(outline)) > (loosest if flat.mates else tightest):
            return Landing(pose, 1, flat.mates)
        return flat if flat.mates else Landing(pose.then(self.strips.stop(outline, pose, Pose())), 0)


def overlap(first: Points, second: Points) -> bool:
    """Say whether two outlines cross by more than the rounded edges of cardboard forgive."""
    polygons = as_pairs(first) * _RASTER, as_pairs(second) * _RASTER
    low = np.maximum(*(polygon.min(axis=0) for polygon in polygons))
    width, height = (np.minimum(*(polygon.max(axis=0) for polygon in polygons)) - low).astype(int)
    if min(width, height) < len(_LEAST_OVERLAP):
        return False
    a, b = (
        cv2.fillPoly(np.zeros((height, width), np.uint8), [np.rint(polygon - low).astype(np.int32)], 1)
        for polygon in polygons
    )
    return bool(cv2.erode(a & b, _LEAST_OVERLAP, borderValue=0).any())
