"""The base class of every node. It runs requests in worker threads, and reports their errors by code."""

import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from diagnostic_updater import DiagnosticStatusWrapper, Updater
from jigsaw_msgs.msg import Error
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from jigsaw_core.errors import Cancelled, JigsawError, explain
from jigsaw_core.progress import Progress
from jigsaw_core.ros.discovery import drop_outside_packets
from jigsaw_core.ros.messages import set_outcome, to_error, to_progress
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.settings import setting

FEEDBACK_PERIOD = 0.1
# An action server slows down as kept results accumulate. They expire by the node's clock, which may be fast
# when it is simulated.
RESULT_SECONDS, MOTION_RESULT_SECONDS, SIMULATED_RESULT_SECONDS = 30, 2, 900

Handler = Callable[[Any, Any], None]  # given a request or a goal handle, it fills in the response


@dataclass(frozen=True)
class NodeParameters:
    tf_prefix: str = setting("put before the name of every tf frame", "")


class RobotNode(Node):
    """With one worker, requests run in turn; the executor stays free for cancels and timers."""

    def __init__(self, name: str, hardware_id: str = "none", workers: int = 1) -> None:
        Node.__init__(self, name)
        drop_outside_packets()  # DDS has its sockets now, and nothing is served yet
        self.finished = False  # set it to end the process
        self.exit_status = 0
        self.tf_prefix = read_parameters(self, NodeParameters).tf_prefix
        self._error = Error()
        self._last_message = ""
        self._closing = False
        self._workers = ThreadPoolExecutor(workers)
        self._working: set[object] = set()
        self._requests = ReentrantCallbackGroup()
        updater = Updater(self)
        updater.setHardwareID(hardware_id)
        updater.add(self.get_fully_qualified_name(), self._diagnose)
        self.serve_at_once(Trigger, "~/check", lambda *_: self.check())

    @property
    def idle(self) -> bool:
        return not self._working

    def start(self) -> None:
        """Begin any work that needs the executor."""

    def check(self) -> None:
        """Raise whatever keeps this node from doing its work."""

    def readings(self) -> dict[str, object]:
        """Return what diagnostics show besides errors."""
        return {}

    def interrupt(self) -> None:
        """End the work under way, as the process is about to. It is called from a thread of its own."""
        self._closing = True

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)

    def header(self, frame: str = "") -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame and self.tf_prefix + frame)

    def serve(self, kind: Any, name: str, handle: Handler) -> None:
        async def respond(request: Any, response: Any) -> Any:
            set_outcome(response, await self.in_worker(lambda: handle(request, response)))
            return response

        self.create_service(kind, name, respond, callback_group=self._requests)

    def serve_at_once(self, kind: Any, name: str, handle: Handler) -> None:
        """Serve what must not wait behind other work, and never blocks."""

        def respond(request: Any, response: Any) -> Any:
            try:
                handle(request, response)
                set_outcome(response, Error())
            except JigsawError as error:
                set_outcome(response, to_error(error))
            return response

        self.create_service(kind, name, respond, callback_group=self._requests)

    def serve_action(
        self,
        kind: Any,
        name: str,
        handle: Handler,
        on_cancel: Callable[[ServerGoalHandle], object] = lambda goal: None,
        busy: "threading.Lock | None" = None,
    ) -> None:
        """A goal that needs the lock `busy` is refused if another holds it, so that no motion is queued."""

        async def execute(goal: ServerGoalHandle) -> Any:
            result = kind.Result()
            if busy and not busy.acquire(blocking=False):
                error = Error(code=Error.BUSY, message="a motion is under way; wait for its result")
            else:
                error = await self.in_worker(lambda: handle(goal, result), busy)
            set_outcome(result, error)
            if error.code == Error.NONE:
                goal.succeed()
            elif goal.is_cancel_requested:
                goal.canceled()
            else:
                goal.abort()
            return result

        def accept_cancel(goal: ServerGoalHandle) -> CancelResponse:
            on_cancel(goal)
            return CancelResponse.ACCEPT

        seconds = MOTION_RESULT_SECONDS if busy else RESULT_SECONDS
        ActionServer(
            self,
            kind,
            name,
            execute,
            callback_group=self._requests,
            cancel_callback=accept_cancel,
            result_timeout=SIMULATED_RESULT_SECONDS if self.get_parameter("use_sim_time").value else seconds,
        )

    def progress_of(self, goal: ServerGoalHandle, kind: Any) -> Progress:
        """Return a `Progress` that sends the goal's feedback, and ends the work if the goal is cancelled."""
        sent_phase, sent_at = "", 0.0

        def report(phase: str, done: int, total: int) -> None:
            nonlocal sent_phase, sent_at
            if goal.is_cancel_requested or self._closing:
                raise Cancelled(f"cancelled while {phase}")
            if phase != sent_phase or time.monotonic() > sent_at + FEEDBACK_PERIOD:
                sent_phase, sent_at = phase, time.monotonic()
                goal.publish_feedback(kind.Feedback(progress=to_progress(phase, done, total)))

        return report

    def attempt(self, work: Callable[[], object]) -> Error:
        """Run `work`, and return its error as a message, which diagnostics then show."""
        error = Error()
        try:
            work()
        except Exception as failure:
            error = to_error(failure)
            self.get_logger().warning(error.message if explain(failure) else traceback.format_exc())
        self._error, self._last_message = error, error.message or self._last_message
        return error

    def in_worker(self, work: Callable[[], object], held: "threading.Lock | None" = None) -> Future:
        """Attempt the work off the executor's thread, and then release a lock that was taken for it."""
        done = Future(executor=self.executor)

        def run() -> None:
            error = self.attempt(work)
            if held:
                held.release()
            done.set_result(error)
            self._working.discard(done)

        self._working.add(done)
        self._workers.submit(run)
        return done

    def _diagnose(self, status: DiagnosticStatusWrapper) -> DiagnosticStatusWrapper:
        levels = {Error.NONE: DiagnosticStatus.OK} | dict.fromkeys(
            (Error.CANCELLED, Error.STOPPED), DiagnosticStatus.WARN
        )
        status.summary(levels.get(self._error.code, DiagnosticStatus.ERROR), self._error.message or "OK")
        for key, value in (self.readings() | {"last error": self._last_message}).items():
            status.add(key, str(value))
        return status
