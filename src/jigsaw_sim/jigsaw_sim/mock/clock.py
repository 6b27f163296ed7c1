"""The mock's own clock."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.mock.state import TableState

COMMAND_SECONDS = 0.02
_TIMERS = {"wall": time.perf_counter, "cpu": time.process_time, "none": lambda: 0.0}


class MockClock:
    """Counts what the machine takes, and the real time between commands, while the machine stands still.

    The simulation's own work, and whatever other threads get done meanwhile, costs nothing.
    """

    def __init__(self, state: TableState, settings: MockSettings) -> None:
        self.lock = threading.RLock()
        self._state, self._settings = state, settings
        self._timer = _TIMERS[settings.computing]
        self._idle_since = self._timer()
        self._busy = 0

    def now(self) -> float:
        with self.lock:
            return self._state.head.seconds + self._computing_seconds()

    def sleep(self, seconds: float) -> None:
        with self.running(max(seconds, 0)):
            pass

    def advance(self, seconds: float) -> None:
        self._state.head.seconds += seconds

    @contextmanager
    def running(self, seconds: float = COMMAND_SECONDS) -> Iterator[None]:
        """Hold the table for one step, save it, and then let a watcher's real time catch up."""
        with self.lock:
            self.advance(self._computing_seconds())
            start = self._state.head.seconds
            self.advance(seconds)
            yield
            self._state.save()
            taken = self._state.head.seconds - start
            self._busy += 1
        try:
            if self._settings.speed:
                time.sleep(taken / self._settings.speed)
        finally:
            with self.lock:
                self._busy -= 1
                self._idle_since = self._timer()

    def _computing_seconds(self) -> float:
        return 0.0 if self._busy else self._timer() - self._idle_since
