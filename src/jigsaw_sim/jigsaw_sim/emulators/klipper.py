"""Klipper's host program: its G-code terminal, and the configuration on its API socket."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.device_settings import NONE, KlipperSettings
from jigsaw_sim.emulators.mechanics import TURN, X, Y, Z
from jigsaw_sim.emulators.printer import PrinterBoard, parse_words
from jigsaw_sim.emulators.sockets import serving
from jigsaw_sim.mock.table import MockTable

API_SOCKET = "klippy.sock"
ACCEPTED = ("", "M220", "SET_GCODE_OFFSET", "SET_IDLE_TIMEOUT")
SHUTDOWN = "Shutdown due to M112 command"


class _CommandError(Exception):
    pass


class KlipperBoard(PrinterBoard):
    def __init__(self, path: Path, table: MockTable, settings: KlipperSettings) -> None:
        super().__init__(path, table, settings)
        self.config = self._configure(settings)
        self.print_state = "standby"
        self._shut_down = False

    @contextmanager
    def running(self) -> Iterator[None]:
        with serving(self.port.path.with_name(API_SOCKET), self._answer_query, b"\x03"), super().running():
            yield

    def emergency_stop(self) -> None:
        """As M112 or a lost board does. Every output goes to its shutdown value."""
        if not self._shut_down:
            self._shut_down = True
            self._abort_motion()
            self._late_outputs.clear()
            self.table.set_vacuum(any(each.get("shutdown_value") for each in self.config.values()))
            self.port.say("// Klipper state: Shutdown")

    def restart(self) -> None:
        self._abort_motion()
        self._cut_outputs()
        self._position = np.zeros(4)
        self._homed = self._shut_down = self.relative = False
        self.port.say("// Klipper state: Disconnect")
        self.port.say("// Klipper state: Ready")

    def release_motors(self) -> None:
        self._homed = False

    def _port_opened(self) -> None:
        """The host program runs on."""

    def _overtake(self, line: str) -> None:
        if line == "M112":
            self.emergency_stop()

    def _execute(self, line: str) -> None:
        command, _, rest = line.partition(" ")
        if command == "M115":
            self.port.say("ok FIRMWARE_NAME:Klipper FIRMWARE_VERSION:v0.13.0")
        elif command == "FIRMWARE_RESTART":
            self.port.say("ok")
            self.restart()
        else:
            try:
                if answer := self._answer(command, rest):
                    self.port.say(answer)
            except _CommandError as error:
                self.port.say(f"!! {error}")
            self.port.say("ok")

    def _answer(self, command: str, rest: str) -> str | None:
        if command == "M114":
            return "X:{:.3f} Y:{:.3f} Z:{:.3f} E:0.000".format(*self._planned())
        if self._shut_down and command != "M112":
            self.port.say(f"// {SHUTDOWN}")
            raise _CommandError(SHUTDOWN)
        options = dict(option.partition("=")[::2] for option in rest.split())
        match command:
            case "STATUS":
                return "// Klipper state: Ready"
            case "QUERY_BUTTON":
                if (name := options.get("BUTTON")) not in (inputs := self._inputs()):
                    raise _CommandError(f"The value '{name}' is not valid for BUTTON")
                return f"// {name}: {'PRESSED' if inputs[name] else 'RELEASED'}"
            case "QUERY_ENDSTOPS":
                self._finish_moves()
                return "stepper_x:open stepper_y:open stepper_z:open"
            case "MANUAL_STEPPER":
                self._turn(options)
            case "G0" | "G1" | "G4" | "G28" | "G90" | "G91" | "M400" | "M112":
                self._move(command, parse_words(rest))
            case _ if self._is_wired(line := f"{command} {rest}"):
                self._late_outputs.append(line)
                return (reading := self._gauge_reading(line)) and f"// {reading}"
            case _ if command not in ACCEPTED:
                return f'// Unknown command:"{command}"'
        return None

    def _move(self, command: str, words: dict[str, float]) -> None:
        if command in ("G90", "G91"):
            self.relative = command == "G91"
        elif command == "M400":
            self._finish_moves()
        elif command == "G28":  # in the order X, Y, Z, so nothing lifts the head unless it is told to
            groups = tuple((axis,) for axis in (X, Y, Z) if "XYZ"[axis] in words or not words)
            if not (
                self._finish_moves()
                and self._home(self.config.get("safe_z_home", {}).get("z_hop", 0), groups)
            ):
                raise _CommandError("Homing failed due to printer shutdown")
        elif command in ("G0", "G1"):
            target = self._target(words, "XYZ")
            if not (self._homed and self._within_limits(target)):
                problem = "Move out of range" if self._homed else "Must home axis first"
                raise _CommandError("{}: {:.3f} {:.3f} {:.3f} [0.000]".format(problem, *target))
            if self._moves and np.array_equal(self._moves[-1][:TURN], self._position[:TURN]):
                self._moves.pop()  # a turn that was not waited for runs beside this move
            self._moves.append(target)

    def _turn(self, options: dict[str, str]) -> None:
        if options.get("STEPPER") != self.wiring.turn_axis:
            raise _CommandError(f"The value '{options.get('STEPPER')}' is not valid for STEPPER")
        if "STOP_ON_ENDSTOP" in options:
            self._finish_moves()
            self._travel(self._towards(self._switches, (TURN,)), homing=True)
        elif "SET_POSITION" in options:
            self._position[TURN] = float(options["SET_POSITION"])
        elif "MOVE" in options:
            self._moves.append(np.append(self._planned()[:TURN], float(options["MOVE"])))

    def _configure(self, settings: KlipperSettings) -> dict[str, dict[str, Any]]:
        """Return the printer.cfg that the machine file implies."""
        speeds, units = self.table.machine.speeds, abs(settings.turn_units_per_degree)
        config: dict[str, dict[str, Any]] = {
            "printer": {
                "kinematics": "cartesian",
                "max_velocity": speeds.xy_speed,
                "max_accel": speeds.xy_acceleration,
                "max_z_velocity": speeds.z_speed,
                "max_z_accel": speeds.z_acceleration,
            }
        }
        for axis, letter in enumerate("xyz"):
            config[f"stepper_{letter}"] = {
                "position_min": self._low[axis],
                "position_max": self._high[axis],
                "homing_positive_dir": axis == Z and self._homes_upward,
            }
        if settings.homing_lift:
            config["safe_z_home"] = {"z_hop": settings.homing_lift}
        if settings.turn_axis != NONE:
            config[f"manual_stepper {settings.turn_axis}"] = {
                "rotation_distance": 360 * units,
                "velocity": speeds.turn_degrees_per_second * units,
                "endstop_pin": "PA1",
            }
        for code in settings.vacuum_on:
            options = dict(option.partition("=")[::2] for option in code.split())
            if "SET_PIN" in options:
                config[f"output_pin {options['PIN']}"] = {"shutdown_value": float(options["VALUE"])}
        return config | {f"gcode_button {name}": {} for name in self._inputs()}

    def _answer_query(self, request: bytes) -> bytes:
        configfile = {
            "settings": {section.lower(): options for section, options in self.config.items()},
            "config": {section: {} for section in self.config},
        }
        status = {"configfile": configfile, "print_stats": {"state": self.print_state}}
        return json.dumps({"id": json.loads(request)["id"], "result": {"status": status}}).encode() + b"\x03"
