"""The steps from a solution to a checked puzzle on the table."""

from jigsaw_core.solution import Solution
from jigsaw_job.assembly.assembling import MAX_FAILURES_IN_A_ROW, Assembler
from jigsaw_job.assembly.checking import Checker
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.assembly.recovery import Recovery
from jigsaw_job.assembly.searching import Searcher
from jigsaw_job.assembly.site import Site
from jigsaw_job.events import Phase, PieceState, Planned
from jigsaw_job.records import Reopened
from jigsaw_job.station import Station
from jigsaw_motion.grips import with_firm_grips
from jigsaw_motion.plan import Plan

MAX_REPAIR_ROUNDS = 2


class Build:
    """Builds the solution's largest assembly, by the plan in the journal."""

    def __init__(self, station: Station, solution: Solution) -> None:
        self._station, state = station, station.state
        assert state.plan and state.solved
        plan = Plan(state.plan.frame, state.plan.order)
        targets = {
            placed.piece.id: placed.pose.then(plan.frame) for placed in solution.assemblies[0].placements
        }
        station.watch(Planned(solution, targets))
        assembly = with_firm_grips(solution.assemblies[0])
        gripped = {placed.piece.id: placed.piece for placed in assembly.placements}
        pieces = [gripped.get(piece.id, piece) for piece in solution.findings.pieces]
        self.ledger = Ledger(pieces, station.journal, station.watch)
        self.site = Site(assembly, plan, self.ledger, station.journal)
        recovery = Recovery(station, self.ledger, self.site, list(state.solved.clutter))
        self.searcher = Searcher(station, self.ledger, self.site, recovery)
        self.assembler = Assembler(station, self.ledger, self.site, recovery, self.searcher)
        self._checker = Checker(station, self.ledger, self.site, recovery)
        self.checked = False  # since a piece last moved
        self._repair_rounds = 0

    def recover(self) -> None:
        """Account for the piece in hand. In a finished job, try the set-aside pieces again."""
        self._station.report(Phase.RECOVERING)
        self.checked = False
        if self._station.state.finished:
            self._station.journal.append(Reopened())
            for piece in self.ledger.having(PieceState.SET_ASIDE):
                self.ledger.mark_lost(piece)
        self.searcher.after_interruption()

    def assemble(self) -> None:
        self.checked = False
        self.assembler.run()

    def check(self) -> None:
        self._checker.photograph()
        self.checked = True

    def may_repair(self) -> bool:
        rounds_left = self._repair_rounds < MAX_REPAIR_ROUNDS and not self.assembler.gave_up
        return rounds_left and bool(self._checker.unseen())

    def repair(self) -> None:
        self.checked = False
        self._checker.repair()
        self._repair_rounds += 1

    def left(self) -> dict[int, str]:
        """Say why each of the assembly's pieces that is not seen to be seated is not."""
        return {
            piece: self._reason(piece) for piece in self.site.order if piece not in self._station.state.seen
        }

    def _reason(self, piece: int) -> str:
        entry = self.ledger[piece]
        if entry.state is PieceState.SEATED:
            return "it was placed, but the photos do not show it in its seat"
        if entry.state is PieceState.SET_ASIDE:
            return entry.reason
        if self.assembler.gave_up:
            return f"the job stopped after {MAX_FAILURES_IN_A_ROW} pieces in a row failed; run jigsaw check"
        return "none of its neighbours is seated"
