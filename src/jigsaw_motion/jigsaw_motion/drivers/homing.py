"""Whether a board may be spoken to, and its position trusted."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jigsaw_core.errors import Cancelled, Fault, JigsawError
from jigsaw_motion.drivers.serial_line import SerialLine


class HomingGuard:
    """Admits one caller at a time to a board, and demands homing after every stop.

    A call that fails stops the machine: a reset, an alarm or a lost link may be a person's doing.
    """

    def __init__(self, line: SerialLine) -> None:
        self._line, self._stop = line, line.stop
        self._lock = threading.RLock()
        self._stops_when_homed: int | None = None

    @contextmanager
    def any_state(self) -> Iterator[None]:
        with self._lock:
            self._stop.check()
            try:
                yield
            except BaseException as error:  # Ctrl-C too leaves a move or a reply unaccounted for
                self._stop.engage(error if isinstance(error, JigsawError) else Cancelled("interrupted"))
                if not isinstance(error, JigsawError):
                    raise
            self._stop.check()  # the first cause, and not what the halt did to the conversation

    @contextmanager
    def homing(self) -> Iterator[None]:
        with self.any_state():
            self._stops_when_homed, stops = None, self._stop.count
            yield
            self._stops_when_homed = stops

    @contextmanager
    def homed(self) -> Iterator[None]:
        with self._lock:
            self._stop.check()
            if self._stops_when_homed != self._stop.count:
                raise self._line.fault(Fault.NOT_HOMED, "has no known position; home the machine first")
            with self.any_state():
                yield
