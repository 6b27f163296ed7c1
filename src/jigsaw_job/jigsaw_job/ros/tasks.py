"""The job and the calibration procedure, from a goal to its result, on the other nodes' devices."""

from collections.abc import Callable
from pathlib import Path

from jigsaw_msgs.action import Calibrate, RunJob
from jigsaw_msgs.msg import JobStatus, Loose, Residual

from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.errors import InputError
from jigsaw_core.progress import Progress
from jigsaw_core.ros.messages import MM
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.storage import claim_output_folder
from jigsaw_job.calibration.procedure import calibrate_machine
from jigsaw_job.controls import Controls
from jigsaw_job.outcome import Outcome
from jigsaw_job.rig import Rig
from jigsaw_job.ros.job_setup import JobSetup
from jigsaw_job.ros.last_job import LastJob
from jigsaw_job.ros.monitor import Monitor
from jigsaw_job.ros.remote_robot import RemoteRobot
from jigsaw_job.runner import run_job


class Tasks:
    def __init__(self, node: RobotNode, setup: JobSetup) -> None:
        self._setup, self._machine = setup, setup.machine
        self.monitor = Monitor(node, self._machine)
        self.robot = RemoteRobot(node, setup, self.monitor.show_photo)
        self._log = node.get_logger()
        self._first_out, self._last_job = setup.out, LastJob(node, setup)

    def run_job(
        self,
        goal: RunJob.Goal,
        result: RunJob.Result,
        controls: Controls,
        feed_back: Callable[[JobStatus], None] | None = None,
    ) -> Outcome:
        calibration = load_calibration(self._machine)
        folder = self._folder_to_resume(goal.out) if goal.resume else self._new_folder(goal.out, "job")
        result.out, result.simulated = str(folder), self._machine.is_simulated
        self._last_job.remember(folder)
        machine = self._setup.machine_to_resume(folder) if goal.resume else self._machine
        robot, devices = self.robot, self.robot.devices
        hardware = robot.hand, devices.camera, devices.clock, devices.stop
        rig = Rig(
            machine, calibration, *hardware, robot.finder.restarted, robot.solve, self._setup.write_results
        )
        with self.monitor.following(folder, feed_back), robot.running(controls, folder, resume=goal.resume):
            outcome = run_job(
                rig,
                folder,
                resume=goal.resume,
                controls=controls,
                watch=self.monitor.watch,
                pieces=goal.pieces,
                dry_run=goal.dry_run,
            )
        result.complete, result.summary = bool(outcome.complete), outcome.summary()
        result.pieces, result.seated = int(outcome.pieces), int(outcome.seated)
        result.left = [Loose(piece=int(piece), reason=reason) for piece, reason in outcome.left.items()]
        self._log.info(f"{result.summary}\nResults are in {folder}")
        return outcome

    def calibrate(
        self, goal: Calibrate.Goal, result: Calibrate.Result, controls: Controls, progress: Progress
    ) -> None:
        def report(phase: str, done: int, total: int) -> None:
            controls.wait_while_paused()
            self.robot.stop.check()
            self.monitor.set_phase(phase, done, total)
            progress(phase, done, total)

        folder = self._new_folder(goal.out, "calibration")
        result.out, result.simulated = str(folder), self._machine.is_simulated
        with self.monitor.following(folder), self.robot.running(controls, folder, target=True):
            found = calibrate_machine(self._machine, self.robot.devices, folder, report)
            result.residuals = [
                Residual(name=each.name, value=float(each.mm) * MM, limit=float(each.limit) * MM)
                for each in found.residuals
            ]
            self._log.info(found.summary())
            installed = self._setup.install_calibration(self._machine, found, folder)
            self._log.info(f"The calibration is in {installed}")

    def _new_folder(self, requested: str, kind: str) -> Path:
        if not requested:
            requested, self._first_out = self._first_out, ""
        return claim_output_folder(Path(requested) if requested else None, kind).absolute()

    def _folder_to_resume(self, requested: str) -> Path:
        name = requested or self._last_job.recall() or self._setup.out
        if not name or not Path(name).is_dir():
            raise InputError("to resume, set `out` to the folder of the job that stopped")
        self._first_out = ""
        return Path(name).absolute()
