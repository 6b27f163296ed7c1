"""The request and reply protocol that the reference robot's two boards share."""

import re
from dataclasses import dataclass

from jigsaw_core.errors import Fault, MachineFault
from jigsaw_motion.drivers.serial_line import SerialLine

BAUD = 9600
GANTRY_POSITION = "printCurrentPosXYZ"
GRIPPER_POSITION = "printMotorPosition"
QUIET_SECONDS = 0.05  # long enough for replies that queued behind one another to arrive

_SUCCESS = re.compile(r"SUCCESS: ([A-Za-z]+)((?:,? -?[0-9]{1,10})*)")


@dataclass(frozen=True)
class Success:
    name: str
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Trouble:
    code: Fault
    problem: str


_SOFT_STOP = Trouble(Fault.SOFT_STOP, "is held by its soft stop button; release it")
_EMERGENCY_STOP = Trouble(Fault.EMERGENCY_STOP, "is in emergency stop, or a drive has faulted; release it")
_ENGAGED = (_SOFT_STOP, _EMERGENCY_STOP)
# A release with no stop before it means a brief press, after which the board calls a short move a success.
_STOP_LINES = {
    "STOP: Soft Stop Engaged": _SOFT_STOP,
    "STOP: E-Stop Engaged": _EMERGENCY_STOP,
    "GO: Soft Stop Released": Trouble(
        Fault.SOFT_STOP, "had its soft stop pressed, so a move may be unfinished"
    ),
    "GO: E-Stop Released": Trouble(Fault.EMERGENCY_STOP, "had an emergency stop, so its position is lost"),
}


def parse_reply(line: str) -> Success | Trouble:
    if match := _SUCCESS.fullmatch(line):
        return Success(match[1], tuple(map(int, match[2].replace(",", "").split())))
    if line in _STOP_LINES:
        return _STOP_LINES[line]
    if line.startswith("ERROR: Alerts present"):
        return Trouble(Fault.ALARM, f"reports {line!r}; clear the jam, then switch the drives off and on")
    if line.startswith("ERROR") and " out of range " in line:
        return Trouble(Fault.OUT_OF_RANGE, f"reports {line!r}; reduce `travel` in the machine file")
    if line.startswith("ERROR"):
        return Trouble(Fault.CONTROLLER_ERROR, f"reports {line!r}")
    return Trouble(
        Fault.GARBLED_REPLY, f"sent {line[:60]!r}, which is no reply of its firmware; check the cable"
    )


class Board:
    """Pairs each request with its reply. The protocol has no sequence numbers, so one is out at a time."""

    def __init__(self, line: SerialLine, position_reply: str, reply_timeout: float) -> None:
        self.line = line
        self.in_step = False
        self._position_reply = position_reply
        self._reply_timeout = reply_timeout
        self._engaged_stop: Trouble | None = None

    def ask(self, request: str, reply: str, numbers: int = 0, busy_seconds: float = 0.0) -> tuple[int, ...]:
        self.send(request)
        return self.receive(reply, numbers, busy_seconds)

    def send(self, request: str) -> None:
        if not self.in_step:
            self.synchronise()
        self.in_step = False
        for line in self.line.lines(0):
            raise self._unexpected(line)
        self.line.send(f"{request}\n")  # a CR would be read as a second request

    def receive(self, reply: str, numbers: int = 0, busy_seconds: float = 0.0) -> tuple[int, ...]:
        seconds = self._reply_timeout + busy_seconds
        line = next(self.line.lines(seconds), None)
        if line is None:
            raise self._silence(seconds)
        answer = parse_reply(line)
        if not (isinstance(answer, Success) and answer.name == reply and len(answer.numbers) == numbers):
            raise self._unexpected(line)
        self.in_step = True
        if busy_seconds:
            self._engaged_stop = None  # no move is answered during a stop
        return answer.numbers

    def synchronise(self) -> None:
        """Pass over whatever earlier requests left behind, and confirm which firmware this is."""
        self.in_step = False
        self.line.start_afresh()
        self._pass_over(0)
        self.line.send("\np\n")  # the first byte feeds a parser that is still waiting to discard one
        noise = None
        for line in self.line.lines(self._reply_timeout):
            answer = self._hear(line)
            if isinstance(answer, Success) and answer.name in (GANTRY_POSITION, GRIPPER_POSITION):
                if answer.name != self._position_reply:
                    raise self.line.fault(Fault.GARBLED_REPLY, "is the other board; swap the two ports")
                self._pass_over(QUIET_SECONDS)
                self.in_step = True
                return
            if isinstance(answer, Trouble) and answer.code is Fault.GARBLED_REPLY:
                noise = line
        raise self._unexpected(noise) if noise else self._silence(self._reply_timeout)

    def _pass_over(self, seconds: float) -> None:
        for line in self.line.lines(seconds):
            self._hear(line)

    def _hear(self, line: str) -> Success | Trouble:
        answer = parse_reply(line)
        if isinstance(answer, Trouble) and line in _STOP_LINES:
            self._engaged_stop = answer if answer in _ENGAGED else None
        return answer

    def _unexpected(self, line: str) -> MachineFault:
        answer = self._hear(line)
        if isinstance(answer, Success):
            return self.line.fault(Fault.GARBLED_REPLY, f"sent {line!r}, which is not what was asked for")
        return self.line.fault(answer.code, answer.problem)

    def _silence(self, seconds: float) -> MachineFault:
        if self._engaged_stop:
            return self.line.fault(self._engaged_stop.code, self._engaged_stop.problem)
        return self.line.fault(
            Fault.TIMEOUT,
            f"gave no answer in {seconds:.1f} s; check its power and that no stop button is down",
        )
