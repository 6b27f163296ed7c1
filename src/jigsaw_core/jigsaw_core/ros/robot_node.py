"""The base of every node: requests run off the executor's thread, end in named errors, and are diagnosed."""

import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from jigsaw_msgs.msg import Error
from jigsaw_msgs.srv import Command
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header

from jigsaw_core.errors import Cancelled, JigsawError
from jigsaw_core.progress import Progress
from jigsaw_core.ros.messages import to_error, to_progress

DIAGNOSTICS_TOPIC = "/diagnostics"
DIAGNOSTICS_PERIOD = 1.0
FEEDBACK_PERIOD = 0.1
RESULT_SECONDS = 30  # rclpy keeps results for 15 minutes by default, and every goal slows as they pile up

Handler = Callable[[Any, Any], None]  # given a request or a goal handle, it fills in the response


class RobotNode(Node):
    """With one worker, requests run in turn; the executor stays free for cancels and timers."""

    def __init__(self, name: str, hardware_id: str = "none", workers: int = 1) -> None:
        Node.__init__(self, name)
        self.finished = False  # set it to end the process
        self.exit_status = 0
        self._error = Error()
        self._last_message = ""
        self._hardware_id = hardware_id
        self._closing = False
        self._workers = ThreadPoolExecutor(workers)
        self._requests = ReentrantCallbackGroup()
        self._diagnostics = self.create_publisher(DiagnosticArray, DIAGNOSTICS_TOPIC, 1)
        self.create_timer(DIAGNOSTICS_PERIOD, self._diagnose)
        self.create_service(Command, "~/check", self._answer_check)

    def start(self) -> None:
        """Begin any work that needs the executor."""

    def check(self) -> None:
        """Raise whatever keeps this node from doing its work."""

    def readings(self) -> dict[str, object]:
        """Return what diagnostics show besides errors."""
        return {}

    def close(self) -> None:
        self._closing = True
        self._workers.shutdown(cancel_futures=True)

    def header(self, frame: str = "") -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def serve(self, kind: Any, name: str, handle: Handler) -> None:
        async def respond(request: Any, response: Any) -> Any:
            response.error = await self._in_worker(lambda: handle(request, response))
            return response

        self.create_service(kind, name, respond, callback_group=self._requests)

    def serve_action(self, kind: Any, name: str, handle: Handler) -> None:
        async def execute(goal: ServerGoalHandle) -> Any:
            result = kind.Result()
            result.error = await self._in_worker(lambda: handle(goal, result))
            if result.error.code == Error.NONE:
                goal.succeed()
            elif goal.is_cancel_requested:
                goal.canceled()
            else:
                goal.abort()
            return result

        ActionServer(
            self,
            kind,
            name,
            execute,
            callback_group=self._requests,
            cancel_callback=self.accept_cancel,
            result_timeout=RESULT_SECONDS,
        )

    def accept_cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        return CancelResponse.ACCEPT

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
        """Do the work, and keep how it ended for diagnostics."""
        error = Error()
        try:
            work()
        except Exception as failure:
            error = to_error(failure)
            self.get_logger().warning(
                error.message if isinstance(failure, JigsawError) else traceback.format_exc()
            )
        self._error, self._last_message = error, error.message or self._last_message
        return error

    def _in_worker(self, work: Callable[[], object]) -> Future:
        done = Future(executor=self.executor)
        self._workers.submit(lambda: done.set_result(self.attempt(work)))
        return done

    def _answer_check(self, request: Command.Request, response: Command.Response) -> Command.Response:
        try:
            self.check()
        except JigsawError as error:
            response.error = to_error(error)
        return response

    def _diagnose(self) -> None:
        error = self._error
        readings = self.readings() | {"last error": self._last_message}
        levels = {Error.NONE: DiagnosticStatus.OK, Error.CANCELLED: DiagnosticStatus.WARN}
        status = DiagnosticStatus(
            level=levels.get(error.code, DiagnosticStatus.ERROR),
            name=self.get_fully_qualified_name(),
            message=error.message or "OK",
            hardware_id=self._hardware_id,
            values=[KeyValue(key=key, value=str(value)) for key, value in readings.items()],
        )
        self._diagnostics.publish(DiagnosticArray(header=self.header(), status=[status]))
