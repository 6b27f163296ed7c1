"""Where loose pieces go in the photos of built sections."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Indices, Points, Pose, apply_homography, as_pairs, signed_area
from jigsaw_core.pieces import Piece, Reject
from jigsaw_core.progress import no_progress
from jigsaw_core.solution import Spot
from jigsaw_solver.assembled import Assembled
from jigsaw_solver.contours.arrangement import ContourArrangement
from jigsaw_solver.contours.model import Contours, Shape, trace_contours
from jigsaw_solver.contours.search import assemble, learn
from jigsaw_solver.contours.view import fit_of, refitted
from jigsaw_solver.contours.votes import Group, Place, landmarks, vote
from jigsaw_solver.contours.windows import similar_windows
from jigsaw_solver.search.posterior import SURE
from jigsaw_solver.verdicts import Pairs, Verdicts

_CANDIDATES, _FEW_PIECES = 1200, 16
_ZOOMS = 1.06 ** np.arange(-5, 6)


def places_by_sections(
    pieces: Sequence[Piece], sections: Sequence[Reject], found: Assembled, rejected: Pairs
) -> dict[int, Spot]:
    """Return by id where the pieces go that surely join a section. Of several photos, the last one counts."""
    groups = [[(placed.piece, placed.pose) for placed in each.placements] for each in found.assemblies]
    placed = found.placed
    groups += [[(piece, Pose())] for piece in pieces if piece.id not in placed]
    joined = [join.pieces for each in found.assemblies for join in each.joins]
    joins = Counter(np.ravel(joined).tolist() if all(each.has_grid for each in found.assemblies) else ())
    exposed = [piece for piece in pieces if joins[piece.id] < 4]
    spots: dict[int, Spot] = {}
    for photo in dict.fromkeys(section.photo for section in sections):
        shown = [section for section in sections if section.photo == photo]
        shapes: list[Shape] = [([piece.outline], piece.face) for piece in exposed]
        shapes += [([_wound(s.outline, -1), *(_wound(hole, 1) for hole in s.holes)], s.face) for s in shown]
        traced, built, pairs = _searched(shapes, len(exposed), zoom := 1.0)
        loose, places = _voted(traced, built, pairs, exposed, groups)
        if not places and all(piece.photo != photo for piece in pieces):  # its scale may be only a guess
            zoom = _ZOOMS[np.argmax([fit_of(*_searched(shapes, len(exposed), each)) for each in _ZOOMS])]
            traced, built, pairs = _searched(shapes, len(exposed), zoom)
            loose, places = _voted(traced, built, pairs, exposed, groups)
        if len(places) < len(pieces) <= _FEW_PIECES:
            moved = replace(traced, points=loose.contours.points)
            places[:0] = _grown(moved, exposed, Verdicts(joined, rejected).among(exposed))
        for host, section in enumerate(shown, len(exposed)):
            view, rim = _homography(section.outline, section.photo_outline), traced.owners == host
            seen = apply_homography(view, traced.points[rim] * traced.size / zoom + traced.centres[host])
            view = _homography(loose.contours.points[rim], seen)
            marks = {number: apply_homography(view, at).tolist() for own, number, at in places if own == host}
            spots |= {number: Spot(photo, at[0], tuple(at[1:])) for number, at in marks.items()}
    return spots


def _searched(shapes: list[Shape], count: int, zoom: float) -> tuple[Contours, Flags, Indices]:
    """Return the contours, of which `count` are pieces, the points of the sections, and likely matches."""
    contours = trace_contours(shapes, count, zoom)
    built = contours.owners >= count
    return contours, built, similar_windows(contours, ~built, built, np.arange(len(shapes)), 3, _CANDIDATES)


def _voted(
    contours: Contours, built: Flags, pairs: Indices, pieces: list[Piece], groups: list[Group]
) -> tuple[ContourArrangement, list[Place]]:
    """Correct the sections' view, and return it with the sure places.

    The best few matches give a view that fits only them, so it is fitted again to all that vote together.
    """
    loose = refitted(contours, built, pairs)
    places, voters = vote(loose, pieces, groups)
    if len(voters):
        loose = replace(refitted(loose.contours, built, voters, len(voters)), candidates=[pairs])
        places, _ = vote(loose, pieces, groups)
    return loose, places


def _grown(contours: Contours, pieces: list[Piece], verdicts: Verdicts) -> Iterator[Place]:
    """Take each section for a large free-form piece. This is slow, but doubtful joins support each other."""
    start = replace(ContourArrangement.apart(contours), verdicts=verdicts)
    guess, margins = assemble(*learn(start), no_progress)
    sure = guess.split(margins >= SURE)
    for host in range(len(pieces), len(sure.group)):
        for at in np.flatnonzero(sure.group[: len(pieces)] == sure.group[host]):
            laid = (landmarks(pieces[at]) - contours.centres[at]) / contours.size * sure.spins[at]
            yield host, pieces[at].id, (laid + sure.places[at] - sure.places[host]) / sure.spins[host]


def _homography(points: Points, pixels: Points) -> np.ndarray:
    return cv2.findHomography(as_pairs(points), as_pairs(pixels))[0]


def _wound(loop: Points, way: int) -> Points:
    return loop if signed_area(loop) * way > 0 else loop[::-1]
