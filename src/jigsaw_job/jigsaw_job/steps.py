"""The steps of a job, between which `runner.next_step` chooses."""

from contextlib import suppress
from dataclasses import replace

from jigsaw_core.errors import JigsawError, MachineFault
from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import load_solution
from jigsaw_job import inspection
from jigsaw_job.assembly.building import Build
from jigsaw_job.events import Phase, PiecesFound, Status
from jigsaw_job.outcome import BY_HAND, Outcome
from jigsaw_job.planning import make_plan
from jigsaw_job.records import Finished, PlanChosen
from jigsaw_job.scanning import Scan
from jigsaw_job.solving import scan_and_solve, unplaced
from jigsaw_job.station import Station


class Steps:
    """Beside the journal's state, it keeps what holds for this run alone, or is slow to work out."""

    def __init__(self, station: Station, dry_run: bool) -> None:
        self._station, self.state, self.dry_run = station, station.state, dry_run
        self._start = station.rig.clock.now()
        self.scan = Scan(station, may_touch=not dry_run)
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
        self.scan.note_homing()

    def inspect(self) -> None:
        """Look before touching anything."""
        station = self._station
        if self.state.backdrop is None and station.machine.shares_table:
            inspection.require_only_loose_pieces(station, self.scan)
        elif self.state.backdrop is None:
            inspection.require_bare_table(station)
        elif not self.build:
            inspection.require_same_scan(station, self.scan)
        else:
            inspection.require_same_build(station, self.build)
            if self.state.refill:
                inspection.require_same_photos(station, self.scan)
        self.inspected = True

    def scan_and_solve(self) -> None:
        solution, solved = scan_and_solve(self._station, self.scan)
        self._station.journal.append(solved)
        self._adopt(solution)

    def preview(self) -> None:
        """End a dry run. The journal keeps only its photos, so a resume first parts any pieces that touch."""
        station = self._station
        solution, solved = scan_and_solve(station, self.scan)
        self._adopt(solution)
        plan, forecast = make_plan(solution, solved, station.machine) if self.can_assemble else (None, None)
        left = unplaced(solution, plan.order if plan else ()) | ({} if plan else self._unbuilt())
        station.park()
        self.outcome = replace(
            self._outcome(left, solved.clutter), seated=0, plan=str(forecast or "nothing can be built")
        )

    def plan(self) -> None:
        assert self.state.solved
        plan, forecast = make_plan(self.solution, self.state.solved, self._station.machine)
        if forecast.refills:
            self._station.notice(str(forecast))
        self._station.journal.append(PlanChosen(plan.frames[0], plan.order, plan.frames[1:]))
        self.build = Build(self._station, self.solution)

    def recover(self) -> None:
        assert self.build
        self.build.recover()
        self.interrupted = False

    def finish(self) -> None:
        station = self._station
        station.park()
        station.journal.append(Finished())
        left = unplaced(self.solution, self.build.site.order if self.build else ()) | self._unbuilt()
        outcome = self._outcome(left, self.state.clutter)
        outcome.save(station.folder)
        station.watch(Status(Phase.DONE, outcome.seated, outcome.pieces))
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

    def _outcome(self, left: dict[int, str], clutter: tuple[complex, ...]) -> Outcome:
        count, rig = len(self.solution.findings.pieces), self._station.rig
        seconds, measured = rig.clock.now() - self._start, self.build.measured() if self.build else {}
        problems = self._problems(clutter)
        return Outcome(count, count - len(left), left, problems, seconds, rig.machine.is_simulated, measured)

    def _unbuilt(self) -> dict[int, str]:
        if self.build:
            return self.build.left()
        return {placed.piece.id: BY_HAND for each in self.solution.assemblies for placed in each.placements}

    def _problems(self, clutter: tuple[complex, ...]) -> tuple[str, ...]:
        unknown = [*clutter, *self.state.parked]
        problems = [
            f"What lies at x = {at.real:.0f}, y = {at.imag:.0f} is no usable piece." for at in unknown
        ]
        if not self.solution.complete:
            hint = (
                ""
                if self.state.expected
                else " If the box holds more than the table, give its count of pieces."
            )
            problems.append(f"The pieces found do not make a whole puzzle; see report.html.{hint}")
        return tuple(problems)
