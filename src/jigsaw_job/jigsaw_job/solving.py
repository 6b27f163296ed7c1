"""From loose pieces to a solution on disk, with a second look at the pieces that found no place."""

import numpy as np

from jigsaw_core.errors import NoPiecesFound
from jigsaw_core.geometry import signed_area
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Solution
from jigsaw_job.events import Phase
from jigsaw_job.records import Recognised, Rescanned, Solved
from jigsaw_job.scanning import SCAN_FOLDER, Scan
from jigsaw_job.station import Station

MAX_SECOND_LOOKS = 2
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
        solution = station.rig.solve(findings, progress=show_progress)
        doubted = _doubted(solution)
        if not doubted or station.state.rescans >= MAX_SECOND_LOOKS:
            break
    station.rig.write_results(solution, station.folder, station.machine.controller.can_turn)
    for spot in list(station.state.parked):
        journal.append(Recognised(spot))
    journal.append(Solved(tuple(clutter)))
    return solution


def unplaced(solution: Solution) -> dict[int, str]:
    """Say why each piece outside the largest assembly is not built."""
    others = (placed for assembly in solution.assemblies[1:] for placed in assembly.placements)
    reasons = {
        placed.piece.id: "it is not joined to the largest group, which alone is built" for placed in others
    }
    return reasons | {loose.piece.id: loose.reason for loose in solution.loose}


def _doubted(solution: Solution) -> list[Piece]:
    """Return the pieces of an unfinished puzzle that found no place, or are large enough to be two."""
    pieces = solution.findings.pieces
    areas = np.abs([signed_area(piece.outline) for piece in pieces])
    suspects = {*unplaced(solution), *np.flatnonzero(areas > DOUBLE_AREA * np.median(areas)).tolist()}
    doubted = [] if solution.complete else [pieces[piece] for piece in sorted(suspects)]
    return doubted if len(doubted) <= max(FEW_PIECES, FEW_SHARE * len(pieces)) else []
