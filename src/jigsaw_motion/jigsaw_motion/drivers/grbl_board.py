"""A conversation with a GRBL-family board: one line out at a time, and anything unasked-for is a fault."""

import operator
import time
from collections.abc import Callable

from jigsaw_core.errors import Fault, JigsawError, MachineFault
from jigsaw_motion.drivers.grbl_replies import (
    MOVING_STATES,
    Alarm,
    Banner,
    Error,
    Firmware,
    Noise,
    Note,
    Ok,
    Reply,
    Status,
    explain_alarm,
    explain_error,
    parse_reply,
)
from jigsaw_motion.drivers.serial_line import SerialLine

STATUS_QUERY, FEED_HOLD, SOFT_RESET = "?", "!", "\x18"
POLL_SECONDS = 0.2  # Grbl asks for at most five status queries a second
WORK_OFFSET_REPORTS = 31  # Grbl puts the offset in at least one report of so many
HELD_STATES = ("Hold", "Door")
EMERGENCY_PINS = frozenset("ER")  # a board with no e-stop input has the button on its reset input
HOLD_PINS = frozenset("HD")  # in the Alarm state, only these show that a hold or a door is in force


class GrblBoard:
    def __init__(self, line: SerialLine, reply_timeout: float, move_timeout: float) -> None:
        self.line = line
        self.firmware = Firmware.GRBL
        self._reply_timeout = reply_timeout
        self._move_timeout = move_timeout
        self._in_step = False
        self._halted = False
        self._homing = False
        self._work_offset: tuple[float, ...] | None = None
        self.last_position: tuple[float, ...] | None = None  # in machine coordinates, as last reported

    def halt(self) -> None:
        """Hold the feed, from any thread. That keeps the outputs on, but only a reset interrupts homing."""
        self.line.send_urgent(FEED_HOLD + SOFT_RESET * self._homing)
        self._halted = True

    def command(self, line: str, dwells: bool = False) -> list[Reply]:
        """Send a line that moves nothing, and return what came before its `ok`."""
        return self._exchange(line, self._move_timeout if dwells else self._reply_timeout, watch=dwells)

    def home(self, line: str, seconds: float) -> None:
        self._homing = True
        try:
            self._exchange(line, seconds, watch=False)  # Grbl answers no query while it homes
        except JigsawError as error:
            self.line.stop.engage(error)
            raise
        finally:
            self._homing = False

    def move(self, *lines: str) -> list[Reply]:
        """Send moves and wait for their end. A move's own `ok` only says that it is queued."""
        try:
            heard = [each for line in lines for each in self._exchange(line, self._move_timeout, watch=True)]
            self._exchange("G4 P0.01", self._move_timeout, watch=True)
        except JigsawError:
            if self.line.stop.cause:
                self._await_rest()
            raise
        return heard

    def status(self) -> Status:
        self._begin()
        self.line.send(STATUS_QUERY)
        for text in self.line.lines(self._reply_timeout):
            if isinstance(reply := self._heed(text), Status):
                self._in_step = True
                return reply
        raise self._silence()

    def machine_position(self) -> tuple[float, ...]:
        for _ in range(WORK_OFFSET_REPORTS):
            status = self.status()
            if status.state == "Alarm":
                raise self.line.fault(Fault.ALARM, "is locked by an alarm")
            if position := self._in_machine_coordinates(status):
                return position
        raise self.line.fault(Fault.CONTROLLER_ERROR, "does not report its machine position; set $10=1")

    def synchronise(self) -> None:
        """Bring the board to rest and in step.

        A reset drops a held piece, but nothing else discards a held move, which must never run later.
        """
        self._in_step = False
        self._work_offset = None
        self.line.start_afresh()
        status = self._ask_status()
        if status:
            self._refuse_if_pressed(status)
        if status is None or self._halted or status.state not in ("Idle", *MOVING_STATES):
            status = self._reset()
        deadline = time.monotonic() + self._move_timeout
        while status and status.state in MOVING_STATES and time.monotonic() < deadline:
            self.line.stop.wait(POLL_SECONDS)
            status = self._ask_status()
        if status is None:
            raise self._silence()
        self._refuse_if_stopped(status)
        self._identify()
        self._in_step = True

    def _identify(self) -> None:
        # `$G` spoils any half line that the board still holds, and ends grblHAL's repeating of an error.
        # The version in the answer to `$I` marks where stale replies end.
        self.line.send("$G\n$I\n")
        version = self._await(lambda reply: isinstance(reply, Note) and reply.text.startswith("[VER:"))
        rest = self._await(lambda reply: isinstance(reply, Ok)) if version else []
        if not rest:
            raise self.line.fault(
                Fault.GARBLED_REPLY, "does not name its version; it needs Grbl 1.1 or later"
            )
        notes = " ".join(reply.text for reply in version[-1:] + rest if isinstance(reply, Note))
        named = (each for each in (Firmware.FLUIDNC, Firmware.GRBLHAL) if each.value in notes)
        self.firmware = next(named, Firmware.GRBL)

    def _reset(self) -> Status | None:
        self.line.send(SOFT_RESET)
        self._halted = False
        self._await(lambda reply: isinstance(reply, Banner))
        return self._ask_status()

    def _await_rest(self) -> None:
        """Follow a halted move as it slows down, so that a stop is reported only once it is true."""
        deadline = time.monotonic() + self._reply_timeout
        while time.monotonic() < deadline:
            self.line.send_urgent(STATUS_QUERY)
            for text in self.line.lines(POLL_SECONDS):
                if isinstance(reply := self._hear(text), Status) and not reply.moving:
                    return

    def _ask_status(self) -> Status | None:
        for text in self.line.lines(0):
            self._hear(text)
        self.line.send(STATUS_QUERY)
        heard = self._await(lambda reply: isinstance(reply, Status))
        return heard[-1] if heard and isinstance(heard[-1], Status) else None

    def _await(self, wanted: Callable[[Reply], bool]) -> list[Reply]:
        """Return the replies up to a wanted one, whatever they are, or nothing if it does not come."""
        heard = []
        for text in self.line.lines(self._reply_timeout):
            heard.append(self._hear(text))
            if wanted(heard[-1]):
                return heard
        return []

    def _begin(self) -> None:
        if self._halted or not self._in_step:
            self.synchronise()
        self._in_step = False
        for text in self.line.lines(0):
            if isinstance(self._heed(text), Ok | Error):
                raise self.line.fault(Fault.GARBLED_REPLY, f"sent {text!r} unasked")

    def _exchange(self, line: str, seconds: float, watch: bool) -> list[Reply]:
        """With `watch`, poll the status meanwhile: nothing else shows a feed hold or a dead link."""
        self._begin()
        self.line.send(f"{line}\n")  # a CR would be answered as a second line
        heard: list[Reply] = []
        start = last_heard = time.monotonic()
        while time.monotonic() - start < seconds:
            for text in self.line.lines(POLL_SECONDS):
                reply, last_heard = self._heed(text), time.monotonic()
                if isinstance(reply, Error):
                    code, meaning = explain_error(reply)
                    raise self.line.fault(code, f"refused {line!r} with {meaning}")
                if isinstance(reply, Ok):
                    self._in_step = True
                    return heard
                heard.append(reply)
            self.line.stop.check()
            if watch and time.monotonic() - last_heard > self._reply_timeout + POLL_SECONDS:
                raise self._silence()
            if watch:
                self.line.send(STATUS_QUERY)
        raise self.line.fault(Fault.TIMEOUT, f"did not finish {line!r} in {seconds:g} s")

    def _hear(self, text: str) -> Reply:
        reply = parse_reply(text)
        if isinstance(reply, Status):
            self._work_offset = reply.work_offset or self._work_offset
            self.last_position = self._in_machine_coordinates(reply) or self.last_position
        return reply

    def _in_machine_coordinates(self, status: Status) -> tuple[float, ...] | None:
        if not status.in_work_coordinates:
            return status.position
        return self._work_offset and tuple(map(operator.add, status.position, self._work_offset))

    def _heed(self, text: str) -> Reply:
        match reply := self._hear(text):
            case Alarm():
                code, meaning = explain_alarm(reply, self.firmware)
                raise self.line.fault(code, f"raised {meaning}")
            case Banner():
                raise self.line.fault(Fault.CONTROLLER_RESET, "has restarted, so its position is lost")
            case Noise():
                raise self.line.fault(
                    Fault.GARBLED_REPLY, f"sent {text[:60]!r}, which is no GRBL reply; check the cable"
                )
            case Status():
                self._refuse_if_stopped(reply)
        return reply

    def _refuse_if_pressed(self, status: Status) -> None:
        if EMERGENCY_PINS.intersection(status.pins):
            raise self.line.fault(Fault.EMERGENCY_STOP, "is in emergency stop; release it")
        if HOLD_PINS.intersection(status.pins):
            raise self.line.fault(Fault.SOFT_STOP, "has its hold button down, or its door open; release it")

    def _refuse_if_stopped(self, status: Status) -> None:
        self._refuse_if_pressed(status)
        if status.state in HELD_STATES:
            raise self.line.fault(Fault.SOFT_STOP, "was put on feed hold, or its door was opened")

    def _silence(self) -> MachineFault:
        return self.line.fault(
            Fault.TIMEOUT, f"gave no answer in {self._reply_timeout:g} s; check its power and the baud rate"
        )
