"""A USB camera with exposure and focus controls, and a stand-in `VideoCapture` that reaches it."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import cv2
import numpy as np

from jigsaw_core.device_settings import UsbSettings
from jigsaw_core.images import decode_image
from jigsaw_core.pieces import Image
from jigsaw_sim.emulators.sockets import ask, serving

NO_SUCH_CONTROL = -1
GAMMA = 2.2
FOCUS_STEP, LAST_FOCUS, LONGEST_EXPOSURE = 5, 250, 5000
BLUR_A_STEP = 0.06  # σ in pixels, for each unit by which the focus is off
AUTOMATIC_EXPOSURE = 3


class Webcam:
    """Its picture is the mock's own at the machine file's exposure and focus. It starts on automatic."""

    def __init__(self, photograph: Callable[[], bytes], best: UsbSettings) -> None:
        self.photograph = photograph
        self._best = best
        self.controls: dict[int, float] = {
            cv2.CAP_PROP_FRAME_WIDTH: best.size[0],
            cv2.CAP_PROP_FRAME_HEIGHT: best.size[1],
            cv2.CAP_PROP_BUFFERSIZE: 2,
            cv2.CAP_PROP_AUTO_EXPOSURE: AUTOMATIC_EXPOSURE,
            cv2.CAP_PROP_EXPOSURE: 156,
            cv2.CAP_PROP_AUTOFOCUS: 1,
            cv2.CAP_PROP_FOCUS: 0,
            cv2.CAP_PROP_AUTO_WB: 1,
        }

    def serving(self, link: Path) -> AbstractContextManager[None]:
        return serving(link, self._answer)

    def _answer(self, request: bytes) -> bytes:
        match json.loads(request):
            case ["set", control, value]:
                self._set(control, value)
            case ["read"]:
                return json.dumps(self._errors()).encode() + b"\n" + self.photograph()
        return json.dumps(list(self.controls.items())).encode()

    def _set(self, control: int, value: float) -> None:
        """As Video4Linux does, round a value into range, and ignore it while its control is automatic."""
        controls = self.controls
        if control == cv2.CAP_PROP_FOCUS and not controls.get(cv2.CAP_PROP_AUTOFOCUS, 1):
            controls[control] = round(min(value, LAST_FOCUS) / FOCUS_STEP) * FOCUS_STEP
        elif control == cv2.CAP_PROP_EXPOSURE and controls[cv2.CAP_PROP_AUTO_EXPOSURE] != AUTOMATIC_EXPOSURE:
            controls[control] = min(max(value, 1), LONGEST_EXPOSURE)
        elif control in {cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_AUTOFOCUS, cv2.CAP_PROP_AUTO_WB} & {
            *controls
        }:
            controls[control] = value

    def _errors(self) -> tuple[float, float]:
        """Return the picture's gain, and the σ of its blur."""
        focus = self.controls.get(cv2.CAP_PROP_FOCUS, self._best.focus)
        off = max(abs(focus - self._best.focus) - FOCUS_STEP / 2, 0)
        return (self.controls[cv2.CAP_PROP_EXPOSURE] / self._best.exposure) ** (1 / GAMMA), off * BLUR_A_STEP


class EmulatedVideo:
    """It runs in the driver's process, and decodes frames there as OpenCV does."""

    def __init__(self, device: str) -> None:
        self._link = Path(device)

    def isOpened(self) -> bool:
        return self._link.is_socket()

    def set(self, control: int, value: float) -> None:
        self._ask("set", control, value)

    def get(self, control: int) -> float:
        return dict(json.loads(self._ask("get") or b"[]")).get(control, NO_SUCH_CONTROL)

    def grab(self) -> bool:
        return self.isOpened()

    def read(self) -> tuple[bool, Image | None]:
        errors, _, photo = self._ask("read").partition(b"\n")
        if not photo:
            return False, None
        (gain, blur), frame = json.loads(errors), decode_image(photo, "the emulated camera's frame")
        if blur:
            frame = cv2.GaussianBlur(frame, (0, 0), blur)
        return True, cv2.LUT(frame, np.minimum(np.arange(256) * gain, 255).round().astype(np.uint8))

    def release(self) -> None:
        """Nothing stays open between calls."""

    def _ask(self, *request: object) -> bytes:
        try:
            return ask(self._link, json.dumps(request).encode())
        except OSError:  # the emulation has ended
            return b""
