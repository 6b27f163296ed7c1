"""From loose pieces to a solution on disk, with a second look at the pieces that found no place."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.errors import NoPiecesFound
from jigsaw_core.geometry import signed_area
from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.solution import Solution
from jigsaw_job.backs import with_backs_marked
from jigsaw_job.batches import (
    ask_for_new_pieces,
    ask_to_refill,
    count_earlier,
    pooled,
    scan_folder,
    with_earlier_batches,
)
from jigsaw_job.events import Phase, TurnOver
from jigsaw_job.records import AskedToTurnOver, Recognised, Rescanned, Solved
from jigsaw_job.scanning import Scan
from jigsaw_job.station import Station
from jigsaw_motion.plan import is_own_puzzle

MAX_SECOND_LOOKS = 2
MAX_REQUESTS = 2
# A few unplaced pieces may be badly seen. Many mean an incomplete or a mixed box, which no look will cure.
FEW_PIECES, FEW_SHARE = 8, 0.03
DOUBLE_AREA = 1.45  # times the usual


def scan_and_solve(station: Station, scan: Scan) -> tuple[Solution, Solved]:
    """Return the solution, which is on disk, and the record that would adopt it."""
    state, doubted = station.state, list[Piece]()
    while True:
        latest, clutter = scan.run(doubted)
        if doubted:
            station.journal.append(Rescanned())
        batches, doubted = with_earlier_batches(station, latest), []
        findings = pooled(batches, latest)
        if not findings.pieces:
            why = f"; of what they do show, {latest.rejects[0].reason}" if latest.rejects else ""
            raise NoPiecesFound(f"the photos in {scan_folder(station, state.batch)} show no piece{why}")
        has_new = len(findings.pieces) > count_earlier(station)
        if not has_new and state.requests == 1:  # the job may have been killed before the person began
            ask_to_refill(station, state.batch, (), "the table holds no new piece")
        elif has_new and len(findings.pieces) < state.expected:
            if not _ask_to_turn_over(station, latest.pieces, 1):
                ask_for_new_pieces(station, latest, len(findings.pieces))
        else:
            solution, first = _solve(station, findings), len(findings.pieces) - len(latest.pieces)
            findings = replace(findings, pieces=with_backs_marked(findings.pieces, _outside(solution)))
            # Overlaps come first, as they may hide a face-down piece, and the person should be called once.
            if scan.may_touch and state.rescans < MAX_SECOND_LOOKS + _requests_to_turn_over(station):
                doubted = [piece for piece in _doubted(solution, findings) if piece.id >= first]
            outside = [findings.pieces[piece] for piece in _outside(solution) if piece >= first]
            if doubted or _ask_to_turn_over(station, outside, MAX_REQUESTS):
                continue
            if not solution.complete and scan.widen():
                continue
            if solution.complete or not has_new or state.batch == 1:
                break
            # A box often holds a few more pieces than it says.
            ask_for_new_pieces(station, latest, len(findings.pieces))
    station.rig.write_results(solution, station.folder, station.machine.controller.can_turn)
    for spot in list(state.parked):
        station.journal.append(Recognised(spot))
    return solution, Solved(tuple(clutter), scan.overlaps(), tuple(map(len, batches)))


def _solve(station: Station, findings: Findings) -> Solution:
    def show_progress(phase: str, done: int, total: int) -> None:
        station.report(Phase.SOLVING, done, total)

    # The cup cannot turn a piece over, so one that looks blank must fit as it lies.
    as_they_lie = tuple(replace(piece, face_down=False) for piece in findings.pieces)
    return station.rig.solve(replace(findings, pieces=as_they_lie), progress=show_progress)


def unplaced(solution: Solution, planned: Collection[int]) -> dict[int, str]:
    """Say why each piece outside the plan is not built."""
    reasons = {loose.piece.id: loose.reason for loose in solution.loose}
    for assembly in solution.assemblies[1:]:
        if assembly.placements[0].piece.id not in planned:
            reason = (
                "its puzzle has no room in the assembly area"
                if is_own_puzzle(assembly)
                else "its group is not joined to a puzzle that is built"
            )
            reasons |= {placed.piece.id: reason for placed in assembly.placements}
    return reasons


def _outside(solution: Solution) -> list[int]:
    """List the pieces that are in no puzzle."""
    parts = (assembly for assembly in solution.assemblies[1:] if not is_own_puzzle(assembly))
    return [
        *(loose.piece.id for loose in solution.loose),
        *(p.piece.id for each in parts for p in each.placements),
    ]


def _requests_to_turn_over(station: Station) -> int:
    return sum(isinstance(record, AskedToTurnOver) for record in station.state.scan)


def _ask_to_turn_over(station: Station, pieces: Sequence[Piece], most_requests: int) -> bool:
    """Ask for those of the pieces that look face down, if any do, and say whether it asked."""
    spots = tuple(piece.grip for piece in pieces if piece.face_down)
    can_turn = station.machine.controller.can_turn
    if not spots or _requests_to_turn_over(station) >= most_requests or not can_turn:
        return False
    places = "; ".join(f"x = {spot.real:.0f}, y = {spot.imag:.0f}" for spot in spots)
    station.journal.append(AskedToTurnOver(spots))
    station.ask(
        f"turn over each piece that is face down, leave it where it lies, and resume ({places})",
        TurnOver(spots),
    )
    return True


def _doubted(solution: Solution, findings: Findings) -> list[Piece]:
    """Return the pieces of an unfinished puzzle that are large enough to be two, or that found no place."""
    if solution.complete:
        return []
    pieces = findings.pieces
    areas = np.abs([signed_area(piece.outline) for piece in pieces])
    large = set(np.flatnonzero(areas > DOUBLE_AREA * np.median(areas)).tolist())
    placeless = {piece for piece in _outside(solution) if not pieces[piece].face_down} - large
    are_few = len(placeless) <= max(FEW_PIECES, FEW_SHARE * len(pieces))
    return [pieces[piece] for piece in sorted(large | placeless if are_few else large)]
