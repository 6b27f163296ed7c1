"""The two processes of a real machine: one for the camera, and one for the motion nodes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.node import Node

from jigsaw_bringup.hardware import open_camera
from jigsaw_bringup.ros.job_parameters import RobotParameters
from jigsaw_bringup.ros.shared import SharedResource
from jigsaw_core.devices import Axes, Clock, WallClock
from jigsaw_core.lock import hold_machine
from jigsaw_core.machine import Machine
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_motion.ros.gantry_node import GantryNode
from jigsaw_motion.ros.gripper_node import GripperNode
from jigsaw_motion.ros.head_node import HeadNode
from jigsaw_vision.ros.camera_node import CameraNode


def run_camera() -> None:
    run_nodes(_camera_nodes)


def run_motion() -> None:
    run_nodes(_real_motion_nodes)


def motion_nodes(
    settings: RobotParameters,
    machine: Machine,
    stop: StopLatch,
    axes: SharedResource[Any],
    clock: Callable[[], Clock],
) -> list[RobotNode]:
    """The head node comes first, so that on a signal it stops the machine before the others close."""
    names = settings.device_names(machine)
    if "gantry" not in names:
        return [HeadNode(machine, stop, clock, None, None)]
    gantry = GantryNode(names["gantry"], machine, stop, axes.part(lambda opened: opened.gantry))
    gripper = GripperNode(names["gripper"], machine, stop, axes.part(lambda opened: opened.gripper))
    direct = None if settings.gantry else gantry, None if settings.gripper else gripper
    return [HeadNode(machine, stop, clock, *direct), gantry, gripper]


def _camera_nodes() -> list[RobotNode]:
    machine = _parameters_for("camera").load_machine()
    node: CameraNode = CameraNode("camera", machine, lambda: open_camera(machine, node))
    return [node]


def _real_motion_nodes() -> list[RobotNode]:
    settings = _parameters_for("gantry")
    machine, stop, clock = settings.load_machine(), StopLatch(), WallClock()

    @contextmanager
    def open_axes() -> Iterator[Axes]:
        with hold_machine(Path(settings.machine)), open_controller(machine.controller, stop) as controller:
            yield Axes(controller.gantry, controller.gripper, clock, stop)

    return motion_nodes(settings, machine, stop, SharedResource(open_axes), lambda: clock)


def _parameters_for(name: str) -> RobotParameters:
    """Read a node's parameters before it exists, since it is built from its machine."""
    node = Node(name, start_parameter_services=False, enable_rosout=False)
    try:
        return replace(read_parameters(node, RobotParameters), use_mock_hardware=False)
    finally:
        node.destroy_node()
