"""The mock table's own judgement of a job."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from jigsaw_core.geometry import Indices
from jigsaw_sim.mock.state import FAULTS, TableState
from jigsaw_sim.mock.surface import Surface
from jigsaw_sim.puzzles.puzzle import NO_PIECE


@dataclass(frozen=True)
class Verdict:
    pieces: int
    seated: int  # lying flat in the true place, now
    first_try: int  # of those, the ones that never came down riding high
    photos: int
    machine_seconds: float
    riding: int
    on_cup: int
    lifted_again: int  # picks of a piece that already interlocked with another
    limit_breaches: int
    drags: int  # moves that took the cup or its piece sideways through another piece
    faults: dict[str, int]  # how often each struck
    simulated: bool = True


def seated_pieces(surface: Surface, held: int = NO_PIECE) -> Indices:
    """List each puzzle's largest interlocked group, and any piece within snapping distance of its frame."""
    flat = (surface.levels == 0) & ~surface.pieces["face_down"] & (np.arange(len(surface.puzzle)) != held)
    seated = np.zeros_like(flat)
    for box in _boxes(surface):
        lying = box[flat[box]]
        if len(placed := lying[surface.pieces["placed"][lying]]):
            [(group, _)] = Counter(surface.groups[placed].tolist()).most_common(1)
            members = lying[surface.groups[lying] == group]
            back = surface.pose(members[0]).inverse()
            for piece in lying:
                misfits = (seam.misfit(surface.pose(piece).then(back)) for seam in surface.seams[piece])
                seated[piece] = surface.groups[piece] == group or max(misfits) <= 1
    return np.flatnonzero(seated)


def _boxes(surface: Surface) -> list[Indices]:
    """List the pieces of each puzzle that the table holds."""
    pairs = [(piece, seam.other) for piece, seams in enumerate(surface.seams) for seam in seams]
    first, second = np.array(pairs, int).reshape(-1, 2).T
    links = coo_matrix((np.ones(len(pairs)), (first, second)), (len(surface.seams),) * 2)
    count, labels = connected_components(links)
    return [np.flatnonzero(labels == label) for label in range(count)]


def judge(surface: Surface, state: TableState) -> Verdict:
    head = state.head
    seated = seated_pieces(surface, head.held)
    return Verdict(
        pieces=len(surface.puzzle),
        seated=len(seated),
        first_try=int((surface.pieces["misses"][seated] == 0).sum()),
        photos=head.photos,
        machine_seconds=round(float(head.seconds), 2),
        riding=int((surface.levels > 0).sum()),
        on_cup=int(head.held != NO_PIECE),
        lifted_again=head.lifted_again,
        limit_breaches=head.limit_breaches,
        drags=head.drags,
        faults={name: count for name, count in zip(FAULTS, state.faults.tolist(), strict=True) if count},
    )
