"""The steps of a job, between which `runner.next_step` chooses."""

from contextlib import suppress

from jigsaw_core.errors import JigsawError, MachineFault
from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import load_solution
from jigsaw_job import inspection
from jigsaw_job.assembly.building import Build
from jigsaw_job.events import Phase, PiecesFound, Status
from jigsaw_job.outcome import Outcome
from jigsaw_job.records import Finished, PlanChosen
from jigsaw_job.scanning import Scan
from jigsaw_job.solving import scan_and_solve, unplaced
from jigsaw_job.station import Station
from jigsaw_motion.plan import plan_assembly


class Steps:
    """Beside the journal's state, it keeps what holds for this run alone, or is slow to work out."""

    def __init__(self, station: Station) -> None:
        self._station, self.state = station, station.state
        self._start = station.rig.clock.now()
        self._scan = Scan(station)
        self._solution: Solution | None = None
        self.build: Build | None = None
        self.outcome: Outcome | None = None
        self.inspected = False
        self.interrupted = self.state.plan is not None
        if self.state.solved:
            self._adopt(load_solution(station.folder))
        if self.state.plan:
            self.build = Build(station, self.solution)

    @property
    def solution(self) -> Solution:
        assert self._solution
        return self._solution

    @property
    def homed(self) -> bool:
        return self._station.home is not None

    @property
    def can_assemble(self) -> bool:
        return bool(self.solution.assemblies) and self._station.machine.controller.can_turn

    def home(self) -> None:
        self._station.report(Phase.HOMING)
        self._station.hand.home()
        self._station.home = self._station.hand.position[0]

    def inspect(self) -> None:
        """Look before touching anything."""
        if self.state.backdrop is None:
            inspection.require_bare_table(self._station)
        elif self.build:
            inspection.require_same_build(self._station, self.build)
        else:
            inspection.require_same_scan(self._station, self._scan)
        self.inspected = True

    def scan_and_solve(self) -> None:
        self._adopt(scan_and_solve(self._station, self._scan))

    def plan(self) -> None:
        plan = plan_assembly(self.solution, self._station.machine)
        self._station.journal.append(PlanChosen(plan.frames[0], plan.order, plan.frames[1:]))
        self.build = Build(self._station, self.solution)

    def recover(self) -> None:
        assert self.build
        self.build.recover()
        self.interrupted = False

    def finish(self) -> None:
        station, count = self._station, len(self.solution.findings.pieces)
        station.park()
        station.journal.append(Finished())
        left = unplaced(self.solution, self.build.site.order if self.build else ()) | self._unbuilt()
        seconds, measured = station.rig.clock.now() - self._start, self.build.measured() if self.build else {}
        outcome = Outcome(
            count, count - len(left), left, self._problems(), seconds, station.machine.is_simulated, measured
        )
        outcome.save(station.folder)
        station.watch(Status(Phase.DONE, outcome.seated, count))
        self.outcome = outcome

    def wait_for_person(self, fault: MachineFault) -> None:
        station = self._station
        station.rig.stop.engage(fault)
        station.home, self.interrupted = None, self.build is not None
        station.notice(str(fault))
        station.report_halt(Phase.STOPPED)
        station.controls.wait_for_resume()

    def leave_safe(self) -> None:
        """Unless the machine is stopped, let go of what is pressed on the table, and lift the head."""
        station = self._station
        if self.homed and not station.rig.stop.cause:
            with suppress(JigsawError):
                if station.hand.position[1] < station.machine.heights.hop:
                    station.dwells.let_go()
                station.park()

    def _adopt(self, solution: Solution) -> None:
        self._solution = solution
        self._station.watch(PiecesFound(solution.findings))

    def _unbuilt(self) -> dict[int, str]:
        if self.build:
            return self.build.left()
        reason = "this machine cannot turn a piece; assemble it by hand from report.html"
        return {placed.piece.id: reason for each in self.solution.assemblies for placed in each.placements}

    def _problems(self) -> tuple[str, ...]:
        assert self.state.solved
        unknown = [*self.state.solved.clutter, *self.state.parked]
        problems = [
            f"What lies at x = {at.real:.0f}, y = {at.imag:.0f} is no usable piece." for at in unknown
        ]
        if not self.solution.complete:
            problems.append("The pieces found do not make a whole puzzle; see report.html.")
        return tuple(problems)
