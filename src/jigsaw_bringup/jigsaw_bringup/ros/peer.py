"""Blocking calls to another node, which raise its errors and never outwait its death."""

import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from jigsaw_msgs.srv import Command
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.ros.messages import raise_error
from jigsaw_core.ros.robot_node import DIAGNOSTICS_TOPIC

CONNECT_SECONDS = 120.0
REMINDER_SECONDS = 5.0
POLL_SECONDS = 0.2
HANDSHAKE_SECONDS = 2.0


def _ignore(*_: object) -> None:
    """Stand in for a callback."""


class Peer:
    """One node in this one's namespace. Another thread must spin `node`.

    A process is known by its diagnostics publisher, which DDS withdraws when the process dies, and which
    differs if it is restarted. So a busy node is never taken for dead, nor a restarted one for alive.
    """

    def __init__(self, node: Node, name: str) -> None:
        self._node, self.name = node, name
        self._ready_checks: list[Callable[[], bool]] = []
        self._process: bytes | None = None

    def service(self, kind: Any, name: str) -> Callable[..., Any]:
        """Return a function from the request's fields to the response."""
        client = self._node.create_client(kind, f"{self.name}/{name}")
        self._ready_checks.append(client.service_is_ready)

        def call(**fields: object) -> Any:
            self._raise_unless_connected()
            response = self._wait(client.call_async(kind.Request(**fields)))
            if hasattr(response, "error"):
                raise_error(response.error)
            return response

        return call

    def action(self, kind: Any, name: str) -> Callable[..., Any]:
        """Return a function from the goal's fields to the result. If `on_feedback` raises, it cancels."""
        client = ActionClient(self._node, kind, f"{self.name}/{name}")
        self._ready_checks.append(client.server_is_ready)

        def call(on_feedback: Callable[[Any], None] = _ignore, **fields: object) -> Any:
            self._raise_unless_connected()
            news: queue.SimpleQueue[Any] = queue.SimpleQueue()
            goal = self._wait(client.send_goal_async(kind.Goal(**fields), news.put))
            ended = goal.get_result_async()
            ended.add_done_callback(lambda _: news.put(None))
            try:
                while (message := self._next(news)) is not None:
                    on_feedback(message.feedback)
            except BaseException:
                self._wait(goal.cancel_goal_async())
                raise
            result = ended.result().result
            raise_error(result.error)
            return result

        return call

    def connect(self, keep_waiting: Callable[[], None] = _ignore) -> None:
        """Wait until exactly one such node is there and hears this one. `keep_waiting` may raise."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while not self._try_to_connect():
            keep_waiting()
            if time.monotonic() > deadline:
                count = len(self._processes())
                problem = f"is running {count} times in one namespace" if count > 1 else "is not running"
                raise MachineFault(Fault.NODE_LOST, f"the {self.name} node {problem}")
            self._node.get_logger().info(f"waiting for {self.name}", throttle_duration_sec=REMINDER_SECONDS)
            time.sleep(POLL_SECONDS)

    def disconnect(self) -> None:
        """End any call under way, and refuse new ones."""
        self._process = None

    def raise_if_lost(self) -> None:
        if self._process not in self._processes():
            self.disconnect()
        self._raise_unless_connected()

    def _raise_unless_connected(self) -> None:
        if self._process is None:
            raise MachineFault(
                Fault.NODE_LOST, f"the {self.name} node has gone; restart it, then resume the job"
            )

    def _processes(self) -> list[bytes]:
        wanted = self.name, self._node.get_namespace()
        publishers = self._node.get_publishers_info_by_topic(DIAGNOSTICS_TOPIC)
        return [
            bytes(each.endpoint_gid) for each in publishers if (each.node_name, each.node_namespace) == wanted
        ]

    def _try_to_connect(self) -> bool:
        processes = self._processes()
        if len(processes) != 1 or not all(ready() for ready in self._ready_checks):
            return False
        if processes[0] != self._process and not self._answers():
            return False
        self._process = processes[0]
        return True

    def _answers(self) -> bool:
        """A server drops replies to clients that it has yet to discover, so see that it knows the newest."""
        client = self._node.create_client(Command, f"{self.name}/check")
        try:
            return client.wait_for_service(HANDSHAKE_SECONDS) and bool(
                client.call(Command.Request(), HANDSHAKE_SECONDS)
            )
        finally:
            self._node.executor.create_task(self._node.destroy_client, client)

    def _wait(self, future: Future) -> Any:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not done.wait(POLL_SECONDS):
            self.raise_if_lost()
        return future.result()

    def _next(self, news: "queue.SimpleQueue[Any]") -> Any:
        while True:
            try:
                return news.get(timeout=POLL_SECONDS)
            except queue.Empty:
                self.raise_if_lost()
