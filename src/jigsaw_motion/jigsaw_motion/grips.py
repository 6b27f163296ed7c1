"""Grip points that are safer than the middle of a piece's scanned outline."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from jigsaw_core.contacts import find_contacts
from jigsaw_core.geometry import Points, contains
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Assembly, Placement

ROOM_KEPT = 0.85  # of the room around a grip point, that its neighbours must leave it
FLANK_ROOM = 0.6  # of the most that a piece has
CANDIDATES = np.add.outer(np.linspace(-0.35, 0.35, 21), np.linspace(-0.35j, 0.35j, 21)).ravel()  # piece sizes


def with_firm_grips(assembly: Assembly) -> Assembly:
    """Move each grip point that a neighbour's tab shows to be near a hole.

    A hair across a hole makes a piece look solid there, and the cup would never seal.
    """
    placements = assembly.placements
    neighbours = find_contacts([placed.layout_outline for placed in placements]).neighbours
    gripped = (
        _firmly_gripped(placed, [placements[other] for other in around])
        for placed, around in zip(placements, neighbours, strict=True)
    )
    return replace(assembly, placements=tuple(gripped))


def _firmly_gripped(placed: Placement, around: list[Placement]) -> Placement:
    piece, back = placed.piece, placed.pose.inverse()
    edges = np.concatenate([piece.outline, *(back.apply(other.layout_outline) for other in around)])
    if abs(edges - piece.grip).min() > ROOM_KEPT * abs(piece.outline - piece.grip).min():
        return placed
    return replace(placed, piece=gripped_clear_of(piece, edges))


def flanks(piece: Piece) -> Points:
    """Return two points well inside a piece, and so far apart that no one hole lies under both."""
    candidates = piece.grip + CANDIDATES * piece.size
    inside = candidates[contains(piece.outline, candidates)]
    room = np.abs(inside[:, None] - piece.outline).min(axis=1)
    roomy = inside[room >= FLANK_ROOM * room.max()]
    return roomy[list(divmod(np.abs(roomy[:, None] - roomy).argmax(), len(roomy)))]


def gripped_clear_of(
    piece: Piece, points: Points, is_usable: Callable[[complex], bool] = lambda point: True
) -> Piece:
    """Return the piece with the usable grip, if any, that is farthest from its edge and these points."""
    candidates, edges = piece.grip + CANDIDATES * piece.size, np.append(piece.outline, points)
    usable = filter(is_usable, candidates[contains(piece.outline, candidates)])
    grip = max(usable, key=lambda point: abs(edges - point).min(), default=piece.grip)
    return replace(piece, grip=complex(grip))
