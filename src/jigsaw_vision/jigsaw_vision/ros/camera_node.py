"""The `camera` node. A photo travels compressed and in a reply, so that none is lost at any size."""

from jigsaw_msgs.srv import Capture
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import Header

from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Camera
from jigsaw_core.machine import Machine
from jigsaw_core.ros.device_node import DeviceNode, Opener
from jigsaw_core.ros.latched import LATCHED
from jigsaw_core.ros.messages import CAMERA_FRAME, to_compressed_image
from jigsaw_vision.ros.calibration_watch import CalibrationWatch
from jigsaw_vision.ros.frames import camera_info


class CameraNode(DeviceNode[Camera]):
    def __init__(self, name: str, machine: Machine, open_camera: Opener[Camera]) -> None:
        super().__init__(name, machine.camera.driver, open_camera)
        self._photos = 0
        self._publisher = self.create_publisher(CompressedImage, "~/image/compressed", LATCHED)
        self._info = self.create_publisher(CameraInfo, "~/camera_info", LATCHED)
        self._watch = CalibrationWatch(
            self, machine, lambda each: self._publish_info(each, self.header(CAMERA_FRAME))
        )
        self.serve(Capture, "~/capture", self._capture)

    def readings(self) -> dict[str, object]:
        return super().readings() | {"photos": self._photos}

    def _capture(self, request: Capture.Request, response: Capture.Response) -> None:
        response.image = to_compressed_image(self.device.capture(), self.header(CAMERA_FRAME))
        self._photos += 1
        self._publisher.publish(response.image)
        if calibration := self._watch.calibration:
            self._publish_info(calibration, response.image.header)

    def _publish_info(self, calibration: Calibration, header: Header) -> None:
        self._info.publish(camera_info(calibration.lens, header))
