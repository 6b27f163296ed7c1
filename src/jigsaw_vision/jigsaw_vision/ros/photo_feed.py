"""Photos that arrive on topics, as from a bag, each with the position that has its stamp."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from geometry_msgs.msg import PointStamped
from jigsaw_msgs import msg
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage

from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Photo
from jigsaw_core.errors import InputError
from jigsaw_core.pieces import SkippedPhoto
from jigsaw_core.ros.findings_messages import to_findings
from jigsaw_core.ros.latched import LATCHED, STEADY
from jigsaw_core.ros.messages import from_point
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_vision.finder import PieceFinder

QUIET_SECONDS = 1.0  # with no new message, after which the findings are published
QUEUE = 1000


@dataclass
class _Scan:
    images: dict[int, bytes] = field(default_factory=dict)  # by stamp, until they are searched
    positions: dict[int, complex] = field(default_factory=dict)
    skipped: list[SkippedPhoto] = field(default_factory=list)
    heard_at: float = 0.0
    on_table: bool = False
    finder: PieceFinder | None = None


class PhotoFeed:
    """With no position at all, photos are taken as a phone's. Otherwise one that lacks it is skipped."""

    def __init__(self, node: RobotNode, load_calibration: Callable[[], Calibration]) -> None:
        self._node, self._load_calibration = node, load_calibration
        self._publisher = node.create_publisher(msg.Findings, "~/findings", LATCHED)
        self._searching = threading.Lock()
        self.clear()
        node.create_subscription(CompressedImage, "~/image/compressed", self._keep_image, QUEUE)
        node.create_subscription(PointStamped, "~/position", self._keep_position, QUEUE)
        node.create_timer(QUIET_SECONDS / 4, self._search_if_quiet, clock=STEADY)

    def clear(self) -> None:
        self._scan = _Scan()

    def _keep_image(self, image: CompressedImage) -> None:
        self._scan.images[Time.from_msg(image.header.stamp).nanoseconds] = image.data.tobytes()
        self._scan.heard_at = time.monotonic()

    def _keep_position(self, position: PointStamped) -> None:
        self._scan.positions[Time.from_msg(position.header.stamp).nanoseconds] = from_point(position.point)
        self._scan.heard_at = time.monotonic()

    def _search_if_quiet(self) -> None:
        scan = self._scan
        if (
            scan.images
            and time.monotonic() > scan.heard_at + QUIET_SECONDS
            and self._searching.acquire(False)
        ):
            images, scan.images = scan.images, {}
            self._node.in_worker(lambda: self._search(scan, images), self._searching)

    def _search(self, scan: _Scan, images: dict[int, bytes]) -> None:
        if scan.finder is None:
            scan.on_table = bool(scan.positions)
            scan.finder = PieceFinder(self._load_calibration() if scan.on_table else None)
        for stamp, data in sorted(images.items()):
            photo = Photo(f"image at {stamp / 1e9:.3f} s", data, scan.positions.get(stamp))
            try:
                if scan.on_table and photo.position is None:
                    raise InputError("no position has its stamp")
                scan.finder.add(photo)
            except InputError as error:
                scan.skipped.append(SkippedPhoto(photo.name, str(error)))
        self._publisher.publish(to_findings(replace(scan.finder.finish(), skipped=tuple(scan.skipped))))
