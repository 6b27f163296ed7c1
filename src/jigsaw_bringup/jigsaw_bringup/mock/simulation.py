"""A whole job on the mock table, in this process."""

from pathlib import Path

from jigsaw_bringup.hardware import local_rig
from jigsaw_bringup.mock.table import Mock
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_job.controls import Controls
from jigsaw_job.events import Notice, Watcher, ignore
from jigsaw_job.outcome import Outcome
from jigsaw_job.runner import run_job

OPERATOR_SECONDS = 10.0  # to come and release the emergency stop


def simulate_job(
    mock: Mock,
    folder: Path,
    *,
    resume: bool = False,
    controls: Controls | None = None,
    watch: Watcher = ignore,
) -> Outcome:
    """Run a job, and play the operator who resumes it after each emergency stop."""
    rig = local_rig(mock.machine, mock.devices)
    while True:
        try:
            return run_job(rig, folder, resume=resume, controls=controls, watch=watch)
        except MachineFault as fault:
            if fault.code is not Fault.EMERGENCY_STOP:
                raise
            watch(Notice(f"{fault}; the simulated operator releases it and resumes"))
            mock.devices.clock.sleep(OPERATOR_SECONDS)
            resume = True
