"""The reference robot: a ClearCore board for the gantry and vacuum, and an Arduino Due for the cup."""

import math
import statistics

from jigsaw_core.device_settings import CLEARCORE_JOG_COUNTS, ClearCoreSettings, ControllerSettings
from jigsaw_core.devices import Position
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import trapezoid_seconds
from jigsaw_core.move_estimate import MoveEstimate
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.clearcore_board import BAUD, GANTRY_POSITION, GRIPPER_POSITION, Board
from jigsaw_motion.drivers.homing import HomingGuard
from jigsaw_motion.drivers.serial_line import SerialLine

TOP_COUNTS = 136_000
START_POSITION = (0, 0, TOP_COUNTS)  # reported after homing, and after power-up wherever the head is
COUNTS_PER_SECOND = 240_000
RAMP_SECONDS = 1.0  # what speeding up and slowing down add to a move, at most

TURN_COUNTS = 65_536
TURN_TOLERANCE_COUNTS = 36  # 0.2°
TURN_SECONDS = 4.0
TURN_TRIES = 3
ENCODER_TRIES = 5
ENCODER_FULL_SCALE = 10_000
ZEROING_READINGS = 5


class ClearCoreGantry:
    def __init__(self, line: SerialLine, controller: ControllerSettings, settings: ClearCoreSettings) -> None:
        self._board = Board(line, GANTRY_POSITION, controller.reply_timeout)
        self._guard = HomingGuard(line)
        self._homing_timeout = controller.homing_timeout
        self._settings = settings
        self._counts: tuple[int, ...] = START_POSITION
        self._moving = MoveEstimate.at_rest(self._in_millimetres(START_POSITION))

    def identify(self) -> None:
        with self._guard.any_state():
            self._board.synchronise()

    def home(self) -> None:
        with self._guard.homing():
            self._board.synchronise()
            self._lift()  # the firmware homes Z last
            self._board.ask("h", "homeAllAxes", busy_seconds=self._homing_timeout)
            self._counts = START_POSITION
            self._move((1, 0, TOP_COUNTS))  # so that START_POSITION can only mean a restart

    def move_to(self, xy: complex, z: float) -> None:
        with self._guard.homed():
            self._confirm_position()
            scaled = xy * self._settings.xy_counts_per_mm
            z_counts = self._settings.table_z_counts + z * self._settings.z_counts_per_mm
            self._move((round(scaled.real), round(scaled.imag), round(z_counts)))

    def position(self) -> Position:
        with self._guard.homed():
            self._confirm_position()
            return self._in_millimetres(self._counts)

    def live_position(self) -> Position:
        return self._moving.now()

    def _in_millimetres(self, counts: tuple[int, ...]) -> Position:
        x, y, z = counts
        return (
            complex(x, y) / self._settings.xy_counts_per_mm,
            (z - self._settings.table_z_counts) / self._settings.z_counts_per_mm,
        )

    def set_vacuum(self, on: bool) -> None:
        with self._guard.any_state():
            self._board.ask("1" if on else "0", "vacuumOn" if on else "vacuumOff")

    def _lift(self) -> None:
        counts = self._read_position()
        jogged = counts[2] - TOP_COUNTS  # positive if an earlier homing was cut short
        if counts != START_POSITION and jogged <= 0:
            self._board.ask(f"z {TOP_COUNTS}", "moveAbsoluteZ", busy_seconds=_move_seconds(TOP_COUNTS))
            return
        # A board that has just started believes the head to be at the top, so only a jog raises it.
        for _ in range(self._settings.blind_lift_jogs - jogged // CLEARCORE_JOG_COUNTS):
            self._board.ask("o", "moveRelativeZ", busy_seconds=_move_seconds(CLEARCORE_JOG_COUNTS))

    def _move(self, counts: tuple[int, int, int]) -> None:
        distance = max(abs(end - start) for end, start in zip(counts, self._counts, strict=True))
        self._board.send("m {},{},{}".format(*counts))
        start, end = self._in_millimetres(self._counts), self._in_millimetres(counts)
        self._moving = MoveEstimate(
            start, end, trapezoid_seconds(distance, COUNTS_PER_SECOND, COUNTS_PER_SECOND)
        )
        self._board.receive("moveAbsoluteXYZ", busy_seconds=_move_seconds(distance))
        self._counts, self._moving = counts, MoveEstimate.at_rest(end)

    def _confirm_position(self) -> None:
        """Catch a restart, which the board does not announce, before it moves from a false origin."""
        counts = self._read_position()
        if counts != self._counts:
            code = Fault.CONTROLLER_RESET if counts == START_POSITION else Fault.CONTROLLER_ERROR
            cause = "has restarted" if counts == START_POSITION else f"is at {counts}, not {self._counts}"
            raise self._board.line.fault(code, f"{cause}, so its position is lost")

    def _read_position(self) -> tuple[int, ...]:
        return self._board.ask("p", GANTRY_POSITION, numbers=3)


class ClearCoreGripper:
    def __init__(
        self,
        line: SerialLine,
        gantry: ClearCoreGantry,
        controller: ControllerSettings,
        settings: ClearCoreSettings,
    ) -> None:
        self._line = line
        self._board = Board(line, GRIPPER_POSITION, controller.reply_timeout)
        self._guard = HomingGuard(line)
        self._gantry = gantry
        self._settings = settings
        self._turning_to: int | None = None
        self._free_reading = 0.0

    def identify(self) -> None:
        with self._guard.any_state():
            self._board.synchronise()

    def home(self) -> None:
        with self._guard.homing():
            self._turning_to = None
            try:
                self._board.synchronise()
            except MachineFault as fault:
                if fault.code is not Fault.TIMEOUT:
                    raise
                self._line.close()  # a silent motor hangs the board, and reopening its port restarts it
            self._board.ask("h", "homeMotor", busy_seconds=2 * TURN_SECONDS)
            self._free_reading = statistics.fmean(self._read_encoder() for _ in range(ZEROING_READINGS))

    def start_turn(self, angle: float) -> None:
        with self._guard.homed():
            self.finish_turn()
            clockwise = -math.degrees(angle) * self._settings.turn_counts_per_degree
            self._turning_to = round(clockwise) % TURN_COUNTS
            self._board.send(f"r {self._turning_to}")

    def finish_turn(self) -> None:
        with self._guard.homed():
            target, self._turning_to = self._turning_to, None
            if target is None:
                return
            # The firmware reports success once the motor is still, even if it never started.
            for attempt in range(TURN_TRIES):
                if attempt:
                    self._board.send(f"r {target}")
                self._board.receive("rotateMotorAbsolute", busy_seconds=TURN_SECONDS)
                _, measured = self._board.ask("p", GRIPPER_POSITION, numbers=2)
                miss = abs(math.remainder(measured - target, TURN_COUNTS))
                if miss <= TURN_TOLERANCE_COUNTS:
                    return
            raise self._line.fault(
                Fault.CONTROLLER_ERROR,
                f"stopped {miss / TURN_COUNTS * 360:.1f}° from its angle; check that the cup turns freely",
            )

    def set_vacuum(self, on: bool) -> None:
        self._gantry.set_vacuum(on)

    def cup_lift(self) -> float:
        with self._guard.homed():
            self.finish_turn()
            z_counts = (self._free_reading - self._read_encoder()) / self._settings.encoder_counts_per_z_count
        return max(0.0, z_counts / self._settings.z_counts_per_mm)

    def holding(self) -> None:
        """There is no pressure sensor."""

    def _read_encoder(self) -> int:
        """Ask again when the board's timer has missed a pulse, which it may or may not say."""
        for _ in range(ENCODER_TRIES - 1):
            try:
                return self._read_encoder_once()
            except MachineFault as fault:
                if fault.code not in (Fault.CONTROLLER_ERROR, Fault.TIMEOUT):
                    raise
        return self._read_encoder_once()

    def _read_encoder_once(self) -> int:
        (reading,) = self._board.ask("d", "printEncoderDigitalValue", numbers=1)
        if not 0 <= reading <= ENCODER_FULL_SCALE:
            raise self._line.fault(Fault.GARBLED_REPLY, f"read {reading} from its encoder; check its wiring")
        return reading


class ClearCoreController:
    def __init__(self, controller: ControllerSettings, settings: ClearCoreSettings, stop: StopLatch) -> None:
        gantry_line = SerialLine("gantry board", settings.gantry_port, BAUD, controller, stop)
        gripper_line = SerialLine("gripper board", settings.gripper_port, BAUD, controller, stop)
        self.lines = [gantry_line, gripper_line]
        self.gantry = ClearCoreGantry(gantry_line, controller, settings)
        self.gripper = ClearCoreGripper(gripper_line, self.gantry, controller, settings)

    def follow_stop(self) -> None:
        """This firmware reads nothing while it moves, so the move under way ends, and no other is sent."""

    def check_firmware(self) -> str:
        self.gantry.identify()
        self.gripper.identify()
        return "the reference robot's gantry and gripper boards"


def _move_seconds(counts: int) -> float:
    return counts / COUNTS_PER_SECOND + RAMP_SECONDS
