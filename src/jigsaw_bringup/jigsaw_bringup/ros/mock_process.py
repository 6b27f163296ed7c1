"""The mock's process: the real camera and motion nodes, on devices that share one table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rosgraph_msgs.msg
from jigsaw_msgs.srv import LayTable
from rclpy.time import Time

from jigsaw_bringup.mock.table import open_mock
from jigsaw_bringup.ros.device_processes import motion_nodes
from jigsaw_bringup.ros.job_parameters import RobotParameters
from jigsaw_bringup.ros.shared import SharedResource
from jigsaw_core.devices import Clock, Devices, WallClock
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.ros.latched import STEADY
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.stop import StopLatch
from jigsaw_sim.calibration.target import target_table
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.table import MockTable
from jigsaw_vision.ros.camera_node import CameraNode

CLOCK_PERIOD = 0.02


class MockTableNode(RobotNode):
    """The `mock_table` node, which lays out the pieces or the calibration target as a person would."""

    def __init__(self) -> None:
        super().__init__("mock_table", hardware_id="mock")
        self.settings = settings = read_parameters(self, RobotParameters)
        self.stop = StopLatch()
        self._unfitted, self._puzzle = settings.load_machine(), settings.puzzle()
        self.machine = settings.working_machine()
        self.table = SharedResource(self._open_table)
        self._laid: LayTable.Request | None = None
        self.serve(LayTable, "~/lay", self._lay)
        if settings.use_sim_time:
            self._time = 0.0
            self._last_reading: tuple[Devices | None, float] = None, WallClock().now()
            self._time_publisher = self.create_publisher(rosgraph_msgs.msg.Clock, "/clock", 1)
            self.create_timer(CLOCK_PERIOD, self._publish_time, clock=STEADY)

    def machine_clock(self) -> Clock:
        devices = self.table.opened
        return devices.clock if devices else WallClock()

    def _publish_time(self) -> None:
        """Follow each table's clock in turn, and real time between them, without ever going back."""
        devices, now = self.table.opened, self.machine_clock().now()
        if devices is self._last_reading[0]:
            self._time += max(now - self._last_reading[1], 0.0)
        self._last_reading = devices, now
        self._time_publisher.publish(
            rosgraph_msgs.msg.Clock(clock=Time(nanoseconds=int(self._time * 1e9)).to_msg())
        )

    def _lay(self, request: LayTable.Request, response: LayTable.Response) -> None:
        if self.table.users:
            raise MachineFault(Fault.BUSY, "clean up the camera, gantry and gripper nodes to lay a new table")
        self._laid = request

    @contextmanager
    def _open_table(self) -> Iterator[Devices]:
        laid, self._laid = self._laid, None
        if laid is None:
            yield mock_devices(MockTable.create(self.machine), self.stop)
        elif laid.target:
            yield mock_devices(target_table(self.machine), self.stop)
        else:
            with open_mock(self._unfitted, self._puzzle, Path(laid.out), laid.resume, self.stop) as mock:
                yield mock.devices


def _mock_nodes() -> list[RobotNode]:
    mock = MockTableNode()
    camera = mock.settings.device_names(mock.machine)["camera"]
    return [
        *motion_nodes(mock.settings, mock.machine, mock.stop, mock.table, mock.machine_clock),
        CameraNode(camera, mock.machine, mock.table.part(lambda devices: devices.camera)),
        mock,
    ]


def main() -> None:
    run_nodes(_mock_nodes)
