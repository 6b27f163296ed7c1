"""From loose pieces to a solution on disk, with a second look at the pieces that found no place."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from jigsaw_core.errors import Cancelled, NoPiecesFound
from jigsaw_core.geometry import signed_area
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Solution
from jigsaw_job.events import Phase, TurnOver
from jigsaw_job.records import AskedToTurnOver, Recognised, Rescanned, Solved
from jigsaw_job.scanning import SCAN_FOLDER, Scan
from jigsaw_job.station import Station
from jigsaw_motion.plan import is_own_puzzle

MAX_SECOND_LOOKS = 2
MAX_REQUESTS = 2
# A few unplaced pieces may be badly seen. Many mean an incomplete or a mixed box, which no look will cure.
FEW_PIECES, FEW_SHARE = 8, 0.03
DOUBLE_AREA = 1.45  # times the usual


def scan_and_solve(station: Station, scan: Scan) -> Solution:
    journal = station.journal

    def show_progress(phase: str, done: int, total: int) -> None:
        station.report(Phase.SOLVING, done, total)

    doubted: list[Piece] = []
    while True:
        findings, clutter = scan.run(doubted)
        if doubted:
            journal.append(Rescanned())
        if not findings.pieces:
            raise NoPiecesFound(f"the photos in {station.folder / SCAN_FOLDER} show no piece")
        # The cup cannot turn a piece over, so one that looks blank must fit as it lies.
        as_they_lie = tuple(replace(piece, face_down=False) for piece in findings.pieces)
        solution = station.rig.solve(replace(findings, pieces=as_they_lie), progress=show_progress)
        face_down = [
            piece for piece in map(findings.pieces.__getitem__, _outside(solution)) if piece.face_down
        ]
        requests = sum(isinstance(record, AskedToTurnOver) for record in station.state.scan)
        if face_down and requests < MAX_REQUESTS and station.machine.controller.can_turn:
            _ask_to_turn_over(station, tuple(piece.grip for piece in face_down))
            doubted = []
            continue
        doubted = _doubted(solution)
        if not doubted or station.state.rescans >= MAX_SECOND_LOOKS:
            break
    station.rig.write_results(solution, station.folder, station.machine.controller.can_turn)
    for spot in list(station.state.parked):
        journal.append(Recognised(spot))
    journal.append(Solved(tuple(clutter), scan.overlaps()))
    return solution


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


def _ask_to_turn_over(station: Station, spots: tuple[complex, ...]) -> None:
    """Wait with the head lifted. If nobody is there to resume the job, it ends."""
    places = "; ".join(f"x = {spot.real:.0f}, y = {spot.imag:.0f}" for spot in spots)
    request = f"turn over each piece that is face down, leave it where it lies, and resume ({places})"
    station.park()
    station.journal.append(AskedToTurnOver(spots))
    if not station.controls.waits_after:
        raise Cancelled(request)
    station.controls.pause()
    station.notice(request)
    station.watch(TurnOver(spots))
    station.obey()


def _doubted(solution: Solution) -> list[Piece]:
    """Return the pieces of an unfinished puzzle that found no place, or are large enough to be two."""
    pieces = solution.findings.pieces
    areas = np.abs([signed_area(piece.outline) for piece in pieces])
    suspects = {*_outside(solution), *np.flatnonzero(areas > DOUBLE_AREA * np.median(areas)).tolist()}
    doubted = [] if solution.complete else [pieces[piece] for piece in sorted(suspects)]
    return doubted if len(doubted) <= max(FEW_PIECES, FEW_SHARE * len(pieces)) else []
