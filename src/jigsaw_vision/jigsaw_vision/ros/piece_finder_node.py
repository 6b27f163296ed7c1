"""The `piece_finder` node: pieces from a scan, photo by photo, or from topics or files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from cv_bridge import CvBridge
from jigsaw_msgs.action import FindPieces
from jigsaw_msgs.srv import AddPhoto, FinishScan
from rclpy.action.server import ServerGoalHandle
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from jigsaw_core.calibration import Calibration
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.devices import Photo
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.geometry import as_pairs
from jigsaw_core.images import as_bgr, decode_image
from jigsaw_core.ros.findings_messages import to_findings
from jigsaw_core.ros.latched import LazyPublisher
from jigsaw_core.ros.machine_parameters import MachineParameters
from jigsaw_core.ros.messages import CAMERA_FRAME, from_point, to_curve
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.ros.process import run_nodes
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.settings import setting
from jigsaw_vision.blobs import Blob
from jigsaw_vision.finder import PieceFinder
from jigsaw_vision.inputs import read_inputs
from jigsaw_vision.ros.photo_feed import PhotoFeed

BLOB_COLOURS = {"piece": (80, 220, 60), "cut off": (160, 160, 160), "other": (40, 140, 255)}  # BGR
LINE_WIDTH = 3


@dataclass(frozen=True)
class FinderParameters(MachineParameters):
    detections_width: int = setting("pixels across the image with detections", 800, low=160, high=4000)


class PieceFinderNode(RobotNode):
    def __init__(self) -> None:
        # The second worker keeps a job's scan going while files are searched.
        super().__init__("piece_finder", workers=2)
        self._settings = read_parameters(self, FinderParameters)
        self._finder: PieceFinder | None = None
        self._latest: tuple[Photo, Sequence[Blob], Header]
        self._detections = LazyPublisher(self, Image, "~/detections", self._draw_detections)
        self.serve(Trigger, "~/start_scan", self._start_scan)
        self._feed = PhotoFeed(self, self._load_calibration)
        self.serve(AddPhoto, "~/add_photo", self._add_photo)
        self.serve(FinishScan, "~/finish_scan", self._finish_scan)
        self.serve_action(FindPieces, "~/find_pieces", self._find_pieces)

    def _scan(self) -> PieceFinder:
        if self._finder is None:
            raise MachineFault(Fault.NODE_LOST, "the piece_finder node has no scan; it may have restarted")
        return self._finder

    def _start_scan(self, request: Trigger.Request, response: Trigger.Response) -> None:
        self._feed.clear()
        self._finder = PieceFinder(self._load_calibration())

    def _load_calibration(self) -> Calibration:
        return load_calibration(self._settings.load_machine())

    def _add_photo(self, request: AddPhoto.Request, response: AddPhoto.Response) -> None:
        photo = Photo(request.name, request.image.data.tobytes(), from_point(request.position))
        blobs = self._scan().add(photo)
        response.outlines = [to_curve(blob.piece.outline) for blob in blobs if blob.piece is not None]
        self._latest = photo, blobs, self.header(CAMERA_FRAME)
        self._detections.changed()

    def _finish_scan(self, request: FinishScan.Request, response: FinishScan.Response) -> None:
        response.findings = to_findings(self._scan().finish())

    def _find_pieces(self, goal: ServerGoalHandle, result: FindPieces.Result) -> None:
        tile = goal.request.tile_width, goal.request.tile_height
        if not goal.request.inputs or any(tile) != all(tile):
            raise InputError("give at least one input, and both sides of a tile or neither")
        inputs = [Path(given) for given in goal.request.inputs]
        backs = Path(goal.request.backs) if goal.request.backs else None
        findings = read_inputs(inputs, tile if all(tile) else None, self.progress_of(goal, FindPieces), backs)
        result.findings = to_findings(findings)

    def _draw_detections(self) -> Image:
        photo, blobs, header = self._latest
        image = decode_image(photo.data, photo.name)
        scale = self._settings.detections_width / image.shape[1]
        image = as_bgr(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
        for blob in blobs:
            outline = np.rint(as_pairs(blob.photo_outline * scale)).astype(np.int32)
            cv2.polylines(image, [outline], True, BLOB_COLOURS[blob.kind], LINE_WIDTH, cv2.LINE_AA)
        return CvBridge().cv2_to_imgmsg(image, "bgr8", header)


def main() -> None:
    run_nodes(lambda: [PieceFinderNode()])
