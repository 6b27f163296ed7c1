"""What Marlin and Klipper share: one `ok` a line, M400 to wait for a move, and no report during it."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from jigsaw_core.device_settings import ControllerSettings, PrinterSettings
from jigsaw_core.errors import Fault, JigsawError, MachineFault
from jigsaw_core.move_estimate import MoveEstimate
from jigsaw_motion.drivers.dialect import Dialect, Point
from jigsaw_motion.drivers.printer_replies import Busy, Coordinates, Note, Ok, Refusal, Reply, Trouble
from jigsaw_motion.drivers.serial_line import SerialLine

POLL_SECONDS = 0.1  # between looks at the stop latch, which has already halted the board
IDENTITY = "FIRMWARE_NAME:"


class PrinterDialect(Dialect):
    def __init__(
        self,
        line: SerialLine,
        parse: Callable[[str], Reply],
        controller: ControllerSettings,
        settings: PrinterSettings,
    ) -> None:
        self.line, self._parse = line, parse
        self._reply_timeout, self._homing_timeout = controller.reply_timeout, controller.homing_timeout
        self._move_timeout, self._feed = settings.move_timeout, settings.feed
        self._clear_z = settings.origin[2] + settings.homing_lift
        self._in_step = self._moving = False
        self._unanswered = ""  # the line whose `ok` is awaited
        self._estimate = MoveEstimate.at_rest((0j, 0.0))

    def position(self) -> dict[str, float]:
        for reply in self._command("M114"):
            if isinstance(reply, Coordinates):
                self._rest_at(reply)
                return reply.axes
        raise self.line.fault(Fault.GARBLED_REPLY, "did not report its position; check the cable")

    def live_position(self) -> Point:
        xy, z = self._estimate.now()
        return xy.real, xy.imag, z

    def run(self, codes: Sequence[str]) -> list[str]:
        replies = [reply for code in codes for reply in self._command(code, self._move_timeout)]
        return [reply.text for reply in replies if isinstance(reply, Note | Ok)]

    @abstractmethod
    def _await_rest(self) -> None:
        """Wait until a halt has taken effect, so that a stop is reported only once it is true."""

    def _frame(self, line: str) -> str:
        return f"{line}\n"

    def _travel(self, lines: Sequence[str], target: dict[str, float], rise_to: float | None = None) -> None:
        """Send a move, and wait for its end. Its own `ok` only says that it is queued."""
        xy, z = start = self._estimate.end
        end = complex(target.get("X", xy.real), target.get("Y", xy.imag)), target.get("Z", z)
        self._command("G90")  # the board's display, or another client, may have left it relative
        self._estimate = MoveEstimate(start, end, max(abs(end[0] - xy), abs(end[1] - z)) * 60 / self._feed)
        with self._in_motion():
            rise = [] if rise_to is None else [f"G1 Z{rise_to:.2f} F{self._feed:g}"]
            for line in (*rise, *lines, "M400"):
                self._command(line, self._move_timeout)

    def _rise_clear(self) -> None:
        """A head that homes downward ends on the table."""
        if self.position()["Z"] < (clear := min(self._clear_z, self.top)):
            self.move({"Z": clear}, None)

    @contextmanager
    def _in_motion(self) -> Iterator[None]:
        """Any failure in here halts the board, as what it has queued would otherwise run on."""
        self._moving = True
        try:
            yield
        except BaseException as error:
            self._estimate = MoveEstimate.at_rest(self._estimate.now())
            if isinstance(error, JigsawError):
                self.line.stop.engage(error)
                with suppress(MachineFault):
                    self._await_rest()
            else:
                self.halt()
            raise
        finally:
            self._moving = False

    def _command(self, line: str, seconds: float | None = None, optional: bool = False) -> list[Reply]:
        """Return the replies to a line, its `ok` included. The board may refuse an `optional` one."""
        if not self._in_step:
            self.connect()
        self._in_step = False
        for text in self.line.lines(0):
            if isinstance(reply := self._heed(text), Ok):
                raise self.line.fault(Fault.GARBLED_REPLY, f"sent {text!r} unasked")
            if isinstance(reply, Refusal):  # as of another client's command, or of a thermal fault
                raise self.line.fault(reply.code, f"reported an error: {reply.reason}")
        self.line.send(self._frame(line))
        self._unanswered = line
        heard: list[Reply] = []
        for text in self._listen(seconds or self._reply_timeout):
            heard.append(self._heed(text))
            if isinstance(heard[-1], Ok):
                self._in_step, self._unanswered = True, ""
                break
        for reply in heard:
            if isinstance(reply, Refusal) and not optional:
                raise self.line.fault(reply.code, f"refused {line!r}: {reply.reason}")
        if not self._in_step:
            raise self.line.fault(
                Fault.TIMEOUT, f"did not finish {line!r} in {seconds or self._reply_timeout:g} s"
            )
        return heard

    def _identify(self) -> str | None:
        """Return the answer to M115, which marks where stale replies end, or None if there is none."""
        self.line.start_afresh()
        for _ in self.line.lines(0):
            pass
        self.line.send("\nM115\n")
        identity = None
        for text in self._listen(self._reply_timeout):
            if IDENTITY in text:
                identity = text.partition(IDENTITY)[2]
            if identity is not None and isinstance(self._parse(text), Ok):
                self._in_step = True
                return identity
        return None

    def _listen(self, seconds: float) -> Iterator[str]:
        """Yield lines for so long, and for up to a move's time while the board says that it is busy."""
        start = time.monotonic()
        deadline, latest = start + seconds, start + max(seconds, self._move_timeout)
        while time.monotonic() < deadline:
            for text in self.line.lines(POLL_SECONDS):
                if isinstance(self._parse(text), Busy):
                    deadline = min(max(deadline, time.monotonic() + self._reply_timeout), latest)
                yield text
            self.line.stop.check()

    def _heed(self, text: str) -> Reply:
        if isinstance(reply := self._parse(text), Trouble):
            self._unanswered = ""
            raise self.line.fault(reply.code, reply.problem)
        return reply

    def _rest_at(self, report: Coordinates) -> None:
        self._estimate = MoveEstimate.at_rest((complex(report.axes["X"], report.axes["Y"]), report.axes["Z"]))
