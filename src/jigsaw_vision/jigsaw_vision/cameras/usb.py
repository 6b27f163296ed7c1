"""A USB camera through OpenCV's Video4Linux backend, with exposure, focus and white balance locked."""

import threading
import time
from concurrent.futures import Future

import cv2

from jigsaw_core.device_settings import CameraSettings, UsbSettings
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.images import encode_image

MANUAL_EXPOSURE = 1  # V4L2_EXPOSURE_MANUAL
NO_SUCH_CONTROL = -1
QUEUED_FRAMES = 4  # OpenCV's own number, for a driver that does not say
JPEG_QUALITY = 95


class UsbCamera:
    def __init__(self, camera: CameraSettings, settings: UsbSettings) -> None:
        self._settle = camera.settle
        self._timeout = camera.timeout
        self._settings = settings
        self._video: cv2.VideoCapture | None = self._open()

    def capture(self) -> bytes:
        time.sleep(self._settle)
        # A camera that fails is left to its reading thread, and the next call opens it afresh.
        video, self._video = self._video or self._open(), None
        photo: Future[bytes] = Future()
        threading.Thread(target=self._read_fresh_frame, args=(video, photo), daemon=True).start()
        try:
            data = photo.result(self._timeout)
        except TimeoutError:
            raise self._fault(f"sent no frame in {self._timeout:g} s; check its cable") from None
        self._video = video
        return data

    def close(self) -> None:
        if self._video is not None:
            self._video.release()

    def _read_fresh_frame(self, video: cv2.VideoCapture, photo: Future[bytes]) -> None:
        queued = round(video.get(cv2.CAP_PROP_BUFFERSIZE))
        stale = (queued if queued > 0 else QUEUED_FRAMES) + 1  # and the one being exposed
        frame = video.read()[1] if all(video.grab() for _ in range(stale)) else None
        if frame is not None:
            photo.set_result(encode_image(frame, ".jpg", JPEG_QUALITY))
        else:
            video.release()
            photo.set_exception(self._fault("stopped sending frames; check its cable"))

    def _open(self) -> cv2.VideoCapture:
        device = self._settings.device
        video = cv2.VideoCapture(int(device) if device.isdecimal() else device, cv2.CAP_V4L2)
        problem = (
            self._lock(video) if video.isOpened() else "cannot be opened; is it plugged in, and not in use?"
        )
        if problem:
            video.release()
            raise self._fault(problem)
        return video

    def _lock(self, video: cv2.VideoCapture) -> str | None:
        """Fix the picture's size and look, and return what the camera refused, if anything."""
        width, height = self._settings.size
        for control, value in (
            (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")),  # most offer their full size only so
            (cv2.CAP_PROP_FRAME_WIDTH, width),
            (cv2.CAP_PROP_FRAME_HEIGHT, height),
            (cv2.CAP_PROP_BUFFERSIZE, 2),
            (cv2.CAP_PROP_AUTO_EXPOSURE, MANUAL_EXPOSURE),
            (cv2.CAP_PROP_EXPOSURE, self._settings.exposure),
            (cv2.CAP_PROP_AUTOFOCUS, 0),
            (cv2.CAP_PROP_FOCUS, self._settings.focus),
            (cv2.CAP_PROP_AUTO_WB, 0),
        ):
            video.set(control, value)
        size = round(video.get(cv2.CAP_PROP_FRAME_WIDTH)), round(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if size != (width, height):
            return f"cannot give {width}×{height} pixels; its nearest size is {size[0]}×{size[1]}"
        if video.get(cv2.CAP_PROP_AUTO_EXPOSURE) not in (MANUAL_EXPOSURE, NO_SUCH_CONTROL):
            return "will not lock its exposure; use a camera with manual exposure"
        if video.get(cv2.CAP_PROP_AUTOFOCUS) > 0:
            return "will not lock its focus; use a camera with manual or fixed focus"
        return None

    def _fault(self, problem: str) -> MachineFault:
        return MachineFault(Fault.CAMERA, f"the camera {self._settings.device} {problem}")
