import io

import numpy as np
import PIL.ExifTags
import PIL.Image
import pytest
from cv_bridge import CvBridge
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from jigsaw_bringup.ros.client import JigsawClient
from jigsaw_core.device_settings import CameraSettings
from jigsaw_core.errors import MachineFault
from jigsaw_core.images import decode_image, encode_image
from jigsaw_core.ros.messages import to_compressed_image
from jigsaw_vision.ros.topic_camera import open_topic_camera
from support.waiting import PATIENCE

PATIENT = CameraSettings(settle=0.05, timeout=PATIENCE)
IMPATIENT = CameraSettings(settle=0.05, timeout=3)


class Stream:
    """A camera driver whose frames are all one shade, and are stamped `lag` seconds before they are sent."""

    def __init__(self, node, kind, qos=1, lag=0.0, size=(48, 64), topic="/image"):
        self.shade = 0
        self._node, self._kind, self._lag, self._size = node, kind, lag, size
        self._publisher = node.create_publisher(kind, topic, qos)
        node.create_timer(0.05, self._publish)

    def _publish(self):
        stamp = self._node.get_clock().now() - Duration(seconds=self._lag)
        pixels = np.full((*self._size, 3), (self.shade, 0, 0), np.uint8)
        if self._kind is Image:
            frame = CvBridge().cv2_to_imgmsg(pixels[..., ::-1], "rgb8")
        else:
            frame = to_compressed_image(encode_image(pixels, ".png"))
        frame.header.stamp = stamp.to_msg()
        self._publisher.publish(frame)


@pytest.mark.parametrize(
    ("kind", "qos", "size"),
    [(Image, qos_profile_sensor_data, (48, 64)), (CompressedImage, 1, (48, 64)), (Image, 1, (3000, 4000))],
    ids=["best effort", "compressed", "12 MP"],
)
def test_each_photo_is_newer_than_its_request(client, kind, qos, size):
    stream = Stream(client.node, kind, qos, size=size)
    with open_topic_camera("/image", PATIENT) as camera:
        for shade in (100, 200):
            stream.shade = shade
            photo = decode_image(camera.capture(), "the photo")
            assert photo.shape[:2] == size and photo[0, 0] == pytest.approx((shade, 0, 0), abs=3)


@pytest.mark.parametrize(
    ("lag", "problem"), [(3600, "stamped before the head stopped"), (-3600, "in the future")]
)
def test_frames_by_a_wrong_clock_are_refused(client, lag, problem):
    Stream(client.node, CompressedImage, lag=lag)
    with open_topic_camera("/image", IMPATIENT) as camera, pytest.raises(MachineFault, match=problem):
        camera.capture()


def stream_bytes(node, data):
    publisher, frame = node.create_publisher(CompressedImage, "/bytes", 1), CompressedImage(data=data)

    def publish():
        frame.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(frame)

    node.create_timer(0.05, publish)


def test_a_frame_loses_its_exif_data(client):
    exif, file = PIL.Image.Exif(), io.BytesIO()
    exif[PIL.ExifTags.Base.ImageDescription] = "at home"
    PIL.Image.new("RGB", (64, 48)).save(file, "JPEG", exif=exif)
    stream_bytes(client.node, file.getvalue())
    with open_topic_camera("/bytes", PATIENT) as camera:
        photo = camera.capture()
    assert b"at home" in file.getvalue() and b"at home" not in photo
    assert decode_image(photo, "the photo").shape[:2] == (48, 64)


def test_a_frame_that_is_no_image_is_a_camera_fault(client):
    stream_bytes(client.node, b"no image")
    with open_topic_camera("/bytes", PATIENT) as camera, pytest.raises(MachineFault, match="gave no photo"):
        camera.capture()


def test_a_topic_of_another_type_is_named(client):
    client.node.create_publisher(String, "/words", 1)
    with pytest.raises(MachineFault, match="not an image"), open_topic_camera("/words", PATIENT):
        pass


def test_a_missing_topic_is_named():
    with (
        pytest.raises(MachineFault, match="no publisher"),
        open_topic_camera("/nothing", CameraSettings(timeout=0.1)),
    ):
        pass


def test_a_relative_topic_is_in_its_nodes_namespace():
    with JigsawClient("left") as client:
        Stream(client.node, CompressedImage, topic="/left/image")
        with open_topic_camera("image", PATIENT, client.node) as camera:
            assert camera.capture()
