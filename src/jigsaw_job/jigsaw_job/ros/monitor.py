"""What the job node tells the world about a job: its status topic, feedback, log and rviz scene."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from geometry_msgs.msg import PointStamped
from jigsaw_msgs.msg import JobStatus
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points
from jigsaw_core.machine import Machine
from jigsaw_core.ros.latched import LATCHED
from jigsaw_core.ros.messages import CAMERA_FRAME, TABLE_FRAME, to_compressed_image, to_point
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_job.events import Event, Notice, Status
from jigsaw_job.ros.scene import RvizScene

SCAN_QUEUE = 10


class Monitor:
    def __init__(self, node: RobotNode, machine: Machine) -> None:
        self.scene = RvizScene(node, machine, node.tf_prefix)
        self.status = JobStatus(simulated=machine.is_simulated)
        self._header = node.header
        self._scan_images = node.create_publisher(CompressedImage, "~/scan/image/compressed", SCAN_QUEUE)
        self._scan_positions = node.create_publisher(PointStamped, "~/scan/position", SCAN_QUEUE)
        self._log = node.get_logger()
        self._publisher = node.create_publisher(JobStatus, "~/status", LATCHED)
        self._feed_back: Callable[[JobStatus], None] | None = None
        self.set_phase(JobStatus.IDLE)

    @contextmanager
    def following(self, folder: Path, feed_back: Callable[[JobStatus], None] | None = None) -> Iterator[None]:
        self.status.out, self.status.notice, self._feed_back = str(folder), "", feed_back
        self.status.done, self.status.total = 0, 1
        self.scene.clear()
        try:
            yield
        except Exception as failure:
            self.status.notice = str(failure)
            self.set_phase(JobStatus.STOPPED, self.status.done, self.status.total)
            raise
        else:
            self.set_phase(JobStatus.DONE, self.status.done, self.status.total)
        finally:
            self._feed_back = None

    def watch(self, event: Event) -> None:
        match event:
            case Status(phase, done, total, seconds_left):
                # `following` says that it is done, once the devices are closed.
                shown = self.status.phase if phase == JobStatus.DONE else phase.value
                self.set_phase(shown, done, total, seconds_left)
            case Notice(text):
                self._log.warning(text)
                self.status.notice = text
                self._publish()
            case _:
                self.scene.show(event)

    def show_photo(self, photo: Photo, outlines: list[Points]) -> None:
        """Show what a photo found, and publish those of the scan for whoever records them."""
        self.scene.add_sightings(outlines)
        if self.status.phase == JobStatus.SCANNING and self._scan_images.get_subscription_count():
            assert photo.position is not None
            header = self._header(TABLE_FRAME)
            self._scan_positions.publish(PointStamped(header=header, point=to_point(photo.position)))
            optical = Header(stamp=header.stamp, frame_id=self._header(CAMERA_FRAME).frame_id)
            self._scan_images.publish(to_compressed_image(photo.data, optical))

    def set_phase(self, phase: str, done: int = 0, total: int = 1, seconds_left: float | None = None) -> None:
        if phase != self.status.phase:
            self._log.info(phase)
        self.status.phase, self.status.done, self.status.total = phase, int(done), int(total)
        self.status.seconds_left = math.nan if seconds_left is None else float(seconds_left)
        count = f" {done}/{total}" if total > 1 else ""
        left = "" if seconds_left is None else f", {timedelta(seconds=round(seconds_left))} left"
        self.scene.set_caption(phase + count + left)
        self._publish()

    def _publish(self) -> None:
        self._publisher.publish(self.status)
        if self._feed_back is not None:
            self._feed_back(self.status)
