"""The pieces on the mock table: which rests on which, and when one seats among its neighbours."""

from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points, Pose, as_pairs
from jigsaw_sim.mock.state import IN_THE_AIR
from jigsaw_sim.mock.strips import TrueStrips
from jigsaw_sim.puzzles.puzzle import NO_PIECE, Puzzle

SNAP_TOLERANCES = (0.13, 0.38)
_ENGAGED_WITHIN = 3.0  # mm; farther from its place, a piece rides only on what it overlaps
_RASTER = 8  # pixels a mm, for overlaps
_LEAST_OVERLAP = np.ones((3, 3), np.uint8)
_TOP_LEVEL = np.iinfo(np.int8).max


@dataclass(frozen=True)
class Landing:
    pose: Pose
    level: int
    mates: tuple[int, ...] = ()  # the neighbours with which it interlocks


class Surface:
    """Pieces that interlock share one pose exactly, since a pose maps the whole puzzle's frame."""

    def __init__(self, puzzle: Puzzle, pieces: np.ndarray, strips: TrueStrips | None, seed: int) -> None:
        self.puzzle, self.pieces, self.strips = puzzle, pieces, strips
        self.tolerances = _snap_tolerances(puzzle, np.random.default_rng([seed, 3]))
        self.centres = puzzle.centres * np.exp(1j * pieces["angle"]) + pieces["shift"]
        self.levels = pieces["level"]

    def pose(self, piece: int) -> Pose:
        return Pose(complex(self.pieces["shift"][piece]), float(self.pieces["angle"][piece]))

    def outline(self, piece: int) -> Points:
        return self.pose(piece).apply(self.puzzle.outlines[piece])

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
        touched = (
            piece for piece in self.near(point, reach)[::-1] if self.depth_inside(piece, point) > -reach
        )
        return int(next(touched, NO_PIECE))

    def group(self, piece: int) -> Indices:
        """List a flat piece and all that interlock with it."""
        return np.flatnonzero((self.pieces["shift"] == self.pieces["shift"][piece]) & (self.levels == 0))

    def landing(self, piece: int, pose: Pose, askew: bool = False, below: int = _TOP_LEVEL) -> Landing:
        """Say how a piece would come to rest, if it came down at `pose` on the levels under `below`."""
        errors = self._seam_errors(piece, pose)
        engaged = errors < _ENGAGED_WITHIN
        mates = tuple(self.puzzle.neighbours[piece, engaged].tolist())
        hindered = askew or self.pieces["damaged"][piece]
        fits = not mates or (not hindered and bool((errors <= self.tolerances[piece])[engaged].all()))
        rest = self.pose(max(mates, key=lambda mate: len(self.group(mate)))) if mates and fits else pose
        level = self._level_on_others(piece, rest, mates, below)
        if level or not fits:
            return Landing(pose, max(level, 1))
        return self._beside_strips(piece, pose, Landing(rest, 0, mates))

    def lay(self, piece: int, landing: Landing) -> None:
        for mate in landing.mates:
            if self.pose(mate) != landing.pose:
                self._place(self.group(mate), landing.pose)
        self._place(np.array([piece]), landing.pose)
        self.levels[piece] = landing.level

    def lift(self, piece: int) -> None:
        """Take a piece off the table, and let those that rode on it fall."""
        self.levels[piece] = IN_THE_AIR
        for other in self.near(self.centres[piece], self.puzzle.radii[piece]):
            if self.levels[other] > 0:
                self.lay(other, self.landing(other, self.pose(other), below=self.levels[other]))

    def push(self, piece: int, motion: Pose) -> None:
        """Move a piece, and with a flat one its whole group, as far as the strips allow."""
        group = self.group(piece) if self.levels[piece] == 0 else np.array([piece])
        pose = self.pose(piece).then(motion)
        if self.strips and self.strips.area.contains(self.centres[piece]):
            pose = self.strips.stop(self.puzzle.outlines[group], pose)
        self._place(group, pose)

    def _place(self, pieces: Indices, pose: Pose) -> None:
        self.pieces["shift"][pieces], self.pieces["angle"][pieces] = pose.shift, pose.angle
        self.centres[pieces] = pose.apply(self.puzzle.centres[pieces])

    def _seam_errors(self, piece: int, pose: Pose) -> Floats:
        """Return how far each seam's worst point is from its true place beside a flat neighbour."""
        across = self.puzzle.neighbours[piece]
        theirs, sides = self.pieces[across, None], self.puzzle.sides[piece]
        errors = np.abs(pose.apply(sides) - sides * np.exp(1j * theirs["angle"]) - theirs["shift"]).max(
            axis=1
        )
        return np.where((across != NO_PIECE) & (self.levels[across] == 0), errors, np.inf)

    def _level_on_others(self, piece: int, pose: Pose, mates: tuple[int, ...], below: int) -> int:
        outline = pose.apply(self.puzzle.outlines[piece])
        centre = pose.apply(complex(self.puzzle.centres[piece]))
        for other in self.near(centre, self.puzzle.radii[piece])[::-1]:
            apart = (
                other == piece or other in mates or self.levels[other] >= below or self.pose(other) == pose
            )
            if not apart and overlap(outline, self.outline(other)):
                return int(self.levels[other]) + 1
        return 0

    def _beside_strips(self, piece: int, pose: Pose, flat: Landing) -> Landing:
        outline = self.puzzle.outlines[piece]
        if not (self.strips and self.strips.area.contains(pose.apply(complex(self.puzzle.centres[piece])))):
            return flat
        tightest, loosest = SNAP_TOLERANCES
        if max(self.strips.overlap(flat.pose.apply(outline))) > (loosest if flat.mates else tightest):
            return Landing(pose, 1)
        return flat if flat.mates else Landing(self.strips.stop(outline, pose), 0)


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


def _snap_tolerances(puzzle: Puzzle, rng: np.random.Generator) -> Floats:
    """Draw one tolerance a seam, and list it under both of its sides."""
    tolerances = rng.uniform(*SNAP_TOLERANCES, (len(puzzle), 4))
    for side, facing in ((0, 2), (3, 1)):
        tolerances[:, side] = tolerances[puzzle.neighbours[:, side], facing]
    return tolerances
