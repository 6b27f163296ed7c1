"""A `Camera` that takes its photos from any ROS image topic."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cv_bridge import CvBridge, CvBridgeError
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage, Image

from jigsaw_core.device_settings import CameraSettings
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.images import encode_image, without_exif
from jigsaw_core.ros.private_node import private_node

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
JPEG_QUALITY = 97
POLL_SECONDS = 0.1
MAX_CLOCK_LEAD = 0.05  # seconds by which a frame's stamp may be ahead of this computer's clock


@contextmanager
def open_topic_camera(
    topic: str, settings: CameraSettings, owner: Node | None = None
) -> Iterator["TopicCamera"]:
    """Take the namespace, the remappings and the kind of time from the node that owns the camera, if any."""
    topic = owner.resolve_topic_name(topic) if owner else topic
    parameters = [owner.get_parameter("use_sim_time")] if owner else []
    with private_node("jigsaw_topic_camera", parameters=parameters) as (node, executor):
        yield TopicCamera(node, executor, topic, settings)


class TopicCamera:
    """It reads the topic only during a capture, so frames in between cost next to nothing."""

    def __init__(self, node: Node, executor: Executor, topic: str, settings: CameraSettings) -> None:
        self._node, self._executor, self._topic, self._settings = node, executor, topic, settings
        self._frame: Image | CompressedImage | None = None
        self._subscribe()

    def capture(self) -> bytes:
        self._frame = None
        settled = self._now() + self._settings.settle
        for _ in self._spin_until_timeout():
            if self._frame is not None and self._exposed_at(self._frame) >= settled:
                return self._encode(self._frame)
        if self._frame is None:
            raise self._fault(f"gave no image within {self._settings.timeout:g} s")
        raise self._fault("gave only images stamped before the head stopped; check the camera's clock")

    def _subscribe(self) -> None:
        for _ in self._spin_until_timeout():
            for publisher in self._node.get_publishers_info_by_topic(self._topic):
                if publisher.topic_type not in IMAGE_TYPES:
                    raise self._fault(f"carries {publisher.topic_type}, which is not an image")
                # Best effort loses large images, so it is used only if the publisher offers nothing better.
                qos = QoSProfile(depth=1, reliability=publisher.qos_profile.reliability)
                self._node.create_subscription(
                    IMAGE_TYPES[publisher.topic_type], self._topic, self._keep, qos
                )
                return
        raise self._fault("has no publisher; start the camera's own driver first")

    def _spin_until_timeout(self) -> Iterator[None]:
        deadline = time.monotonic() + self._settings.settle + self._settings.timeout
        while time.monotonic() < deadline:
            self._executor.spin_once(POLL_SECONDS)
            yield

    def _keep(self, frame: Any) -> None:
        self._frame = frame

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _exposed_at(self, frame: Image | CompressedImage) -> float:
        stamp = Time.from_msg(frame.header.stamp).nanoseconds / 1e9
        if stamp > self._now() + MAX_CLOCK_LEAD:
            raise self._fault("is stamped in the future, so an old image could pass as new; set both clocks")
        return stamp

    def _encode(self, frame: Image | CompressedImage) -> bytes:
        try:
            if isinstance(frame, CompressedImage):
                return without_exif(frame.data.tobytes(), "its frame")
            return encode_image(CvBridge().imgmsg_to_cv2(frame, "bgr8"), ".jpg", JPEG_QUALITY)
        except CvBridgeError as error:
            raise self._fault(f"has the encoding {frame.encoding!r}, which is no photo") from error
        except InputError as error:
            raise self._fault(f"gave no photo: {error}") from error

    def _fault(self, problem: str) -> MachineFault:
        return MachineFault(Fault.CAMERA, f"the topic {self._topic} {problem}")
