"""A whole job, from homing to its outcome, carried on through the faults that homing again can cure."""

from pathlib import Path

from jigsaw_core.errors import Cancelled, Fault, MachineFault
from jigsaw_core.lock import hold_folder
from jigsaw_core.solution import Solution
from jigsaw_job.assembly.building import Build
from jigsaw_job.controls import Controls
from jigsaw_job.events import Phase, PiecesFound, Status, Watcher, ignore
from jigsaw_job.journal import Journal
from jigsaw_job.outcome import Outcome
from jigsaw_job.rig import Rig
from jigsaw_job.scanning import Scan
from jigsaw_job.solving import scan_and_solve, unplaced
from jigsaw_job.station import Station

# An emergency stop or an alarm is not here: after one, only the operator may set the machine going.
CURABLE = {Fault.TIMEOUT, Fault.DISCONNECTED, Fault.GARBLED_REPLY, Fault.CONTROLLER_RESET, Fault.SOFT_STOP}
RETRY_WAITS = (0.5, 1, 1, 2, 2, 4, 4, 8)  # seconds before each homing, while no progress is made
STOP_POLL_SECONDS = 2.0
MAX_STOP_SECONDS = 3600.0


def run_job(
    rig: Rig, folder: Path, *, resume: bool = False, controls: Controls | None = None, watch: Watcher = ignore
) -> Outcome:
    """Scan, solve, assemble and check. Whatever this raises, the job in `folder` can be resumed."""
    with hold_folder(folder):
        try:
            journal = Journal(folder, resume)
            return _Job(Station(rig, folder.resolve(), journal, controls or Controls(), watch)).run()
        except OSError as error:
            message = f"cannot write to {folder}: {error.strerror}; put that right, then resume the job"
            raise MachineFault(Fault.STORAGE, message) from error


class _Job:
    def __init__(self, station: Station) -> None:
        self._station, self._journal = station, station.journal
        self._clock = station.rig.devices.clock
        self._start = self._clock.now()
        # These outlive a fault, so that no work is done twice.
        self._scan = Scan(station)
        self._solved: tuple[Solution, list[complex]] | None = None
        self._build: Build | None = None
        self._retries, self._progress = 0, 0

    def run(self) -> Outcome:
        while True:
            try:
                self._home()
                return self._work()
            except Cancelled:
                self._station.hand.head.lift_if_homed()
                raise
            except MachineFault as fault:
                self._wait_to_retry(fault)

    def _home(self) -> None:
        """Home the machine, waiting for as long as a pressed soft stop plausibly means a pause."""
        deadline = self._clock.now() + MAX_STOP_SECONDS
        while True:
            self._station.report(Phase.HOMING)
            try:
                return self._station.hand.head.home()
            except MachineFault as fault:
                if fault.code is not Fault.SOFT_STOP or self._clock.now() > deadline:
                    raise
                self._clock.sleep(STOP_POLL_SECONDS)

    def _wait_to_retry(self, fault: MachineFault) -> None:
        progress = len(self._journal.read("photo", "piece", "searched", "seen"))
        self._retries = self._retries + 1 if progress == self._progress else 0
        self._progress = progress
        if fault.code not in CURABLE or self._retries >= len(RETRY_WAITS) or self._station.controls.ending:
            raise fault
        self._station.notice(f"{fault}; homing again")
        self._clock.sleep(RETRY_WAITS[self._retries])

    def _work(self) -> Outcome:
        station = self._station
        if self._solved is None:
            self._solved = scan_and_solve(station, self._scan)
            station.watch(PiecesFound(self._solved[0].findings))
        solution, clutter = self._solved
        left = unplaced(solution) | (self._assemble(solution, clutter) if solution.assemblies else {})
        count = len(solution.findings.pieces)
        problems = _problems(solution, [*clutter, *station.parking.spots])
        outcome = Outcome(count, count - len(left), left, problems, self._clock.now() - self._start)
        outcome.save(station.folder)
        station.watch(Status(Phase.DONE, outcome.seated, count))
        return outcome

    def _assemble(self, solution: Solution, clutter: list[complex]) -> dict[int, str]:
        if not self._station.machine.controller.can_turn:
            reason = "this machine cannot turn a piece; assemble it by hand from report.html"
            return {placed.piece.id: reason for placed in solution.assemblies[0].placements}
        self._build = self._build or Build(self._station, solution, clutter)
        self._build.run()
        return self._build.left()


def _problems(solution: Solution, unknown: list[complex]) -> tuple[str, ...]:
    problems = [f"What lies at x = {at.real:.0f}, y = {at.imag:.0f} is no usable piece." for at in unknown]
    if not solution.complete:
        problems.append("The pieces found do not make a whole puzzle; see report.html.")
    return tuple(problems)
