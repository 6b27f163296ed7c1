"""The steps from a solution to a checked puzzle on the table."""

import numpy as np

from jigsaw_core.solution import Solution
from jigsaw_job.assembly.assembling import MAX_FAILURES_IN_A_ROW, Assembler
from jigsaw_job.assembly.checking import Checker
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.refilling import Refiller
from jigsaw_job.assembly.searching import Searcher
from jigsaw_job.assembly.site import Site
from jigsaw_job.assembly.venting import is_worth_measuring, measure_venting
from jigsaw_job.events import Phase, PieceState, Planned
from jigsaw_job.records import Reopened
from jigsaw_job.scanning import Scan
from jigsaw_job.station import Station
from jigsaw_motion.grips import with_firm_grips
from jigsaw_motion.plan import Plan
from jigsaw_vision.table.recognition import Recogniser


class Build:
    """Builds the assemblies that the journal's plan names."""

    def __init__(self, station: Station, solution: Solution) -> None:
        self._station, state = station, station.state
        assert state.plan and state.solved
        plan = Plan((state.plan.frame, *state.plan.other_frames), state.plan.order)
        puzzles = [(with_firm_grips(assembly), frame) for assembly, frame in plan.assemblies(solution)]
        gripped = {placed.piece.id: placed.piece for each, _ in puzzles for placed in each.placements}
        pieces = [gripped.get(piece.id, piece) for piece in solution.findings.pieces]
        station.watch(
            Planned(solution, {p.piece.id: p.pose.then(f) for each, f in puzzles for p in each.placements})
        )
        self.ledger = Ledger(pieces, station.journal, station.watch)
        self.site = Site(station, puzzles, plan.order, self.ledger)
        if station.machine.shares_table:
            station.puzzle_area = plan.area(solution)
        recogniser = Recogniser(pieces)
        self._recovery = recovery = Recovery(station, self.ledger, self.site, recogniser)
        self.refiller = Refiller(station, self.ledger, self.site, recogniser)
        self.searcher = Searcher(station, self.ledger, self.site, recovery)
        self._checker = Checker(station, self.ledger, self.site, recovery)
        self.assembler = Assembler(station, self.ledger, self.site, recovery, self.searcher, self._checker)
        self.checked = False  # since a piece last moved
        self._looked_again_in: int | None = None  # batch

    def recover(self) -> None:
        """Account for the piece in hand. In a finished job, try the set-aside pieces again."""
        self._station.report(Phase.RECOVERING)
        self.checked = False
        if self._station.state.finished:
            self._station.journal.append(Reopened())
            for piece in self.ledger.having(PieceState.SET_ASIDE):
                self.ledger.mark_lost(piece)
            for piece in self.ledger.having(PieceState.OFF_TABLE):
                if self.ledger[piece].reason:
                    self.ledger.mark_off_table(piece, "")
        self.searcher.after_interruption()

    def needs_second_look(self) -> bool:
        return self._looked_again_in != self._station.state.batch and self.refiller.has_overlooked()

    def look_again(self) -> None:
        """That is quicker than another refill for the few pieces that the last one showed badly."""
        self._recovery.review_clutter()
        self._looked_again_in = self._station.state.batch

    def needs_refill(self) -> bool:
        waiting = self.ledger.count(PieceState.OFF_TABLE) and not self.assembler.gave_up
        return bool(waiting and self.refiller.wanted())

    def take_stock(self, scan: Scan) -> None:
        """After a refill, see what lies there now, and whether the person has nudged the puzzle."""
        self.refiller.take_stock(scan)
        self._recovery.start_afresh()
        if not self._station.state.refill and (seated := self.ledger.having(PieceState.SEATED)):
            self._recovery.survey(self.site.grips[seated[0]])

    def should_measure(self) -> bool:
        unbuilt = len(self.site.order) - self.ledger.count(PieceState.SEATED)
        return is_worth_measuring(self._station, unbuilt)

    def measure(self) -> None:
        measure_venting(self._station, self.ledger, self._recovery)
        for piece in self.ledger.having(PieceState.LOST):
            self.searcher.find(piece)

    def assemble(self) -> None:
        self.checked = False
        self.assembler.run()

    def search(self) -> None:
        self.checked = False
        self.searcher.find_all()

    def check(self) -> None:
        self.checked = not (self._checker.check_all() or self.assembler.plan_rebuilding())

    def measured(self) -> dict[str, float]:
        """Return what the job has learnt of the machine and the puzzle, in seconds and millimetres."""
        dwells, machine = self._station.dwells, self._station.machine
        grips = np.array([self.ledger.grip(piece) for piece in self.site.order])
        errors = np.array([self.site.tracker.axis_error(grip) for grip in grips])
        found = {
            "seal_seconds": dwells.seal,
            "vent_seconds": dwells.vent,
            "gantry_error": float(errors.std()),
        }
        return found | (
            {"snap_tolerance": self.assembler.seater.model.tolerance.mean} if machine.has_seat_sensor else {}
        )

    def left(self) -> dict[int, str]:
        """Say why each planned piece that is not seen to be seated is not."""
        joined = self.site.main_parts(self._station.state.seen)
        return {piece: self._reason(piece) for piece in self.site.order if piece not in joined}

    def _reason(self, piece: int) -> str:
        entry = self.ledger[piece]
        if piece in self._station.state.seen:
            return "it was placed, but no seated piece joins its part to the rest of the puzzle"
        if entry.state is PieceState.SEATED:
            return "it was placed, but the check could not confirm that it is seated"
        if entry.reason:
            return entry.reason
        if self.assembler.gave_up:
            return f"the job stopped after {MAX_FAILURES_IN_A_ROW} pieces in a row failed; run jigsaw check"
        if entry.state is PieceState.OFF_TABLE and self.site.seated_neighbours(piece):
            return f"it was not found again in batch {self._station.state.batch_of[piece]}"
        return "none of its neighbours is seated"
