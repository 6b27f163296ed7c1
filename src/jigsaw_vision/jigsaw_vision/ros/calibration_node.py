"""The `calibration` node: tf and `CameraInfo` from joint states and the calibration file."""

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from sensor_msgs.msg import CameraInfo, JointState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from tf2_ros import TransformBroadcaster

from jigsaw_core.calibration import Calibration
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.ros.latched import LATCHED
from jigsaw_core.ros.messages import CAMERA_FRAME, CUP_FRAME, GANTRY_FRAME, TABLE_FRAME
from jigsaw_core.ros.parameters import MachineParameters, read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_vision.ros.frames import camera_in_gantry, camera_info, cup_in_gantry

RELOAD_PERIOD = 1.0


class CalibrationNode(RobotNode):
    def __init__(self) -> None:
        super().__init__("calibration")
        self._machine = read_parameters(self, MachineParameters).load_machine()
        self._calibration: Calibration | None = None
        self._moving_frames = TransformBroadcaster(self)
        # tf2_ros's static broadcaster never replaces a frame, and a new calibration has to.
        self._fixed_frames = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._camera_info = self.create_publisher(CameraInfo, "camera/camera_info", LATCHED)
        self._loaded_version = self._file_version()
        self.attempt(self._load)
        self.create_timer(RELOAD_PERIOD, self._reload_if_changed)
        self.create_subscription(JointState, "joint_states", self._follow_joints, 10)

    def readings(self) -> dict[str, object]:
        return {"file": self._machine.calibration}

    def _file_version(self) -> int | None:
        path = self._machine.calibration
        return path.stat().st_mtime_ns if path.exists() else None

    def _reload_if_changed(self) -> None:
        if (version := self._file_version()) != self._loaded_version:
            self._loaded_version = version
            self.attempt(self._load)

    def _load(self) -> None:
        self._calibration = calibration = load_calibration(self._machine)
        camera = _stamped(
            self.header(), GANTRY_FRAME, CAMERA_FRAME, camera_in_gantry(calibration, self._machine)
        )
        self._fixed_frames.publish(TFMessage(transforms=[camera]))
        self._camera_info.publish(camera_info(calibration.lens, self.header(CAMERA_FRAME)))

    def _follow_joints(self, state: JointState) -> None:
        joints = dict(zip(state.name, state.position, strict=False))
        if joints.keys() >= set("xyz"):
            gantry = Transform(translation=Vector3(x=joints["x"], y=joints["y"], z=joints["z"]))
            self._moving_frames.sendTransform(_stamped(state.header, TABLE_FRAME, GANTRY_FRAME, gantry))
        if "turn" in joints and self._calibration is not None:
            cup = cup_in_gantry(self._calibration, joints["turn"])
            self._moving_frames.sendTransform(_stamped(state.header, GANTRY_FRAME, CUP_FRAME, cup))


def _stamped(when: Header, parent: str, child: str, transform: Transform) -> TransformStamped:
    header = Header(stamp=when.stamp, frame_id=parent)
    return TransformStamped(header=header, child_frame_id=child, transform=transform)


def main() -> None:
    run_nodes(lambda: [CalibrationNode()])
