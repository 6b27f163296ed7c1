"""The two processes of a real machine: the camera, and the gantry with its gripper."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rclpy.node import Node

from jigsaw_bringup.hardware import open_camera, open_motion
from jigsaw_bringup.ros.shared import Shared
from jigsaw_core.devices import Gantry, Gripper, WallClock
from jigsaw_core.lock import hold_machine
from jigsaw_core.ros.parameters import MachineParameters, read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_motion.ros.gantry_node import GantryNode
from jigsaw_motion.ros.gripper_node import GripperNode
from jigsaw_vision.ros.camera_node import CameraNode


def run_camera() -> None:
    run_nodes(_camera_nodes)


def run_motion() -> None:
    run_nodes(_motion_nodes)


def _camera_nodes() -> list[RobotNode]:
    machine = _parameters_for("camera").load_machine()
    return [CameraNode(machine, lambda: open_camera(machine))]


def _motion_nodes() -> list[RobotNode]:
    settings = _parameters_for("gantry")
    machine = settings.load_machine()

    @contextmanager
    def open_controller() -> Iterator[tuple[Gantry, Gripper]]:
        with hold_machine(Path(settings.machine)), open_motion(machine) as motion:
            yield motion

    controller = Shared(open_controller)
    return [
        GantryNode(machine, controller.part(lambda motion: (motion[0], WallClock()))),
        GripperNode(machine, controller.part(lambda motion: motion[1])),
    ]


def _parameters_for(name: str) -> MachineParameters:
    """Read a node's parameters before it exists, since it is built from its machine."""
    node = Node(name, start_parameter_services=False, enable_rosout=False)
    try:
        return read_parameters(node, MachineParameters)
    finally:
        node.destroy_node()
