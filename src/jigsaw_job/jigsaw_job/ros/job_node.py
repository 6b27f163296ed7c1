"""The `job` node: it takes one job or calibration at a time, and the operator's controls for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jigsaw_msgs.action import Calibrate, RunJob
from jigsaw_msgs.msg import JobStatus
from rclpy.action.server import ServerGoalHandle
from std_srvs.srv import Trigger

from jigsaw_core.errors import EXIT_PARTIAL, Fault, InputError, MachineFault
from jigsaw_core.progress import no_progress
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_job.controls import Controls
from jigsaw_job.ros.job_setup import JobSetup
from jigsaw_job.ros.tasks import Tasks

WORKERS = 32  # one for the job, and one for each process that is waiting for it to stop


class JobNode(RobotNode):
    def __init__(self, read_setup: Callable[[RobotNode], JobSetup]) -> None:
        super().__init__("job", workers=WORKERS)
        self._settings = read_setup(self)
        self._tasks = Tasks(self, self._settings)
        self._changed = threading.Condition()
        self._controls: Controls | None = None
        self._goal: ServerGoalHandle | None = None
        self.serve_action(RunJob, "~/run", self._run, self._cancel_goal)
        self.serve_action(Calibrate, "~/calibrate", self._calibrate, self._cancel_goal)
        self.serve_at_once(Trigger, "~/stop", lambda *_: self._stop())
        self.serve_at_once(Trigger, "~/pause", lambda *_: self._running().pause())
        self.serve_at_once(Trigger, "~/resume", lambda *_: self._running().resume())
        self.serve_at_once(Trigger, "~/skip", lambda *_: self._running().skip())
        self.serve(Trigger, "~/cancel", lambda *_: self._cancel_and_wait())

    def start(self) -> None:
        if self._settings.autostart:
            self.in_worker(self._autostart)

    def readings(self) -> dict[str, object]:
        return {"phase": self._tasks.monitor.status.phase}

    def interrupt(self) -> None:
        super().interrupt()
        if controls := self._controls:
            controls.cancel()

    def _cancel_goal(self, goal: ServerGoalHandle) -> None:
        if goal is self._goal and (controls := self._controls):
            controls.cancel()

    def _stop(self) -> None:
        """With no job to tell, a stop still halts whatever else moves the machine."""
        if controls := self._controls:
            controls.stop()
        else:
            self._tasks.robot.hand.request_stop()

    @contextmanager
    def _alone(self, goal: ServerGoalHandle | None = None) -> Iterator[Controls]:
        controls = Controls(self._tasks.robot.stop, waits_after={Fault.STOPPED})
        with self._changed:
            if self._controls is not None:
                raise MachineFault(Fault.BUSY, "the machine is busy; let its job end, or cancel it")
            self._tasks.robot.stop.release()
            self._controls, self._goal = controls, goal
        if self._closing or (goal is not None and goal.is_cancel_requested):
            controls.cancel()
        try:
            yield controls
        finally:
            with self._changed:
                self._controls = self._goal = None
                self._changed.notify_all()

    def _running(self) -> Controls:
        if (controls := self._controls) is None:
            raise InputError("no job is running; to carry on a stopped one, send a goal with `resume: true`")
        return controls

    def _cancel_and_wait(self) -> None:
        with self._changed:
            if (controls := self._controls) is not None:
                controls.cancel()
                self._changed.wait_for(lambda: self._controls is not controls)

    def _run(self, goal: ServerGoalHandle, result: RunJob.Result) -> None:
        def feed_back(status: JobStatus) -> None:
            goal.publish_feedback(RunJob.Feedback(status=status))

        with self._alone(goal) as controls:
            self._tasks.run_job(goal.request, result, controls, feed_back)

    def _calibrate(self, goal: ServerGoalHandle, result: Calibrate.Result) -> None:
        with self._alone(goal) as controls:
            self._tasks.calibrate(goal.request, result, controls, self.progress_of(goal, Calibrate))

    def _autostart(self) -> None:
        setup = self._settings
        goal = RunJob.Goal(
            out=setup.out if setup.resume else "",
            resume=setup.resume,
            pieces=setup.pieces,
            dry_run=setup.dry_run,
        )

        def work() -> None:
            with self._alone() as controls:
                if self._settings.calibrate:
                    self._tasks.calibrate(Calibrate.Goal(), Calibrate.Result(), controls, no_progress)
                else:
                    outcome = self._tasks.run_job(goal, RunJob.Result(), controls)
                    self.exit_status = 0 if outcome.complete or outcome.is_solved_for_hand else EXIT_PARTIAL

        # The error codes below the machine faults are the command line's exit statuses.
        if code := self.attempt(work).code:
            self.exit_status = min(code, MachineFault.exit_status)
        self.finished = self._settings.exit_when_done
