"""Photographing the target from many places, and turning it with the cup."""

import math
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np

from jigsaw_core.calibration import Lens
from jigsaw_core.calibration_target import BOARD
from jigsaw_core.devices import Devices
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.geometry import Points, wrap_angle
from jigsaw_core.images import decode_image
from jigsaw_core.machine import Area, Machine
from jigsaw_core.progress import Progress
from jigsaw_motion.head import Head
from jigsaw_vision.calibrate.axis import Turn
from jigsaw_vision.calibrate.camera import Shot, rough_scale
from jigsaw_vision.calibrate.corners import find_corners

_RUN_UP = 2.0  # mm before every stop, in a known direction; more than any usable backlash
_APPROACHES = (1 + 1j, -1 - 1j, 1 - 1j, -1 + 1j)
_FORWARD = _APPROACHES[0]
_SEARCH_STEP, _SEARCH_RINGS = 35.0, 2
_FIRST_STEP = 6.0  # mm, to learn the rough scale
_BORDER_SQUARES = 1.6  # from the outermost corners to the photo's edge
_SWEEP = (6, 4)
_DROP = 15.0  # mm below photo height, for the focal length
_PHOTO_TRIES = 3
_TURNS = 48
_TURN = math.radians(123)  # a third of a turn tells the most about the axis and both harmonics at once
_SHIFT = 0.5 * _FORWARD  # between pick and release, so that their positioning errors are independent
_RELEASE_SECONDS = 0.3
_PNG = b"\x89PNG"


class Survey:
    """Keeps each photo in `folder`. `find_target` comes first, and `turn_target` last."""

    def __init__(
        self, machine: Machine, devices: Devices, head: Head, folder: Path, lens: Lens | None
    ) -> None:
        self._machine, self._devices, self._head, self._folder, self._lens = (
            machine,
            devices,
            head,
            folder,
            lens,
        )
        self._photos = 0
        self._overhead, self._step = 0j, 0j
        self.size = (0, 0)
        self.still: list[Shot] = []
        self.turns: list[Turn] = []
        self._lifts: list[float] = []

    @property
    def target_position(self) -> complex:
        """Where the middle of the target is, as well as the machine file's `camera_offset` says."""
        return self._overhead + complex(*self._machine.camera_offset)

    @property
    def target_height(self) -> float:
        """The z of the target's face, as the cup felt it."""
        return self._machine.heights.press + float(np.median(self._lifts))

    def find_target(self, progress: Progress) -> None:
        first = self._search(progress)
        self.still = [first]
        for axis in (1, 1j):
            looks = (self._look(first.commanded + sign * axis * _FIRST_STEP) for sign in (1, -1))
            self.still.append(self._first_seen(looks))
        self._step = rough_scale(self.still)
        self._overhead = first.commanded + self._to_mm(first.corners.mean() - complex(*self.size) / 2)
        diagonal = abs(first.corners[-1] - first.corners[0]) + 2 * math.sqrt(2) * self._border(first.corners)
        if diagonal > min(self.size):
            share = min(self.size) / diagonal
            raise InputError(
                f"the target is too large to turn in view; print it at under {share:.0%} of this size"
            )

    def sweep(self, progress: Progress) -> None:
        """Bring the target into every part of the frame, arriving from each side in turn."""
        corners = self.still[0].corners
        room = (complex(*self.size) - Area.around(corners).size) / 2 - self._border(corners) * (1 + 1j)
        across, down = (np.sin(np.linspace(-np.pi / 2, np.pi / 2, count)) for count in _SWEEP)
        spots = [complex(x * room.real, y * room.imag) for x, y in product(across, down)]
        for done, spot in enumerate(spots):
            progress("photographing the target", done, len(spots))
            approach = _APPROACHES[(done + done // len(down)) % len(_APPROACHES)]
            if shot := self._look(self._overhead + self._to_mm(spot), approach):
                self.still.append(shot)
        if len(self.still) < len(spots) * 0.75:
            raise InputError("the target was not recognised in many photos; check the focus, and for glare")

    def descend(self) -> None:
        """Photograph the target from lower down, which shows how far away the lens is."""
        heights = self._machine.heights
        for approach in _APPROACHES:
            drop = min(_DROP, heights.photo - heights.hop)
            self.still.append(self._look_from_overhead(approach, drop))

    def turn_target(self, progress: Progress) -> None:
        before = self._look_from_overhead()
        self.still.append(before)
        for done in range(_TURNS):
            progress("turning the target", done, _TURNS)
            start = wrap_angle(math.tau * done / _TURNS)
            spots, angles = (
                (self.target_position, self.target_position + _SHIFT),
                (start, wrap_angle(start + _TURN)),
            )
            self._carry(spots, angles)
            after = self._look_from_overhead()
            self.turns.append(Turn(before, after, spots, _FORWARD, angles))
            before = after

    def _carry(self, spots: tuple[complex, complex], angles: tuple[float, float]) -> None:
        head, gripper, clock = self._head, self._devices.gripper, self._devices.clock
        press = self._machine.heights.press
        head.travel(spots[0] - _RUN_UP * _FORWARD, self._machine.heights.travel, angles[0])
        head.travel(spots[0], press)
        gripper.set_vacuum(True)
        clock.sleep(self._machine.speeds.vacuum_dwell)
        self._lifts.append(gripper.cup_lift())
        head.hop(spots[1], press, angles[1])
        gripper.set_vacuum(False)
        clock.sleep(_RELEASE_SECONDS)

    def _search(self, progress: Progress) -> Shot:
        middle = self._machine.staging.centre - complex(*self._machine.camera_offset)
        rings = range(-_SEARCH_RINGS, _SEARCH_RINGS + 1)
        steps = sorted((complex(x, y) for x, y in product(rings, rings)), key=abs)
        for done, step in enumerate(steps):
            progress("looking for the target", done, len(steps))
            if shot := self._look(middle + _SEARCH_STEP * step):
                return shot
        self._head.travel(self._machine.travel.clamp(middle))
        raise InputError(
            f"no photo in {self._folder} shows the whole target; lay it under the camera, where that now is"
        )

    def _look(self, xy: complex, approach: complex = _FORWARD, drop: float = 0.0) -> Shot | None:
        run_up, photo = xy - _RUN_UP * approach, self._machine.heights.photo
        if not (self._head.reaches(xy) and self._head.reaches(run_up)):
            return None
        self._head.travel(run_up, max(photo - drop, self._machine.heights.travel))
        self._head.travel(xy, photo - drop)
        data = self._capture()
        self._photos += 1
        path = self._folder / f"{self._photos:03}{'.png' if data.startswith(_PNG) else '.jpg'}"
        path.write_bytes(data)
        image = decode_image(data, str(path))
        self.size = image.shape[1], image.shape[0]
        if self._lens:
            self._lens.check_size(*self.size, path)
        corners = find_corners(image, BOARD)
        return None if corners is None else Shot(corners, xy, approach, drop)

    def _capture(self) -> bytes:
        for _ in range(_PHOTO_TRIES - 1):
            try:
                return self._devices.camera.capture()
            except MachineFault as fault:
                if fault.code is not Fault.CAMERA:
                    raise
        return self._devices.camera.capture()

    def _look_from_overhead(self, approach: complex = _FORWARD, drop: float = 0.0) -> Shot:
        return self._first_seen(self._look(self._overhead, approach, drop) for _ in range(_PHOTO_TRIES))

    def _first_seen(self, looks: Iterable[Shot | None]) -> Shot:
        if (shot := next(filter(None, looks), None)) is None:
            raise InputError(
                f"the target has gone from view, or out of focus; see photo {self._photos} in {self._folder}"
            )
        return shot

    def _to_mm(self, pixels: complex) -> complex:
        return complex(self._step * pixels.conjugate())

    @staticmethod
    def _border(corners: Points) -> float:
        return _BORDER_SQUARES * float(abs(corners[1] - corners[0]))
