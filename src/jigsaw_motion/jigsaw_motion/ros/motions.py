"""What every motion's action has: no queue, feedback, and a cancel that stops the machine."""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.action.server import ServerGoalHandle

from jigsaw_core.errors import Cancelled
from jigsaw_core.ros.latched import STEADY
from jigsaw_core.ros.robot_node import FEEDBACK_PERIOD, Handler, RobotNode
from jigsaw_core.stop import StopLatch


class Motions:
    """The actions of one node. Nodes that move the same axes share `busy`."""

    def __init__(self, node: RobotNode, stop: StopLatch, busy: "threading.Lock | None" = None) -> None:
        self._node, self._stop = node, stop
        self.busy = busy or threading.Lock()
        self._feed_back: Callable[[], None] | None = None
        node.create_timer(FEEDBACK_PERIOD, self._send_feedback, clock=STEADY)

    def serve(self, kind: Any, name: str, move: Handler, feedback: Callable[[], Any]) -> None:
        """`move` is given the goal's fields, and the result to fill in."""

        def handle(goal: ServerGoalHandle, result: Any) -> None:
            self._feed_back = lambda: goal.publish_feedback(feedback())
            try:
                self._stop.check()
                move(goal.request, result)
            finally:
                self._feed_back = None

        self._node.serve_action(kind, name, handle, self._cancel, self.busy)

    def _cancel(self, goal: ServerGoalHandle) -> None:
        self._stop.engage(Cancelled("a motion was cancelled, so the machine is stopped; resume and home it"))

    def _send_feedback(self) -> None:
        if feed_back := self._feed_back:
            feed_back()
