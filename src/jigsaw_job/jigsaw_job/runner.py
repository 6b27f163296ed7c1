"""A whole job as a state machine. Its state is its journal's, so it outlives a stop or a restart."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from jigsaw_core.errors import InputError, MachineFault, explain
from jigsaw_core.lock import hold_folder
from jigsaw_job.controls import Controls
from jigsaw_job.events import PieceState, Watcher, ignore
from jigsaw_job.journal import Journal
from jigsaw_job.outcome import Outcome
from jigsaw_job.records import Expected
from jigsaw_job.rig import Rig
from jigsaw_job.station import Station
from jigsaw_job.steps import Steps


def next_step(job: Steps) -> Callable[[], None]:
    """Return the first step whose condition holds."""
    state, build = job.state, job.build
    transitions: list[tuple[Callable[[], object], Callable[[], None]]] = [
        (lambda: not job.homed, job.home),
        (lambda: not job.inspected, job.inspect),
        (lambda: job.dry_run, job.preview),
        (lambda: not state.solved, job.scan_and_solve),
        (lambda: not state.plan and job.can_assemble, job.plan),
    ]
    if build:
        transitions += [
            (lambda: state.refill, partial(build.take_stock, job.scan)),
            (lambda: job.interrupted, job.recover),
            (build.refiller.pieces_are_in_the_way, build.refiller.ask),
            (build.should_measure, build.measure),
            (build.assembler.has_work, build.assemble),
            (lambda: build.ledger.count(PieceState.LOST), build.search),
            (build.needs_second_look, build.look_again),
            (build.needs_refill, build.refiller.ask),
            (lambda: not build.checked, build.check),
        ]
    return next((step for condition, step in transitions if condition()), job.finish)


def run_job(
    rig: Rig,
    folder: Path,
    *,
    resume: bool = False,
    controls: Controls | None = None,
    watch: Watcher = ignore,
    pieces: int = 0,
    dry_run: bool = False,
) -> Outcome:
    """Scan, solve, assemble and check. Whatever this raises, the job in `folder` can be resumed.

    While it has found fewer than `pieces`, it asks for more. A dry run plans, and touches no piece.
    """
    controls = controls or Controls(rig.stop)
    with hold_folder(folder):
        journal = Journal(folder, resume)
        if journal.state.solved and (dry_run or pieces not in (0, journal.state.expected)):
            raise InputError(f"the job in {folder} is past its scan; resume it with no count and no dry run")
        if pieces:
            journal.append(Expected(pieces))
        job = Steps(Station(rig, folder.resolve(), journal, controls, watch), dry_run)
        while job.outcome is None:
            try:
                next_step(job)()
            except Exception as error:
                problem = controls.ending or explain(error)
                if (
                    not controls.ending
                    and isinstance(problem, MachineFault)
                    and problem.code in controls.waits_after
                ):
                    job.wait_for_person(problem)
                    continue
                job.leave_safe()
                raise problem or error from error.__cause__
        return job.outcome
