"""Photographing the target from many places, and turning it with the cup."""

import math
from itertools import product

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.devices import Devices
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import fit_pose, wrap_angle
from jigsaw_core.machine import Machine
from jigsaw_core.progress import Progress
from jigsaw_job.calibration.target_camera import FORWARD, RUN_UP, TargetCamera
from jigsaw_motion.probing import highest_pick
from jigsaw_motion.scan import outward_search
from jigsaw_vision.calibrate.axis import Turn
from jigsaw_vision.calibrate.camera import Shot, rough_scale
from jigsaw_vision.calibrate.diagnosis import size_problem

_APPROACHES = (1 + 1j, -1 - 1j, 1 - 1j, -1 + 1j)
_SEARCH_STEP, _SEARCH_REACH = 25.0, 80.0  # mm; a view of 60 mm cannot step over a target that suits it
_FIRST_STEP = 6.0  # mm, to learn the rough scale
_BORDER_SQUARES = 1.6  # from the outermost corners to the photo's edge
_SWEEP = (6, 4)
_LEAST_SEEN = 0.75  # the share of the sweep that must show the target
_LEAST_SWEPT = 0.6  # the share of its way across the frame that the gantry must be able to bring it
_FIRST_DROP, _DROP = 4.0, 15.0  # mm below photo height, for the focal length
_TURNS = 48
_TURN = math.radians(123)  # a third of a turn tells the most about the axis and both harmonics at once
_SHIFT = 0.5 * FORWARD  # between pick and release, so that their positioning errors are independent
_THICKEST_TARGET = 4.0


class Survey:
    """Gathers the evidence. `find_target` comes first, and `turn_target` last."""

    def __init__(self, machine: Machine, devices: Devices, camera: TargetCamera) -> None:
        self._machine, self._devices, self._camera, self._head = machine, devices, camera, camera.head
        self._overhead = 0j  # the gantry position that centres the target
        self._step = 0j  # see `rough_scale`
        self.still: list[Shot] = []
        self.turns: list[Turn] = []
        self.target_position = 0j  # of its middle at first, as well as `camera_offset` says
        self.target_height = machine.piece_thickness  # the z of its face

    def find_target(self, progress: Progress) -> None:
        first = self._search(progress)
        self.still = [first]
        for axis in (1, 1j):
            spots = (first.commanded + sign * axis * _FIRST_STEP for sign in (1, -1))
            looks = (self._camera.look(spot) for spot in sorted(spots, key=self._beyond_reach))
            self.still.append(self._camera.first_seen(looks))
        self._step = rough_scale(self.still)
        self._overhead = self._centring(first)
        self.target_position = self._overhead + complex(*self._machine.camera_offset)
        if problem := size_problem(_square(first), min(self._camera.size)):
            raise InputError(problem)
        if self._machine.controller.can_turn and self._beyond_reach(self.target_position + _SHIFT):
            raise self._misplaced("the cup cannot reach the target's middle")

    def sweep(self, progress: Progress) -> None:
        """Bring the target into every part of the frame that the travel allows, from each side in turn."""
        room = self._room(self.still[0])
        across, down = (np.sin(np.linspace(-np.pi / 2, np.pi / 2, count)) for count in _SWEEP)
        pixels = [complex(x * room.real, y * room.imag) for x, y in product(across, down)]
        wanted = np.array([self._overhead + self._to_mm(each) for each in pixels])
        spots = np.vectorize(self._camera.reach.clamp)(wanted)
        if min(np.ptp(part(spots)) / np.ptp(part(wanted)) for part in (np.real, np.imag)) < _LEAST_SWEPT:
            raise self._misplaced("the gantry's travel ends before the target has crossed the frame")
        self._camera.misses.clear()
        for done, spot in enumerate(spots.tolist()):
            progress("photographing the target", done, len(spots))
            approach = _APPROACHES[(done + done // len(down)) % len(_APPROACHES)]
            if shot := self._camera.look(spot, approach):
                self.still.append(shot)
        if len(self._camera.misses) > len(spots) * (1 - _LEAST_SEEN):
            raise self._camera.failure()

    def descend(self) -> None:
        """Photograph the target from as far down as keeps it in view, which shows how far the lens is."""
        heights = self._machine.heights
        lowest = min(_DROP, heights.photo - heights.hop)
        level = self._camera.see(self._overhead)
        near = self._camera.see(self._overhead, drop=min(_FIRST_DROP, lowest))
        self.still += [level, near]
        shrink_a_mm = max(1 - _square(level) / _square(near), 1e-6) / near.drop
        half = complex(*self._camera.size) / 2
        taken = half - self._room(level)
        drop = min(lowest, (1 - max(taken.real / half.real, taken.imag / half.imag)) / shrink_a_mm)
        self.still += [self._camera.see(self._overhead, each, max(drop, near.drop)) for each in _APPROACHES]

    def measure_target(self) -> None:
        """Find the target's face by touch or else, if the cup turns, by how high it can be picked from."""
        machine, press = self._machine, self._machine.heights.press
        if machine.has_seat_sensor and self._head.reaches(self.target_position):
            self._head.travel(self.target_position, press)
            self.target_height = press + self._devices.gripper.cup_lift()
        elif machine.controller.can_turn:
            self.target_height = highest_pick(self._turns_from, press, _THICKEST_TARGET)

    def turn_target(self, progress: Progress) -> None:
        before = self._follow()
        for done in range(_TURNS):
            progress("turning the target", done, _TURNS)
            start = wrap_angle(math.tau * done / _TURNS)
            angles = start, wrap_angle(start + _TURN)
            spots = self._carry(angles, self._machine.heights.press)
            after = self._follow()
            self.turns.append(Turn(before, after, spots, FORWARD, angles))
            before = after

    def _turns_from(self, z: float) -> bool:
        before = self._follow()
        self._carry((0.0, _TURN), z)
        return abs(fit_pose(before.corners, self._follow().corners).angle) > _TURN / 2

    def _carry(self, angles: tuple[float, float], z: float) -> tuple[complex, complex]:
        head, gripper, clock = self._head, self._devices.gripper, self._devices.clock
        spots = self.target_position, self.target_position + _SHIFT
        run_up = self._machine.travel.clamp(spots[0] - RUN_UP * FORWARD)
        head.travel(run_up, self._machine.heights.travel, angles[0])
        head.travel(spots[0], z)
        gripper.set_vacuum(True)
        clock.sleep(self._machine.speeds.vacuum_dwell)
        head.hop(spots[1], z, angles[1], above=self.target_height + 1)
        gripper.set_vacuum(False)
        clock.sleep(self._machine.speeds.vent_dwell)
        return spots

    def _follow(self) -> Shot:
        """An error in `camera_offset` swings the turning target about, perhaps off the frame."""
        step = _square(self.still[0]) * abs(self._step) * 2
        spots = [self._overhead, *outward_search(self._overhead, step, 2 * step, self._camera.reach)]
        shot = self._camera.first_seen(map(self._camera.look, spots))
        self._overhead = shot.commanded
        return shot

    def _search(self, progress: Progress) -> Shot:
        middle = self._camera.reach.clamp(
            self._machine.staging.centre - complex(*self._machine.camera_offset)
        )
        spots = outward_search(middle, _SEARCH_STEP, _SEARCH_REACH, self._camera.reach)
        for done, spot in enumerate(spots):
            progress("looking for the target", done, len(spots))
            if shot := self._camera.look(spot):
                return shot
        self._head.travel(middle)
        raise self._camera.failure()

    def _misplaced(self, problem: str) -> InputError:
        best = self._machine.travel.centre + complex(*self._machine.camera_offset) / 2
        return InputError(f"{problem}; lay the target nearer to x = {best.real:.0f}, y = {best.imag:.0f}")

    def _beyond_reach(self, xy: complex) -> float:
        return abs(xy - self._camera.reach.clamp(xy))

    def _room(self, shot: Shot) -> complex:
        """Return how many pixels the target can move each way from the middle of the frame."""
        spare = complex(*self._camera.size) - Area.around(shot.corners).size
        return spare / 2 - _BORDER_SQUARES * _square(shot) * (1 + 1j)

    def _centring(self, shot: Shot) -> complex:
        return shot.commanded + self._to_mm(shot.corners.mean() - complex(*self._camera.size) / 2)

    def _to_mm(self, pixels: complex) -> complex:
        return complex(self._step * pixels.conjugate())


def _square(shot: Shot) -> float:
    """In pixels."""
    return float(np.median(np.abs(np.diff(shot.corners))))
