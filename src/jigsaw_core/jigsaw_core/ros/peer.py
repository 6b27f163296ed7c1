"""Blocking calls to another node. They raise that node's errors, or NODE_LOST if it dies."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from action_msgs.msg import GoalStatus
from rcl_interfaces.srv import GetParameterTypes
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from jigsaw_core.errors import Cancelled, Fault, MachineFault
from jigsaw_core.ros.messages import outcome_of, raise_error
from jigsaw_core.stop import StopLatch

CONNECT_SECONDS = 120.0
REMINDER_SECONDS = 5.0
POLL_SECONDS = 0.2
HANDSHAKE_SECONDS = 2.0
PRESENCE_TOPIC = "/parameter_events"


def _ignore(*_: object) -> None:
    """Do nothing, as the default callback."""


class Peer:
    """Another node in the same namespace, built in or a replacement. Another thread must spin `node`.

    Its process is identified by the GID of its /parameter_events publisher, which disappears when the process
    dies and changes when it restarts. Unlike a timeout, that never mistakes a busy node for a dead one.
    """

    def __init__(self, node: Node, name: str) -> None:
        self._node, self.name = node, name
        self._ready_checks: dict[str, Callable[[], bool]] = {}
        self._process: bytes | None = None

    def service(self, kind: Any, name: str, *, optional: bool = False) -> "Service":
        client = self._node.create_client(kind, f"{self.name}/{name}")
        self._ready_checks[name] = lambda: client.service_is_ready() or (optional and not self.offers(name))
        return Service(self, client)

    def action(self, kind: Any, name: str, stop: StopLatch | None = None) -> "Action":
        """With a latch, no goal is sent while that is engaged, and engaging it cancels the one under way."""
        client = ActionClient(self._node, kind, f"{self.name}/{name}")
        self._ready_checks[name] = client.server_is_ready
        return Action(self, client, kind, stop or StopLatch())

    def offers(self, service: str) -> bool:
        full_name = self._node.resolve_service_name(f"{self.name}/{service}")
        return bool(self._node.count_services(full_name))

    def is_running(self) -> bool:
        return bool(self._processes())

    def connect(self, keep_waiting: Callable[[], None] = _ignore) -> None:
        """Wait until exactly one such node is running and answers. `keep_waiting` may raise."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while problem := self._try_to_connect():
            keep_waiting()
            problem = f"the {self.name} node {problem}"
            if time.monotonic() > deadline:
                raise MachineFault(Fault.NODE_LOST, problem)
            self._node.get_logger().info(f"waiting: {problem}", throttle_duration_sec=REMINDER_SECONDS)
            time.sleep(POLL_SECONDS)

    def disconnect(self) -> None:
        """End any call under way, and refuse new ones."""
        self._process = None

    def raise_if_lost(self) -> None:
        if self._process not in self._processes():
            self.disconnect()
        self.raise_unless_connected()

    def raise_unless_connected(self) -> None:
        if self._process is None:
            raise MachineFault(
                Fault.NODE_LOST, f"the {self.name} node has gone; restart it, then resume the job"
            )

    def wait(self, future: Future) -> Any:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not done.wait(POLL_SECONDS):
            self.raise_if_lost()
        return future.result()

    def _processes(self) -> list[bytes]:
        wanted = self.name, self._node.get_namespace()
        publishers = self._node.get_publishers_info_by_topic(PRESENCE_TOPIC)
        return [
            bytes(each.endpoint_gid) for each in publishers if (each.node_name, each.node_namespace) == wanted
        ]

    def _try_to_connect(self) -> str | None:
        """Return why the node is not ready, or None if it is."""
        processes = self._processes()
        if len(processes) != 1:
            return f"is running {len(processes)} times in one namespace" if processes else "is not running"
        if missing := [name for name, ready in self._ready_checks.items() if not ready()]:
            return f"does not serve {', '.join(missing)}"
        if processes[0] != self._process and not self._answers():
            return "does not answer"
        self._process = processes[0]
        return None

    def _answers(self) -> bool:
        """A server drops replies to undiscovered clients. If it answers a new one, it knows the older too."""
        client = self._node.create_client(GetParameterTypes, f"{self.name}/get_parameter_types")
        try:
            return client.wait_for_service(HANDSHAKE_SECONDS) and bool(
                client.call(GetParameterTypes.Request(), HANDSHAKE_SECONDS)
            )
        finally:
            self._node.executor.create_task(self._node.destroy_client, client)


class Service:
    """A function from the request's fields to the response."""

    def __init__(self, peer: Peer, client: Any) -> None:
        self._peer, self._client = peer, client

    def __call__(self, **fields: object) -> Any:
        self._peer.raise_unless_connected()
        response = self._peer.wait(self.send(**fields))
        raise_error(outcome_of(response))
        return response

    def send(self, **fields: object) -> Future:
        return self._client.call_async(self._client.srv_type.Request(**fields))


class Action:
    """A function from the goal's fields to the result. If `on_feedback` raises, it cancels the goal."""

    def __init__(self, peer: Peer, client: ActionClient, kind: Any, stop: StopLatch) -> None:
        self._peer, self._client, self._kind, self._stop = peer, client, kind, stop

    def __call__(self, on_feedback: Callable[[Any], None] = _ignore, **fields: object) -> Any:
        return self.start(on_feedback, **fields)()

    def start(self, on_feedback: Callable[[Any], None] = _ignore, **fields: object) -> Callable[[], Any]:
        """Send a goal, and return the function that waits for its result."""
        self._peer.raise_unless_connected()
        news: queue.SimpleQueue[Any] = queue.SimpleQueue()
        with self._stop.admitting():
            accepted = self._client.send_goal_async(self._kind.Goal(**fields), news.put)
        goal = self._peer.wait(accepted)
        if not goal.accepted:
            raise MachineFault(Fault.CONTROLLER_ERROR, f"the {self._peer.name} node rejected a goal")
        ended, cancelling = goal.get_result_async(), ExitStack()
        ended.add_done_callback(lambda _: news.put(None))

        def cancel_if_stopped() -> None:
            if self._stop.cause and not ended.done():
                goal.cancel_goal_async()

        def finish() -> Any:
            with cancelling:
                try:
                    while (message := self._next(news)) is not None:
                        on_feedback(message.feedback)
                except BaseException:
                    self._peer.wait(goal.cancel_goal_async())
                    raise
            self._stop.check()
            return self._result_of(ended.result())

        cancelling.enter_context(self._stop.listening(cancel_if_stopped))
        cancel_if_stopped()
        return finish

    def _next(self, news: "queue.SimpleQueue[Any]") -> Any:
        while True:
            try:
                return news.get(timeout=POLL_SECONDS)
            except queue.Empty:
                self._peer.raise_if_lost()

    def _result_of(self, response: Any) -> Any:
        raise_error(response.result.error)
        if response.status == GoalStatus.STATUS_CANCELED:
            raise Cancelled(f"a goal of the {self._peer.name} node was cancelled")
        if response.status != GoalStatus.STATUS_SUCCEEDED:
            raise MachineFault(
                Fault.BAD_RESULT, f"the {self._peer.name} node ended a goal, and gave no cause"
            )
        return response.result
