"""From pieces of any cut to assemblies with no grid."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points, Pose, as_pairs
from jigsaw_core.pieces import Piece
from jigsaw_core.progress import Progress
from jigsaw_core.solution import Assembly, Join, Placement
from jigsaw_solver.assembled import Assembled
from jigsaw_solver.contours.arrangement import APART, ContourArrangement
from jigsaw_solver.contours.model import trace_contours
from jigsaw_solver.contours.search import assemble, learn
from jigsaw_solver.layout import as_poses
from jigsaw_solver.search.growth import Merges, grow
from jigsaw_solver.search.posterior import SURE, WORTH_MENTIONING, probability
from jigsaw_solver.verdicts import Verdicts

UNSURE_BORDER = "every piece is joined, but the border is not plain, so some may be missing"
_SAME_CORNER = 0.15  # in piece sizes
_BORDER_TO_BORDER = -12.0
_FEW_PIECES = 40  # whose matches are too few to rule out a free cut
_SURELY_GRID, _OFF_GRID_SHARE, _FEW_MATCHES = 0.08, 0.25, 3
_MOSTLY_LOOSE, _NEARLY_ALL = 0.5, 0.9


def assemble_free(
    pieces: Sequence[Piece], verdicts: Verdicts, may_be_grid: bool, progress: Progress
) -> Assembled:
    """If the cut may be a grid and the best matches run corner to corner, only a nearly whole one counts."""
    progress("Matching outlines", 0, 1)
    contours = trace_contours([([piece.outline], piece.face) for piece in pieces], len(pieces))
    contours = replace(contours, straight_contact=_BORDER_TO_BORDER)
    start, first = learn(replace(ContourArrangement.apart(contours), verdicts=verdicts))
    off_grid = _off_grid_share(pieces, start, first) if may_be_grid else 1.0
    if off_grid < _SURELY_GRID and len(pieces) > _FEW_PIECES:
        return Assembled()
    start = grow(start)
    if off_grid < _OFF_GRID_SHARE and len(np.unique(start.group)) > _MOSTLY_LOOSE * len(pieces):
        return Assembled()
    guess, margins = assemble(start, first, progress)
    sure, extra_gap = guess.split(margins >= SURE).adjusted()
    if off_grid < _OFF_GRID_SHARE and np.bincount(sure.group).max() < _NEARLY_ALL * len(pieces):
        return Assembled()
    poses = as_poses(contours.centres, sure.places * contours.size, sure.spins)
    groups = sure.group[guess.pairs]
    made = groups[:, 0] == groups[:, 1]
    assemblies = []
    for group in np.argsort(-np.bincount(sure.group), kind="stable"):
        if len(members := np.flatnonzero(sure.group == group).tolist()) > 1:
            level = _levelled(np.concatenate([poses[at].apply(pieces[at].outline) for at in members]))
            placements = tuple(Placement(pieces[at], 0, 0, 0, poses[at].then(level)) for at in members)
            own = made & (groups[:, 0] == group)
            assemblies.append(Assembly(0, 0, placements, _joins(pieces, guess.pairs[own], margins[own])))
    unmade = ~made & (margins > WORTH_MENTIONING)
    doubtful, gap = _joins(pieces, guess.pairs[unmade], margins[unmade]), sure.contours.gap + extra_gap
    notes = () if np.ptp(sure.group) or sure.is_whole else (UNSURE_BORDER,)
    return Assembled(tuple(assemblies), doubtful, gap * sure.contours.size, sure.is_whole, notes)


def _off_grid_share(pieces: Sequence[Piece], start: ContourArrangement, first: Merges) -> float:
    contours, best = start.contours, np.argsort(-first.log_odds())[: len(pieces) // 2]
    best = best[start.scale * first.gains[best] > start.cost]
    corners = (np.array([piece.corners for piece in pieces]) - contours.centres[:, None]) / contours.size
    ends, (spins, shifts) = contours.owners[first.seams[best, :2].real.astype(int)], first.seams[best, 2:].T
    hosts, guests = (corners[at] + APART * at[:, None] for at in ends.T)
    apart = np.abs(hosts[:, :, None] - (guests * spins[:, None] + shifts[:, None])[:, None])
    return float(((apart < _SAME_CORNER).sum(axis=(1, 2)) < 2).sum() / (len(best) + _FEW_MATCHES))


def _levelled(points: Points) -> Pose:
    """Return the motion that lays the smallest rectangle round some points landscape at the origin."""
    _, (width, height), degrees = cv2.minAreaRect(as_pairs(points).astype(np.float32))
    angle = -float(np.radians(degrees + 90 * (height > width)))
    turned = Pose(0, angle).apply(points)
    return Pose(-complex(turned.real.min(), turned.imag.max()), angle)


def _joins(pieces: Sequence[Piece], pairs: Indices, margins: Floats) -> tuple[Join, ...]:
    rows = zip(pairs.tolist(), probability(margins).tolist(), strict=True)
    return tuple(Join((pieces[a].id, pieces[b].id), (0, 0), confidence) for (a, b), confidence in rows)
