"""From a solution to a checked puzzle on the table."""

from jigsaw_core.geometry import Pose
from jigsaw_core.solution import Solution
from jigsaw_job.assembly.assembling import MAX_FAILURES_IN_A_ROW, Assembler
from jigsaw_job.assembly.checking import Checker
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.searching import Searcher
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import Phase, PieceState, Planned
from jigsaw_job.station import Station
from jigsaw_motion.grips import with_firm_grips
from jigsaw_motion.plan import Plan, plan_assembly

MAX_REPAIR_ROUNDS = 2


class Build:
    """Builds the solution's largest assembly. `run` may be called again after a machine fault."""

    def __init__(self, station: Station, solution: Solution, clutter: list[complex]) -> None:
        self._station = station
        journal = station.journal
        self._interrupted = bool(journal.read("plan"))
        if not self._interrupted:
            plan = plan_assembly(solution, station.machine)
            journal.append("plan", frame=plan.frame, order=plan.order)
        (record,) = journal.read("plan")
        plan = Plan(Pose.from_numbers(record["frame"]), tuple(record["order"]))
        targets = {
            placed.piece.id: placed.pose.then(plan.frame) for placed in solution.assemblies[0].placements
        }
        station.watch(Planned(solution, targets))
        assembly = with_firm_grips(solution.assemblies[0])
        gripped = {placed.piece.id: placed.piece for placed in assembly.placements}
        pieces = [gripped.get(piece.id, piece) for piece in solution.findings.pieces]
        self._ledger = Ledger(pieces, journal, station.watch)
        self._site = Site(assembly, plan, self._ledger, journal)
        recovery = Recovery(station, self._ledger, self._site, clutter)
        self._searcher = Searcher(station, self._ledger, self._site, recovery)
        self._assembler = Assembler(station, self._ledger, self._site, recovery, self._searcher)
        self._checker = Checker(station, self._ledger, self._site, recovery)
        self._repair_rounds = 0

    def run(self) -> None:
        if self._interrupted:
            self._station.report(Phase.RECOVERING)
            self._reopen_if_finished()
            self._searcher.after_interruption()
        self._interrupted = True
        while True:
            self._assembler.run()
            self._searcher.find_all()
            if not self._assembler.has_work():
                self._checker.photograph()
            if self._assembler.has_work():
                continue
            may_repair = self._repair_rounds < MAX_REPAIR_ROUNDS and not self._assembler.gave_up
            if not (may_repair and self._checker.unseen()):
                break
            self._checker.repair()
            self._repair_rounds += 1
        self._station.hand.head.lift()
        self._station.journal.append("finished")

    def left(self) -> dict[int, str]:
        """Say why each of the assembly's pieces that is not seen to be seated is not."""
        seen = self._checker.seen()
        return {piece: self._reason(piece) for piece in self._site.order if piece not in seen}

    def _reason(self, piece: int) -> str:
        entry = self._ledger[piece]
        if entry.state is PieceState.SEATED:
            return "it was placed, but the photos do not show it in its seat"
        if entry.state is PieceState.SET_ASIDE:
            return entry.reason
        if self._assembler.gave_up:
            return f"the job stopped after {MAX_FAILURES_IN_A_ROW} pieces in a row failed; run jigsaw check"
        return "none of its neighbours is seated"

    def _reopen_if_finished(self) -> None:
        """Resuming a job that has finished is how an operator asks for another try and another check."""
        journal = self._station.journal
        if len(journal.read("finished")) > len(journal.read("reopened")):
            journal.append("reopened")
            for piece in self._ledger.having(PieceState.SET_ASIDE):
                self._ledger.mark_lost(piece)
