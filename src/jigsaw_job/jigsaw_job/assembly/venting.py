"""Measuring how long the cup takes to let go, where a failure does no harm."""

import numpy as np

from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.events import Phase, PieceState
from jigsaw_job.station import Station

WAITS = (0.0, 0.0, 0.0, 0.15, 0.4)  # seconds
WORTHWHILE = 60  # pieces; fewer save less time than the trial takes
MOVED = 0.4  # mm
MARGIN = 0.3  # seconds, on top of twice the longest wait that was too short


def is_worth_measuring(station: Station, pieces: int) -> bool:
    return station.state.dwells.vent is None and pieces >= WORTHWHILE and not station.dwells.are_sensed


def measure_venting(station: Station, ledger: Ledger, recovery: Recovery) -> None:
    """Grip and release a few loose pieces where they lie. One that rose with the cup has moved as it fell."""
    station.report(Phase.MEASURING)
    loose = [piece for piece in ledger.having(PieceState.LOOSE) if station.rig.reaches(ledger.grip(piece))]
    grips, field = np.array([ledger.grip(piece) for piece in loose]), station.photographer.viewer.field
    room = field.grown(-station.machine.piece_size / 2)
    in_view = room.encloses(grips - grips[:, None] + room.centre)
    distances = np.abs(grips - station.hand.position[0])
    middle = int(np.lexsort((distances, -in_view.sum(axis=1).clip(max=len(WAITS))))[0]) if loose else None
    if middle is None or in_view[middle].sum() < 3:
        station.dwells.set_vent(station.dwells.vent)
        return
    trials = dict(zip(np.compress(in_view[middle], loose).tolist(), WAITS, strict=False))
    before = {piece: ledger.outline(piece) for piece in trials}
    for piece, wait in trials.items():
        ledger.mark_lost(piece)
        station.dwells.pick(ledger.grip(piece))
        station.dwells.let_go(wait)
    recovery.look(complex(grips[middle]))
    too_short = [
        wait
        for piece, wait in trials.items()
        if ledger[piece].state is PieceState.LOST
        or np.abs(ledger.outline(piece) - before[piece]).max() > MOVED
    ]
    vent = 2 * max(too_short) + MARGIN if too_short else 0.0
    unbounded = too_short and max(too_short) == max(trials.values())
    station.dwells.set_vent(max(vent, station.dwells.vent) if unbounded else vent)
    if ledger.count(PieceState.LOST):
        recovery.empty_cup()
