"""Whether a board's position can be trusted."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jigsaw_core.errors import Fault
from jigsaw_motion.drivers.serial_line import SerialLine


class HomingGuard:
    """Admits one caller at a time to a board, and demands homing after any call that did not finish."""

    def __init__(self, line: SerialLine) -> None:
        self._line = line
        self._lock = threading.RLock()
        self._homed = False

    @contextmanager
    def any_state(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except BaseException:  # Ctrl-C too leaves a move or a reply unaccounted for
                self._homed = False
                raise

    @contextmanager
    def homing(self) -> Iterator[None]:
        with self.any_state():
            yield
            self._homed = True

    @contextmanager
    def homed(self) -> Iterator[None]:
        with self.any_state():
            if not self._homed:
                raise self._line.fault(Fault.NOT_HOMED, "has no known position; home the machine first")
            yield
