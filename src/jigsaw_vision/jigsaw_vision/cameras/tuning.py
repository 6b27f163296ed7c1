"""Finding a USB camera's exposure and focus from its own photos."""

import cv2
import numpy as np

from jigsaw_core.images import as_grey, decode_image
from jigsaw_core.pieces import Image
from jigsaw_vision.cameras.usb import UsbCamera

GAMMA = 2.2
LONGEST_EXPOSURE = 1000  # a tenth of a second
EXPOSURE_TRIES = 8
NEAR_ENOUGH = 0.05  # of the level aimed at
CLIPPED = 0.97
GREATEST_CHANGE = 8.0  # times, in one try
BEYOND_ANY_FOCUS = 1 << 15
FOCUS_STOPS = 7  # in each sweep
FOCUS_SWEEPS = 3
NOISE_SIGMA = 1.5  # pixels


def tune_exposure(camera: UsbCamera, percentile: float, level: float) -> None:
    """Bring a percentile of the brightest channel to a level between 0 for black and 1 for white."""
    for _ in range(EXPOSURE_TRIES):
        seen = max(float(np.percentile(_frame(camera)[::3, ::3].max(axis=2), percentile)), 1.0) / 255
        gain = min((level / seen) ** GAMMA, GREATEST_CHANGE) if seen < CLIPPED else 2 / GREATEST_CHANGE
        before = camera.settings.exposure
        if abs(seen / level - 1) < NEAR_ENOUGH:
            return
        if camera.adjust("exposure", min(max(round(before * gain), 1), LONGEST_EXPOSURE)) in (None, before):
            return


def tune_focus(camera: UsbCamera) -> None:
    """Maximise the photo's gradient energy, in ever narrower sweeps. A fixed lens is left as it is."""
    low, high = camera.adjust("focus", 0), camera.adjust("focus", BEYOND_ANY_FOCUS)
    if low is None or high is None:
        return
    sharpness: dict[int, float] = {}
    best, reach = (low + high) // 2, (high - low) / 2
    for _ in range(FOCUS_SWEEPS):
        for wanted in np.linspace(best - reach, best + reach, FOCUS_STOPS).clip(low, high):
            if (taken := camera.adjust("focus", round(wanted))) is not None and taken not in sharpness:
                sharpness[taken] = _gradient_energy(_frame(camera))
        best, reach = max(sharpness, key=sharpness.__getitem__), reach * 2 / FOCUS_STOPS
    camera.adjust("focus", best)


def _frame(camera: UsbCamera) -> Image:
    return np.atleast_3d(decode_image(camera.capture(), "the camera's photo"))


def _gradient_energy(image: Image) -> float:
    smooth = cv2.GaussianBlur(as_grey(image).astype(np.float32), (0, 0), NOISE_SIGMA)
    return sum(cv2.norm(cv2.Sobel(smooth, cv2.CV_32F, *axis), cv2.NORM_L2SQR) for axis in ((1, 0), (0, 1)))
