"""A whole job on the mock table, in this process."""

from pathlib import Path

from jigsaw_bringup.hardware import local_rig
from jigsaw_bringup.mock.table import Mock
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_job.controls import MACHINE_STOPS, Controls
from jigsaw_job.events import Event, Notice, Phase, Refill, Status, TurnOver, Watcher, ignore
from jigsaw_job.outcome import Outcome
from jigsaw_job.runner import run_job

OPERATOR_SECONDS = 10.0  # to come and look at a machine that has stopped
MAX_RESUMES = 30  # with no piece placed and no photo taken in between


def simulate_job(
    mock: Mock,
    folder: Path,
    *,
    resume: bool = False,
    controls: Controls | None = None,
    watch: Watcher = ignore,
    dry_run: bool = False,
) -> Outcome:
    """Run a job, and play the operator who does as it asks and resumes it after the mock's faults."""
    latch = mock.devices.stop
    operator, resumes = controls or Controls(latch), 0
    operator.waits_after = {*operator.waits_after, *MACHINE_STOPS - {Fault.STOPPED}}

    def act_as_operator(event: Event) -> None:
        nonlocal resumes
        cause = latch.cause
        if isinstance(event, TurnOver):
            watch(event)
            watch(Notice("the simulated operator turns them over"))
            mock.table.turn_over(event.spots)
            operator.resume()
        elif isinstance(event, Refill):
            watch(event)
            watch(Notice("the simulated operator does so"))
            mock.table.refill(event.batch, event.reused, event.keep_clear)
            operator.resume()
        elif not (
            isinstance(event, Status) and event.phase is Phase.STOPPED and isinstance(cause, MachineFault)
        ):
            resumes *= not (isinstance(event, Status) and event.done)
            watch(event)
        elif cause.code is Fault.STOPPED:
            watch(event)
        elif (resumes := resumes + 1) > MAX_RESUMES:
            operator.abort(cause)
        else:
            watch(Notice("the simulated operator resumes the job"))
            mock.devices.clock.sleep(OPERATOR_SECONDS)
            operator.resume()

    rig = local_rig(mock.machine, mock.devices)
    batches = mock.table.surface.pieces["batch"]
    pieces = len(batches) if batches.any() and not batches.all() else 0  # some are still in the box
    return run_job(
        rig, folder, resume=resume, controls=operator, watch=act_as_operator, pieces=pieces, dry_run=dry_run
    )
