"""The job node's process."""

from dataclasses import replace
from functools import partial

from jigsaw_bringup.calibration_install import install_calibration
from jigsaw_bringup.results import write_results
from jigsaw_bringup.ros.job_parameters import JobParameters
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_job.ros.job_node import JobNode
from jigsaw_job.ros.job_setup import JobSetup


def main() -> None:
    run_nodes(lambda: [JobNode(_read_setup)])


def _read_setup(node: RobotNode) -> JobSetup:
    settings = read_parameters(node, JobParameters)
    machine = settings.working_machine()
    return JobSetup(
        machine=machine,
        machine_file=settings.machine,
        machine_to_resume=lambda folder: replace(settings, out=str(folder), resume=True).working_machine(),
        wrapped_devices=tuple(name for role, name in settings.device_names(machine).items() if name != role),
        write_results=partial(write_results, simulated=machine.is_simulated),
        install_calibration=install_calibration,
        out=settings.out,
        resume=settings.resume,
        pieces=settings.pieces,
        dry_run=settings.dry_run,
        autostart=settings.autostart,
        calibrate=settings.calibrate,
        exit_when_done=settings.exit_when_done,
    )
