"""A USB camera through OpenCV's Video4Linux backend, with exposure, focus and white balance locked."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import cv2

from jigsaw_core.device_settings import CameraSettings, UsbSettings
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.images import encode_image

MANUAL_EXPOSURE = 1  # V4L2_EXPOSURE_MANUAL
NO_SUCH_CONTROL = -1
QUEUED_FRAMES = 4  # OpenCV's own number, for a driver that does not say
JPEG_QUALITY = 95
STABLE_NAMES = Path("/dev/v4l/by-id")
LARGEST = (20_000, 20_000)
EXPOSURE_ROUNDING, FOCUS_ROUNDING = 0.5, 9  # cameras take the nearest of their own steps

_CONTROLS = {"exposure": cv2.CAP_PROP_EXPOSURE, "focus": cv2.CAP_PROP_FOCUS}


def find_cameras() -> dict[Path, str]:
    """Return each one's name by its lasting path. A camera's other devices carry no pictures."""
    links = sorted(STABLE_NAMES.glob("*-video-index0"))
    return {link: link.name.removeprefix("usb-").removesuffix("-video-index0") for link in links}


def open_video(device: str) -> cv2.VideoCapture:
    return cv2.VideoCapture(int(device) if device.isdecimal() else device, cv2.CAP_V4L2)


class UsbCamera:
    """With `size` set to LARGEST, `settings` comes to hold the largest size that the camera has."""

    def __init__(
        self, camera: CameraSettings, settings: UsbSettings, opener: Callable[[str], Any] = open_video
    ) -> None:
        self._settle = camera.settle
        self._timeout = camera.timeout
        self.settings, self._opener = settings, opener
        self._video: cv2.VideoCapture | None = self._open()

    def adjust(self, control: Literal["exposure", "focus"], value: int) -> int | None:
        """Return the value that the camera takes for this one, or None if it has no such control."""
        video = self._video = self._video or self._open()
        video.set(_CONTROLS[control], value)
        if (taken := round(video.get(_CONTROLS[control]))) == NO_SUCH_CONTROL:
            return None
        changed: dict[str, Any] = {control: taken}
        self.settings = replace(self.settings, **changed)
        return taken

    def capture(self) -> bytes:
        time.sleep(self._settle)
        photo = self._photograph()
        # Some cameras forget their settings as they start to stream, and other programs can change them.
        if self._unlocked(self._video):
            self._set_controls(self._video)
            photo = self._photograph()
        if problem := self._unlocked(self._video):
            raise self._fault(problem)
        return photo

    def close(self) -> None:
        if self._video is not None:
            self._video.release()

    def _photograph(self) -> bytes:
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
        video = self._opener(self.settings.device)
        problem = (
            self._lock(video) if video.isOpened() else "cannot be opened; is it plugged in, and not in use?"
        )
        if problem:
            video.release()
            raise self._fault(problem)
        return video

    def _lock(self, video: cv2.VideoCapture) -> str | None:
        """Fix the picture's size and look, and return what the camera refused, if anything."""
        width, height = self.settings.size
        for control, value in (
            (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")),  # most offer their full size only so
            (cv2.CAP_PROP_FRAME_WIDTH, width),
            (cv2.CAP_PROP_FRAME_HEIGHT, height),
            (cv2.CAP_PROP_BUFFERSIZE, 2),
        ):
            video.set(control, value)
        size = round(video.get(cv2.CAP_PROP_FRAME_WIDTH)), round(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if self.settings.size == LARGEST:
            self.settings = replace(self.settings, size=size)
        elif size != (width, height):
            return f"cannot give {width}×{height} pixels; its nearest size is {size[0]}×{size[1]}"
        self._set_controls(video)
        return self._unlocked(video)

    def _set_controls(self, video: cv2.VideoCapture) -> None:
        for control, value in (
            (cv2.CAP_PROP_AUTO_EXPOSURE, MANUAL_EXPOSURE),
            (cv2.CAP_PROP_EXPOSURE, self.settings.exposure),
            (cv2.CAP_PROP_AUTOFOCUS, 0),
            (cv2.CAP_PROP_FOCUS, self.settings.focus),
            (cv2.CAP_PROP_AUTO_WB, 0),
        ):
            video.set(control, value)

    def _unlocked(self, video: cv2.VideoCapture) -> str | None:
        """Read the controls back, and name one that is not as it was set."""
        if video.get(cv2.CAP_PROP_AUTO_EXPOSURE) not in (MANUAL_EXPOSURE, NO_SUCH_CONTROL):
            return "will not lock its exposure; use a camera with manual exposure"
        if video.get(cv2.CAP_PROP_AUTOFOCUS) > 0:
            return "will not lock its focus; use a camera with manual or fixed focus"
        for name, slack in (
            ("exposure", EXPOSURE_ROUNDING * self.settings.exposure),
            ("focus", FOCUS_ROUNDING),
        ):
            wanted, taken = getattr(self.settings, name), video.get(_CONTROLS[name])
            if taken != NO_SUCH_CONTROL and abs(taken - wanted) > slack:
                return f"has its {name} at {taken:g} when set to {wanted}; correct camera.usb.{name}"
        return None

    def _fault(self, problem: str) -> MachineFault:
        return MachineFault(Fault.CAMERA, f"the camera {self.settings.device} {problem}")
