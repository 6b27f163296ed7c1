"""The mock table's own judgement of a job."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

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


def _seated_pieces(surface: Surface, held: int) -> Indices:
    """List the largest interlocked group, and any piece that lies within snapping distance of its frame."""
    flat = np.flatnonzero(surface.levels == 0)
    flat = flat[flat != held]
    placed = flat[surface.pieces["placed"][flat]]
    if not len(placed):
        return placed
    [(frame, _)] = Counter(map(surface.pose, placed)).most_common(1)
    corners, pieces = surface.puzzle.sides[flat, :, 0], surface.pieces[flat, None]
    errors = np.abs(corners * np.exp(1j * pieces["angle"]) + pieces["shift"] - frame.apply(corners))
    return flat[errors.max(axis=1) <= surface.tolerances[flat].min(axis=1)]


def judge(surface: Surface, state: TableState) -> Verdict:
    head = state.head
    seated = _seated_pieces(surface, head.held)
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
