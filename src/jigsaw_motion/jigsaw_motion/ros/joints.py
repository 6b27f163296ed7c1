"""Joint states for a controller that says nothing until a move ends."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sensor_msgs.msg import JointState

from jigsaw_core.machine import Machine
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.settings import setting


@dataclass(frozen=True)
class JointParameters:
    joint_state_rate: float = setting("joint states a second", 20.0, low=1, high=200)


class Joints:
    """Publishes exact positions at rest, and an estimate from the machine's speeds during a move."""

    def __init__(self, node: RobotNode, machine: Machine, names: list[str], start: Sequence[float]) -> None:
        self._node, self._names = node, names
        self._speed = machine.mock.speed if machine.is_mock else 1.0
        self._move = np.array(start), np.array(start), 0.0, 0.0
        self._publisher = node.create_publisher(JointState, "joint_states", 10)
        node.create_timer(1 / read_parameters(node, JointParameters).joint_state_rate, self._publish)

    def head_for(self, target: Sequence[float], machine_seconds: float = 0.0) -> None:
        now = time.monotonic()
        arrival = now + (machine_seconds / self._speed if self._speed else 0.0)
        self._move = self.positions(), np.array(target), now, arrival

    def positions(self) -> np.ndarray:
        start, target, began, arrival = self._move
        now = time.monotonic()
        if now >= arrival:
            return target
        share = (now - began) / (arrival - began)
        return start + (target - start) * share**2 * (3 - 2 * share)

    def _publish(self) -> None:
        positions = [float(position) for position in self.positions()]
        self._publisher.publish(JointState(header=self._node.header(), name=self._names, position=positions))
