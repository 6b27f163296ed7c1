"""What can be learnt from a board before anything moves."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from jigsaw_core.device_settings import NONE, ControllerSettings, PrinterSettings
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Speeds
from jigsaw_core.settings import parse_settings
from jigsaw_core.stop import StopLatch
from jigsaw_job.setup.person import Person
from jigsaw_motion.drivers.controller import open_gcode_controller
from jigsaw_motion.drivers.dialect import Description, Dialect
from jigsaw_motion.drivers.discovery import find_api_socket, identify

SWITCH_SECONDS = 20.0
POLL_SECONDS = 0.2
# Klipper has no output by default. These do nothing, and stay only on a machine that picks nothing up.
NO_OUTPUT = {"vacuum_on": ["G4 P0"], "vacuum_off": ["G4 P0"]}


def read_board(
    port: Path, api_socket: Path | None, base: ControllerSettings, person: Person, stop: StopLatch
) -> ControllerSettings:
    """Return settings that lack only their `origin`, so that they work in machine coordinates."""
    driver, baud = identify(port, base, stop)
    values: dict[str, Any] = {"port": str(port), "baud": baud, "origin": [0, 0, 0], "turn_axis": NONE}
    if driver == "klipper":
        values |= {"api_socket": api_socket or find_api_socket(port), **NO_OUTPUT}

    def settings() -> ControllerSettings:
        section: dict[str, Any] = {
            driver: getattr(parse_settings(ControllerSettings, {driver: values}), driver)
        }
        return replace(base, driver=driver, **section)

    with open_gcode_controller(settings(), stop) as controller:
        dialect = controller.dialect
        dialect.connect()
        board = dialect.describe()
        values |= board.settings
        sizes = " × ".join(f"{axis.greatest - axis.least:g}" for axis in board.axes)
        person.tell(f"It runs {dialect.firmware}, with {sizes} mm of travel.")
        if values["turn_axis"] != NONE:
            values |= _choose_output(board, person)
        person.tell(
            "With no cup that turns, it can scan and solve but not assemble."
            if values["turn_axis"] == NONE
            else f"Its axis {values['turn_axis']} turns the cup."
        )
        values["seat_switch"] = _find_switch(dialect, person, stop)
    longest = max((axis.greatest - axis.least) / axis.speed for axis in board.axes)
    values["move_timeout"] = max(60, round(2 * longest))
    return settings()


def speeds_of(board: Description, controller: ControllerSettings) -> Speeds:
    x, y, z = board.axes
    feed = controller.gcode.feed / 60 if isinstance(controller.gcode, PrinterSettings) else float("inf")
    return Speeds(
        xy_speed=round(min(x.speed, y.speed, feed), 1),
        xy_acceleration=min(x.acceleration, y.acceleration),
        z_speed=round(min(z.speed, feed), 1),
        z_acceleration=z.acceleration,
        turn_degrees_per_second=round(board.turn_degrees_per_second or Speeds.turn_degrees_per_second, 1),
    )


def changed_input(before: set[str], after: set[str]) -> str | None:
    """Name, as a machine file does, the one input that differs."""
    if len(before ^ after) != 1:
        return None
    (name,) = before ^ after
    return name if name in after else f"not {name}"


def _choose_output(board: Description, person: Person) -> dict[str, object]:
    """Outputs are never tried in turn, as one may drive a spindle or a heater."""
    outputs: dict[str, dict[str, object]] = board.outputs | {
        "none: the machine only takes photos": {"turn_axis": NONE}
    }
    return list(outputs.values())[person.choose("Which output switches the vacuum?", list(outputs))]


def _find_switch(dialect: Dialect, person: Person, stop: StopLatch) -> str:
    """A switch that is seen to close and to open can be trusted to stop the first descent."""
    free = dialect.closed_inputs()

    def watch(pushed: bool) -> set[str]:
        deadline = time.monotonic() + SWITCH_SECONDS
        while ((now := dialect.closed_inputs()) != free) != pushed and time.monotonic() < deadline:
            stop.wait(POLL_SECONDS)
        return now

    with person.pushing_cup(SWITCH_SECONDS):
        switch = changed_input(free, watch(pushed=True))
    if still := changed_input(free, watch(pushed=False)):
        raise InputError(
            f"the cup's switch ({still}) stays pushed; free the cup, so that its spring returns it"
        )
    person.tell(f"The cup's switch is {switch}." if switch else "No switch was seen, so none will be used.")
    return switch or NONE
