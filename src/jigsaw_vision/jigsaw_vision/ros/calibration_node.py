"""The `calibration` node: tf from joint states and the calibration file."""

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from tf2_ros import TransformBroadcaster

from jigsaw_core.calibration import Calibration
from jigsaw_core.ros.latched import LATCHED
from jigsaw_core.ros.machine_parameters import MachineParameters
from jigsaw_core.ros.messages import CAMERA_FRAME, CUP_FRAME, GANTRY_FRAME, TABLE_FRAME
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_vision.ros.calibration_watch import CalibrationWatch
from jigsaw_vision.ros.frames import camera_in_gantry, cup_in_gantry


class CalibrationNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("calibration")
        self._machine = read_parameters(self, MachineParameters).load_machine()
        self._moving_frames = TransformBroadcaster(self)
        # tf2_ros's static broadcaster never replaces a frame, and a new calibration has to.
        self._fixed_frames = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._watch = CalibrationWatch(self, self._machine, self._publish_camera)
        self.create_subscription(JointState, "joint_states", self._follow_joints, 10)

    def readings(self) -> dict[str, object]:
        return {"file": self._machine.calibration}

    def _publish_camera(self, calibration: Calibration) -> None:
        camera = camera_in_gantry(calibration, self._machine)
        stamped = self._stamped(self.header(), GANTRY_FRAME, CAMERA_FRAME, camera)
        self._fixed_frames.publish(TFMessage(transforms=[stamped]))

    def _follow_joints(self, state: JointState) -> None:
        joints = dict(zip(state.name, state.position, strict=False))
        if joints.keys() >= set("xyz"):
            gantry = Transform(translation=Vector3(x=joints["x"], y=joints["y"], z=joints["z"]))
            self._moving_frames.sendTransform(self._stamped(state.header, TABLE_FRAME, GANTRY_FRAME, gantry))
        if "turn" in joints and self._watch.calibration is not None:
            cup = cup_in_gantry(self._watch.calibration, joints["turn"])
            self._moving_frames.sendTransform(self._stamped(state.header, GANTRY_FRAME, CUP_FRAME, cup))

    def _stamped(self, when: Header, parent: str, child: str, transform: Transform) -> TransformStamped:
        header = Header(stamp=when.stamp, frame_id=self.tf_prefix + parent)
        return TransformStamped(header=header, child_frame_id=self.tf_prefix + child, transform=transform)


def main() -> None:
    run_nodes(lambda: [CalibrationNode()])
