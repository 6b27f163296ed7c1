"""Photographing the target from many places, and turning it with the cup."""

import math
from itertools import product

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.devices import Devices
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, wrap_angle
from jigsaw_core.machine import Machine
from jigsaw_core.progress import Progress
from jigsaw_job.calibration.lookout import FORWARD, RUN_UP, Lookout
from jigsaw_vision.calibrate.axis import Turn
from jigsaw_vision.calibrate.camera import Shot, rough_scale

_APPROACHES = (1 + 1j, -1 - 1j, 1 - 1j, -1 + 1j)
_SEARCH_STEP, _SEARCH_RINGS = 35.0, 2
_FIRST_STEP = 6.0  # mm, to learn the rough scale
_BORDER_SQUARES = 1.6  # from the outermost corners to the photo's edge
_SWEEP = (6, 4)
_LEAST_SEEN = 0.75  # the share of the sweep that must show the target
_DROP = 15.0  # mm below photo height, for the focal length
_TURNS = 48
_TURN = math.radians(123)  # a third of a turn tells the most about the axis and both harmonics at once
_SHIFT = 0.5 * FORWARD  # between pick and release, so that their positioning errors are independent
_RELEASE_SECONDS = 0.3


class Survey:
    """Gathers the evidence. `find_target` comes first, and `turn_target` last."""

    def __init__(self, machine: Machine, devices: Devices, lookout: Lookout) -> None:
        self._machine, self._devices, self._lookout, self._head = machine, devices, lookout, lookout.head
        self._overhead = 0j  # the gantry position that centres the target
        self._step = 0j  # see `rough_scale`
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
            looks = (self._lookout.look(first.commanded + sign * axis * _FIRST_STEP) for sign in (1, -1))
            self.still.append(self._lookout.first_seen(looks))
        self._step = rough_scale(self.still)
        self._overhead = first.commanded + self._to_mm(
            first.corners.mean() - complex(*self._lookout.size) / 2
        )
        diagonal = abs(first.corners[-1] - first.corners[0]) + 2 * math.sqrt(2) * self._border(first.corners)
        if diagonal > min(self._lookout.size):
            share = min(self._lookout.size) / diagonal
            raise InputError(
                f"the target is too large to turn in view; print it at under {share:.0%} of this size"
            )

    def sweep(self, progress: Progress) -> None:
        """Bring the target into every part of the frame, arriving from each side in turn."""
        corners = self.still[0].corners
        room = (complex(*self._lookout.size) - Area.around(corners).size) / 2 - self._border(corners) * (
            1 + 1j
        )
        across, down = (np.sin(np.linspace(-np.pi / 2, np.pi / 2, count)) for count in _SWEEP)
        spots = [complex(x * room.real, y * room.imag) for x, y in product(across, down)]
        for done, spot in enumerate(spots):
            progress("photographing the target", done, len(spots))
            approach = _APPROACHES[(done + done // len(down)) % len(_APPROACHES)]
            if shot := self._lookout.look(self._overhead + self._to_mm(spot), approach):
                self.still.append(shot)
        if len(self.still) < len(spots) * _LEAST_SEEN:
            raise InputError("the target was not recognised in many photos; check the focus, and for glare")

    def descend(self) -> None:
        """Photograph the target from lower down, which shows how far away the lens is."""
        heights = self._machine.heights
        for approach in _APPROACHES:
            drop = min(_DROP, heights.photo - heights.hop)
            self.still.append(self._lookout.see(self._overhead, approach, drop))

    def turn_target(self, progress: Progress) -> None:
        before = self._lookout.see(self._overhead)
        self.still.append(before)
        for done in range(_TURNS):
            progress("turning the target", done, _TURNS)
            start = wrap_angle(math.tau * done / _TURNS)
            spots = self.target_position, self.target_position + _SHIFT
            angles = start, wrap_angle(start + _TURN)
            self._carry(spots, angles)
            after = self._lookout.see(self._overhead)
            self.turns.append(Turn(before, after, spots, FORWARD, angles))
            before = after

    def _carry(self, spots: tuple[complex, complex], angles: tuple[float, float]) -> None:
        head, gripper, clock = self._head, self._devices.gripper, self._devices.clock
        press = self._machine.heights.press
        head.travel(spots[0] - RUN_UP * FORWARD, self._machine.heights.travel, angles[0])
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
            if shot := self._lookout.look(middle + _SEARCH_STEP * step):
                return shot
        self._head.travel(self._machine.travel.clamp(middle))
        raise InputError(
            f"no photo in {self._lookout.folder} shows the whole target; "
            "lay it under the camera, where that now is"
        )

    def _to_mm(self, pixels: complex) -> complex:
        return complex(self._step * pixels.conjugate())

    @staticmethod
    def _border(corners: Points) -> float:
        return _BORDER_SQUARES * float(abs(corners[1] - corners[0]))
