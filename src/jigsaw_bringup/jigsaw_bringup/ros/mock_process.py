"""The mock's process: the real camera, gantry and gripper nodes, on devices that share one table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jigsaw_msgs.srv import LayTable

from jigsaw_bringup.mock.table import open_mock
from jigsaw_bringup.ros.job_parameters import RobotParameters
from jigsaw_bringup.ros.shared import Shared
from jigsaw_core.devices import Devices
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_motion.ros.gantry_node import GantryNode
from jigsaw_motion.ros.gripper_node import GripperNode
from jigsaw_sim.calibration.target import target_table
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.table import MockTable
from jigsaw_vision.ros.camera_node import CameraNode


class MockTableNode(RobotNode):
    """It does what a person does before a job: lay out the pieces, or the calibration target."""

    def __init__(self) -> None:
        super().__init__("mock_table", hardware_id="mock")
        settings = read_parameters(self, RobotParameters)
        self._unfitted, self._puzzle = settings.load_machine(), settings.puzzle()
        self.machine = settings.working_machine()
        self.table = Shared(self._open_table)
        self._laid: LayTable.Request | None = None
        self.serve(LayTable, "~/lay", self._lay)

    def _lay(self, request: LayTable.Request, response: LayTable.Response) -> None:
        if self.table.users:
            raise MachineFault(Fault.BUSY, "clean up the camera, gantry and gripper nodes to lay a new table")
        self._laid = request

    @contextmanager
    def _open_table(self) -> Iterator[Devices]:
        laid, self._laid = self._laid, None
        if laid is None:
            yield mock_devices(MockTable.create(self.machine))
        elif laid.target:
            yield mock_devices(target_table(self.machine))
        else:
            with open_mock(self._unfitted, self._puzzle, Path(laid.out), resume=laid.resume) as mock:
                yield mock.devices


def _mock_nodes() -> list[RobotNode]:
    mock = MockTableNode()
    return [
        mock,
        GantryNode(mock.machine, mock.table.part(lambda devices: (devices.gantry, devices.clock))),
        GripperNode(mock.machine, mock.table.part(lambda devices: devices.gripper)),
        CameraNode(mock.machine, mock.table.part(lambda devices: devices.camera)),
    ]


def main() -> None:
    run_nodes(_mock_nodes)
