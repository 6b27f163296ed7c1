"""Topics whose last message reaches late subscribers."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STEADY = Clock(clock_type=ClockType.STEADY_TIME)  # for timers that must run whatever simulated time does

REFRESH_PERIOD = 0.1
MAX_TIME_SHARE = 0.05  # of the node's time, however large the puzzle


class LazyPublisher:
    """A latched topic whose message is costly to build, so is built only if it is stale and subscribed to."""

    def __init__(self, node: Node, kind: Any, topic: str, draw: Callable[[], Any]) -> None:
        self._publisher = node.create_publisher(kind, topic, LATCHED)
        self._draw = draw
        self._stale = False
        self._rest_until = 0.0
        node.create_timer(REFRESH_PERIOD, self._refresh, clock=STEADY)

    def changed(self) -> None:
        self._stale = True

    def _refresh(self) -> None:
        if not self._stale or time.monotonic() < self._rest_until:
            return
        if self._publisher.get_subscription_count():
            self._stale = False
            start = time.thread_time()
            self._publisher.publish(self._draw())
            self._rest_until = time.monotonic() + (time.thread_time() - start) / MAX_TIME_SHARE
