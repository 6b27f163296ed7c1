"""Measuring a machine whose board has been read: its table, its camera, and a piece."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.device_settings import NONE, CameraSettings, ControllerSettings
from jigsaw_core.devices import Axes, WallClock
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, signed_area
from jigsaw_core.machine import Heights, Machine, Travel
from jigsaw_job.setup.board import changed_input, speeds_of
from jigsaw_job.setup.person import Person
from jigsaw_job.setup.sample import LEAST_TURN, TURN, Sample
from jigsaw_motion.drivers.gcode import GcodeController
from jigsaw_motion.probing import FIRM_LIFT, descend_until_touch, highest_pick
from jigsaw_vision.cameras.usb import UsbCamera

DESCENT_STEP = 1.5  # mm; with FIRM_LIFT, well within the spring's 5 mm
HOVER = 15.0  # mm above the table, while a piece is laid
LEAST_PRESS, MOST_PRESS = 1.5, 3.0  # mm of Z's travel below the table
THINNEST_PIECE = 0.5
RULER_ERROR = 2.0
# A piece's longest span, over that of another of its puzzle and over the root of that one's area.
SPAN_MARGIN, SPAN_A_SIDE = 1.1, 1.75
BEST_VIEW, VIEW_IN_PIECES, LEAST_VIEW_IN_PIECES = 115.0, 2.5, 1.4
TURN_RATIOS = (1, -1, 2, -2, 0.5, -0.5)  # a motor may be reversed, or have other steps or microsteps
TURN_TOLERANCE = 0.07
RIM = 10.0  # mm left bare inside the travel; a head that homes downward presses there


@dataclass(frozen=True)
class Setup:
    machine: Machine
    view: float  # the shorter side of a photo, in millimetres


def measure_machine(
    controller: GcodeController,
    settings: ControllerSettings,
    camera: UsbCamera,
    camera_settings: CameraSettings,
    calibration: Path,
    person: Person,
) -> Setup:
    """`settings` are those of `read_board`, with which the controller was opened."""
    controller.check_firmware()
    person.allow_moves()
    machine, spot = _find_table(controller, settings, camera_settings, calibration, person)
    axes = Axes(controller.gantry, controller.gripper, WallClock(), controller.dialect.line.stop)
    sample = Sample(machine, axes, camera, spot)
    person.tell("Looking for the piece, and setting the camera. Keep clear.")
    sample.find()
    size = _largest_piece(sample.outline())
    sample.choose_height(max(BEST_VIEW, VIEW_IN_PIECES * size))
    if sample.view < LEAST_VIEW_IN_PIECES * size:
        raise InputError(
            f"the camera sees only {sample.view:.0f} mm across, too little for pieces of {size:g} mm;"
            " mount it higher"
        )
    outline, rise = sample.outline(), 0.0
    under_cup = complex(outline.mean())
    if settings.can_turn and settings.has_seat_sensor:
        machine, under_cup = _try_cup(sample, controller, machine, machine.heights.press)
    elif settings.can_turn:
        # The ruler's figure is corrected by trying from what height the cup can still turn the piece.
        face = machine.piece_thickness
        machine, under_cup = _try_cup(sample, controller, machine, face - RULER_ERROR)
        rise = (
            highest_pick(
                lambda z: abs(sample.turn(z)[0]) > LEAST_TURN, face - RULER_ERROR, face + RULER_ERROR
            )
            - face
        )
    sample.head.park()

    offset, (lowest, highest) = sample.camera_offset(under_cup), machine.travel.z
    x, y, z = _gcode(machine)["origin"]
    rise = round(rise, 2)
    area = _usable_area(machine.travel, offset, sample.view)
    machine = replace(
        _with_gcode(machine, origin=(x, y, z + rise)),
        travel=replace(machine.travel, z=(lowest - rise, highest - rise)),
        staging=area,
        assembly=area,
        heights=replace(machine.heights, photo=sample.z - rise),
        piece_size=_largest_piece(outline),
        camera_offset=(round(offset.real, 1), round(offset.imag, 1)),
        camera=replace(camera_settings, usb=camera.settings),
    )
    return Setup(machine, sample.view)


def _find_table(
    controller: GcodeController,
    settings: ControllerSettings,
    camera: CameraSettings,
    calibration: Path,
    person: Person,
) -> tuple[Machine, complex]:
    """Home, and have a piece laid in the middle. Return a machine that is fit to move, and that middle."""
    gantry = controller.gantry
    gantry.home()
    board = controller.dialect.describe()
    x, y, z = board.axes
    low, size = complex(x.least, y.least), complex(x.greatest - x.least, y.greatest - y.least)
    middle, height = low + size / 2, gantry.position()[1]
    gantry.move_to(middle, height)

    def feel(start: float) -> float:
        def move_z(to: float) -> None:
            gantry.move_to(middle, to)

        reached, lift = descend_until_touch(move_z, controller.gripper.cup_lift, start, z.least, DESCENT_STEP)
        move_z(min(reached + lift + HOVER, z.greatest))
        return reached + lift if lift >= FIRM_LIFT else z.least

    thickness = Machine.piece_thickness
    table = feel(height) if settings.has_seat_sensor else height - person.lay_piece_and_measure() - thickness
    if settings.can_turn or settings.has_seat_sensor:
        _require_room(table - z.least, LEAST_PRESS, "below", "lower the cup on the head, or raise the table")
    if settings.has_seat_sensor:
        person.lay_piece()
        thickness = round(feel(gantry.position()[1]) - table, 2)
        if thickness < THINNEST_PIECE:
            raise InputError("the cup felt no piece; lay one with its middle right under the cup")
    # A machine that only takes photos need not reach its table.
    table, clear = round(max(table, z.least), 2), max(8.0, round(2 * thickness + 4))
    _require_room(z.greatest - table, clear, "above", "raise the cup on the head, or lower the table")
    gantry.origin = x.least, y.least, table
    top = round(z.greatest - table, 3)
    travel = Travel((0.0, size.real), (0.0, size.imag), (max(round(z.least - table, 3), -MOST_PRESS), top))
    press = min(0.3, round(thickness / 4, 2))
    machine = Machine(
        travel=travel,
        staging=Area(travel.x, travel.y),
        heights=Heights(photo=top, travel=clear, hop=max(4.0, round(thickness + 2)), press=press),
        speeds=speeds_of(board, settings),
        piece_thickness=thickness,
        calibration=calibration,
        controller=settings,
        camera=camera,
    )
    return _with_gcode(machine, origin=gantry.origin), size / 2


def _require_room(room: float, needed: float, side: str, fix: str) -> None:
    if room < needed:
        raise InputError(f"Z's travel must reach {needed:g} mm {side} where the cup meets the table; {fix}")


def _try_cup(
    sample: Sample, controller: GcodeController, machine: Machine, z: float
) -> tuple[Machine, complex]:
    """Learn which way the cup turns and which input senses a seal, and where the cup's axis is in a photo."""
    angle, pivot = sample.find_grip(z)
    sample.head.lift()
    empty = controller.dialect.closed_inputs()
    sample.pick(z)
    sensor = changed_input(empty, controller.dialect.closed_inputs())
    sample.put_back(z)
    ratio = min(TURN_RATIOS, key=lambda each: abs(angle / TURN - each))
    if abs(angle / TURN / ratio - 1) > TURN_TOLERANCE:
        raise InputError(
            f"the cup turned {math.degrees(angle):.0f}° when asked for {math.degrees(TURN):.0f}°;"
            " put it straight on its motor's shaft, or set the board's steps for that axis"
        )
    units = _gcode(machine)["turn_units_per_degree"] / ratio
    return _with_gcode(machine, turn_units_per_degree=units, vacuum_switch=sensor or NONE), pivot


def _largest_piece(outline: Points) -> float:
    span, side = np.abs(outline - outline[:, None]).max(), math.sqrt(abs(signed_area(outline)))
    return float(math.ceil(max(SPAN_MARGIN * span, SPAN_A_SIDE * side)))


def _usable_area(travel: Area, offset: complex, view: float) -> Area:
    """Return what both the cup and the camera reach, in whole millimetres."""
    seen = Area.between(travel.low + offset, travel.high + offset).grown(view / 2 - RIM)
    low, high = (travel.grown(-RIM).clamp(corner) for corner in (seen.low, seen.high))
    return Area((math.ceil(low.real), math.floor(high.real)), (math.ceil(low.imag), math.floor(high.imag)))


def _gcode(machine: Machine) -> dict[str, Any]:
    return vars(machine.controller.gcode)


def _with_gcode(machine: Machine, **changes: Any) -> Machine:
    controller = machine.controller
    section: dict[str, Any] = {controller.driver: replace(getattr(controller, controller.driver), **changes)}
    return replace(machine, controller=replace(controller, **section))
