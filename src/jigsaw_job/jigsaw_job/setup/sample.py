"""Measuring the camera and the cup's motor against one piece, which lies under the cup at `spot`."""

import cmath
import math

from jigsaw_core.area import Area
from jigsaw_core.devices import Axes
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points
from jigsaw_core.images import decode_image
from jigsaw_core.machine import Machine
from jigsaw_motion.head import Head
from jigsaw_motion.scan import outward_search
from jigsaw_vision.calibrate.camera import Shot, rough_scale
from jigsaw_vision.calibrate.piece import find_outline, turn_between
from jigsaw_vision.cameras.quality import MIN_CONTRAST, measure_quality
from jigsaw_vision.cameras.tuning import tune_exposure, tune_focus
from jigsaw_vision.cameras.usb import UsbCamera

SEARCH_HEIGHT, SEARCH_STEP, SEARCH_REACH = 100.0, 40.0, 200.0
# The percentile and its level. A mid-grey table shows both pale and dark pieces; a job needs headroom.
SEARCH_EXPOSURE, FINAL_EXPOSURE = (50.0, 0.35), (99.8, 0.82)
FRAME_MARGIN = 0.02  # of a photo's shorter side; a piece that grazes the edge is found only now and then
SCALE_STEP = 8.0  # mm sideways
HEIGHT_STEP = 20.0  # mm lower, to learn how the view shrinks
TURN = math.radians(30)
LEAST_TURN = math.radians(3)
GRIP_STEP = 3.0


class Sample:
    """`find` comes first. Outlines are in millimetres from the photo's middle, along the table's axes."""

    def __init__(self, machine: Machine, axes: Axes, camera: UsbCamera, spot: complex) -> None:
        self._axes, self._camera, self._spot = axes, camera, spot
        self._pixels = complex(*camera.settings.size)
        self._overhead, self._step = spot, 0j  # the gantry position that centres it; see `rough_scale`
        self.z = min(SEARCH_HEIGHT, machine.travel.z[1])  # of photos
        self._machine, self.head = machine, Head(machine, self._axes)
        self.head.catch_up(math.nan)

    @property
    def view(self) -> float:
        """The shorter side of a photo, in millimetres."""
        return abs(self._step) * min(self._camera.settings.size)

    def find(self) -> None:
        inside = Area.between(0j, self._pixels).grown(-FRAME_MARGIN * min(self._camera.settings.size))
        for spot in outward_search(self._spot, SEARCH_STEP, SEARCH_REACH, self._machine.travel):
            self.head.travel(spot, self.z)
            tune_exposure(self._camera, *SEARCH_EXPOSURE)
            if measure_quality(decode_image(self._camera.capture(), "the photo")).contrast > MIN_CONTRAST:
                tune_exposure(self._camera, *FINAL_EXPOSURE)
                tune_focus(self._camera)
            outline = find_outline(self._camera.capture(), self._pixels / 2)
            if outline is not None and inside.encloses(outline).all():
                self._overhead = spot
                self._measure_scale()
                return
        raise InputError(
            f"the camera saw no piece within {SEARCH_REACH:g} mm of the cup; check that it is the one on"
            " the head, that it looks down, and that the table is plain and unlike the piece"
        )

    def choose_height(self, wanted_view: float) -> None:
        """Go to the lowest height that gives this view, or else to the top, and set the camera for it."""
        least, greatest = 2 * self._machine.heights.travel, self._machine.travel.z[1]
        if self.z - least > HEIGHT_STEP:
            view, size = self.view, self.outline().std()
            self.z -= HEIGHT_STEP
            tune_focus(self._camera)
            growth = view * max(1 - size / self.outline().std(), 1e-3) / HEIGHT_STEP
            self.z = min(max(round(self.z + HEIGHT_STEP + (wanted_view - view) / growth), least), greatest)
        self.head.travel(self._overhead, self.z)
        tune_exposure(self._camera, *FINAL_EXPOSURE)
        tune_focus(self._camera)
        self._measure_scale()

    def outline(self) -> Points:
        return self._step * (self._shoot(self._overhead).corners - self._pixels / 2).conj()

    def camera_offset(self, under_cup: complex) -> complex:
        """Return where the photo's middle is from the cup, given the point of it that was under the cup."""
        return self._spot - self._overhead - under_cup

    def pick(self, z: float) -> None:
        self.head.travel(self._spot, z, 0.0)
        self._axes.gripper.set_vacuum(True)
        self._axes.clock.sleep(self._machine.speeds.vacuum_dwell)
        self.head.lift()

    def put_back(self, z: float, angle: float = 0.0) -> None:
        self.head.travel(self._spot, self._machine.heights.travel, angle)
        self.head.move_z(z)
        self._axes.gripper.set_vacuum(False)
        self._axes.clock.sleep(self._machine.speeds.vent_dwell)

    def find_grip(self, z: float) -> tuple[float, complex]:
        """Do a `turn` wherever the cup first seals, as a piece laid by eye may have a socket under it."""
        for spot in outward_search(self._spot, GRIP_STEP, 1.5 * GRIP_STEP, self._machine.travel):
            self._spot = spot
            angle, pivot = self.turn(z)
            if abs(angle) > LEAST_TURN:
                return angle, pivot
        raise InputError(
            "the piece did not turn with the cup; check that the chosen output makes the cup suck,"
            " that its motor turns, and that the middle of the piece is right under it"
        )

    def turn(self, z: float) -> tuple[float, complex]:
        """Try to turn it by TURN. Return how far it did turn, and the point of the photo that stayed."""
        before = self.outline()
        self.pick(z)
        self.put_back(z, TURN)
        after = self.outline()
        spin = cmath.rect(1, angle := turn_between(before, after))
        return angle, complex(after.mean() - spin * before.mean()) / (1 - spin) if angle else 0j

    def _measure_scale(self) -> None:
        """Step whichever way keeps the piece in view, and then work out where the photo centres it."""
        shots = [first := self._shoot(self._overhead)]
        for axis in (1, 1j):
            spots = (first.commanded + sign * axis * SCALE_STEP for sign in (1, -1))
            looks = map(self._look, filter(self.head.reaches, spots))
            shots.append(next(filter(None, looks), None) or self._shoot(first.commanded + axis))
        self._step = rough_scale(shots)
        off_centre = self._step * complex(first.corners.mean() - self._pixels / 2).conjugate()
        self._overhead = self._machine.travel.clamp(first.commanded + off_centre)

    def _look(self, xy: complex) -> Shot | None:
        self.head.travel(xy, self.z)
        outline = find_outline(self._camera.capture(), self._pixels / 2)
        return None if outline is None else Shot(outline, xy)

    def _shoot(self, xy: complex) -> Shot:
        if shot := self._look(xy) or self._look(xy):
            return shot
        raise InputError(
            "the piece has gone from view; if it is still on the cup, fit a valve that vents it,"
            " and otherwise mount the camera higher"
        )
