"""The dialect of Klipper, through the pseudo-terminal of its host program."""

import re
from collections.abc import Sequence
from typing import Any

from jigsaw_core.device_settings import NONE, ControllerSettings, KlipperSettings
from jigsaw_core.errors import Fault
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.dialect import AxisLimits, Description, axis_words
from jigsaw_motion.drivers.klipper_api import query_objects
from jigsaw_motion.drivers.printer import IDENTITY, PrinterDialect
from jigsaw_motion.drivers.printer_replies import Note, Switch, parse_klipper
from jigsaw_motion.drivers.serial_line import SerialLine

EMERGENCY_STOP = "M112\n"  # the only command that Klipper reads out of turn
READY = "// Klipper state: Ready"
BUTTON_DELAY = "G4 P20"  # the board reports a button's change a few milliseconds late
ASK_THE_BOARD = "QUERY_ENDSTOPS"  # M400 only waits by the clock, even for a board that is gone
NEVER_IDLE = "SET_IDLE_TIMEOUT TIMEOUT=10000000"
HOMING_TURNS = 1.1
KINEMATICS = ("cartesian", "corexy", "corexz", "hybrid_corexy", "hybrid_corexz")  # with a box of travel

# For each kind of output: the command that names one, its section, and the option for after a stop.
_OUTPUTS = (
    (re.compile(r"SET_PIN .*PIN=(\S+).*VALUE=([0-9]*\.?[0-9]+)"), "output_pin", "shutdown_value"),
    (re.compile(r"SET_FAN_SPEED .*FAN=(\S+).*SPEED=([0-9]*\.?[0-9]+)"), "fan_generic", "shutdown_speed"),
    (re.compile(r"M106()()"), "fan", "shutdown_speed"),
)


class KlipperDialect(PrinterDialect):
    def __init__(self, controller: ControllerSettings, settings: KlipperSettings, stop: StopLatch) -> None:
        line = SerialLine("Klipper host", settings.port, settings.baud, controller, stop)
        super().__init__(line, parse_klipper, controller, settings)
        self._settings, self._stepper = settings, f"MANUAL_STEPPER STEPPER={settings.turn_axis}"
        self._version = ""
        self._config: dict[str, dict[str, Any]] = {}  # by section, in lower case and with defaults filled in
        self._sections: list[str] = []  # as they are spelt

    @property
    def firmware(self) -> str:
        return f"Klipper {self._version}"

    def connect(self) -> None:
        self._in_step = False
        if (identity := self._identify()) is None or not identity.startswith("Klipper"):
            raise self.line.fault(
                Fault.TIMEOUT, "does not answer as Klipper; check the port, and its service"
            )
        self._version = identity.rpartition(":")[2]
        if self._unreadiness():
            # This switches the outputs off, but nothing else ends a shutdown.
            self.line.send("FIRMWARE_RESTART\n")
            next((text for text in self._listen(self._move_timeout) if text == READY), None)
            self._identify()
            if reason := self._unreadiness():
                raise self.line.fault(Fault.EMERGENCY_STOP, f"is not ready: {reason}")
        self._read_configuration()
        self._command("M400", self._move_timeout)

    def setup_problem(self, thorough: bool) -> str | None:
        settings = self._settings
        if self._config["printer"]["kinematics"] not in KINEMATICS:
            return f"has {self._config['printer']['kinematics']} kinematics, whose travel is no box"
        if settings.turn_axis != NONE and settings.turn_axis not in self._named("manual_stepper"):
            return (
                f"has no [manual_stepper {settings.turn_axis}] to turn the cup; add one, or correct turn_axis"
            )
        lift = self._homing_lift()
        if lift is None:
            return "would home sideways before lifting the head; add [safe_z_home] with z_hop: 10"
        if lift > settings.homing_lift:
            return f"lifts the head by {lift:g} mm to home; set homing_lift to that in the machine file"
        return next(filter(None, map(self._shutdown_problem, settings.vacuum_on)), None)

    def describe(self) -> Description:
        printer = self._config["printer"]
        axes = []
        for axis, kind in zip("xyz", ("max", "max", "max_z"), strict=True):
            rail = self._config[f"stepper_{axis}"]
            rates = printer[f"{kind}_velocity"], printer[f"{kind}_accel"]
            axes.append(AxisLimits(rail["position_min"], rail["position_max"], *rates))
        codes = {name: f"SET_PIN PIN={name} VALUE=" for name in self._named("output_pin")}
        codes |= {name: f"SET_FAN_SPEED FAN={name} SPEED=" for name in self._named("fan_generic")}
        outputs: dict[str, dict[str, object]] = {
            name: {"vacuum_on": [f"{code}1"], "vacuum_off": [f"{code}0"]} for name, code in codes.items()
        }
        if "fan" in self._config:
            outputs["fan"] = {"vacuum_on": ["M106 S255"], "vacuum_off": ["M107"]}
        settings: dict[str, object] = {"turn_axis": NONE, "homing_lift": self._homing_lift() or 0.0}
        for name in self._named("manual_stepper")[:1]:
            stepper = self._config[f"manual_stepper {name.lower()}"]
            units = stepper["rotation_distance"] / 360
            settings |= {"turn_axis": name, "turn_units_per_degree": round(units, 7)}
            settings["turn_homes"] = bool(stepper.get("endstop_pin"))
            return Description(axes, outputs, settings, stepper["velocity"] / units)
        return Description(axes, outputs, settings)

    def halt(self) -> None:
        """Klipper has no feed hold. A shutdown sets every output as configured, so it is kept for motion."""
        if self._moving:
            self.line.send_urgent(EMERGENCY_STOP)

    def home(self) -> None:
        lines = [NEVER_IDLE, "M220 S100", "SET_GCODE_OFFSET X=0 Y=0 Z=0"]
        lines += ["G28 Z", "G28 X Y"] if self._homing_lift() == 0 else ["G28"]
        lines += ["BED_MESH_CLEAR"] * ("bed_mesh" in self._config)
        if self._config.get(f"manual_stepper {self._settings.turn_axis.lower()}", {}).get("endstop_pin"):
            seek = -360 * HOMING_TURNS * abs(self._settings.turn_units_per_degree)
            lines += [f"{self._stepper} SET_POSITION=0 MOVE={seek:g} STOP_ON_ENDSTOP=1"]
            lines += [f"{self._stepper} SET_POSITION=0"]
        with self._in_motion():
            for line in (*lines, "M400"):
                self._command(line, self._homing_timeout)
        self.top = self._config["stepper_z"]["position_max"]
        self._rise_clear()

    def move(self, target: dict[str, float], turn: float | None, rise_to: float | None = None) -> None:
        lines = [f"G1 {axis_words(target)} F{self._feed:g}"] * bool(target)
        if turn is not None:
            lines = [f"{self._stepper} MOVE={turn:.4f} SYNC=0", *lines, f"{self._stepper} SYNC=1"]
        self._travel([*lines, BUTTON_DELAY, ASK_THE_BOARD], target, rise_to)

    def switch_outputs(self, codes: Sequence[str]) -> None:
        self.run([*codes, "M400"])  # an output is scheduled like a move, a quarter of a second ahead

    def closed_inputs(self) -> set[str]:
        return set(filter(self.is_closed, self._named("gcode_button")))

    def is_closed(self, name: str) -> bool:
        for reply in self._command(f"QUERY_BUTTON BUTTON={name}"):
            if isinstance(reply, Switch) and reply.name == name:
                return reply.closed
        raise self.line.fault(Fault.GARBLED_REPLY, f"did not report [gcode_button {name}]")

    def _named(self, kind: str) -> list[str]:
        return [each.split()[-1] for each in self._sections if each.startswith(f"{kind} ")]

    def _homing_lift(self) -> float | None:
        """Return how far the head rises to home sideways: 0 if Z homes upward, or None if not at all."""
        if "homing_override" in self._config:
            return self._settings.homing_lift or None  # the owner's own routine, taken on trust
        if "safe_z_home" in self._config:
            return self._config["safe_z_home"]["z_hop"] or None
        return 0.0 if self._config["stepper_z"]["homing_positive_dir"] else None

    def _shutdown_problem(self, code: str) -> str | None:
        """A stop must leave each of the vacuum's outputs as it is while a piece is held."""
        for pattern, kind, option in _OUTPUTS:
            if match := pattern.match(code.upper()):
                section, holding = f"{kind} {match[1].lower()}".strip(), float(match[2] or 1)
                if section not in self._config:
                    return f"has no [{section}]; add it, or correct vacuum_on"
                if bool(self._config[section][option]) != bool(holding):
                    return f"would drop its piece at a stop; add `{option}: {holding:g}` to [{section}]"
        return None

    def _read_configuration(self) -> None:
        wanted = {"configfile": ["settings", "config"], "print_stats": ["state"]}
        try:
            status = query_objects(self._settings.api_socket, wanted, self._reply_timeout)
        except (OSError, ValueError) as error:
            raise self.line.fault(
                Fault.DISCONNECTED,
                f"does not answer on {self._settings.api_socket}; set api_socket to the path after its -a",
            ) from error
        if status["print_stats"].get("state") in ("printing", "paused"):
            self._in_step = False
            raise self.line.fault(Fault.BUSY, "is in the middle of a print")
        self._config, self._sections = status["configfile"]["settings"], list(status["configfile"]["config"])

    def _unreadiness(self) -> str | None:
        """Return why Klipper is not ready, if it is not."""
        replies = self._command("STATUS", optional=True)
        if Note(READY) in replies:
            return None
        return next(
            (each.text.removeprefix("// ") for each in replies if isinstance(each, Note)), "no reason"
        )

    def _await_rest(self) -> None:
        self._in_step = False
        self.line.send_urgent("M115\n")  # it is answered after the shutdown, even one that had begun already
        for text in self.line.lines(self._reply_timeout):
            if IDENTITY in text:
                return
