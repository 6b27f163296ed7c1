"""The mock's own clock."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.mock.state import TableState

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
        self._catching_up = True

    def now(self) -> float:
        with self.lock:
            return self._state.head.seconds + self._computing_seconds()

    def sleep(self, seconds: float) -> None:
        with self.running(max(seconds, 0)):
            pass

    @contextmanager
    def interruptible(self, seconds: float, interrupted: Callable[[float], bool]) -> Iterator[float]:
        """Let a watcher's real time pass before a move instead of after it, and give the share that has.

        `interrupted` waits for up to so many real seconds, and says whether something cut the wait short.
        """
        if not (real_seconds := self.real_seconds(seconds)):
            yield 1.0
            return
        with self.running(0):
            self._busy += 1
        began = time.monotonic()
        try:
            share = (
                min((time.monotonic() - began) / real_seconds, 0.999) if interrupted(real_seconds) else 1.0
            )
            with self.lock:
                self._catching_up = False
                yield share
        finally:
            with self.lock:
                self._busy -= 1
                self._idle_since, self._catching_up = self._timer(), True

    def real_seconds(self, seconds: float) -> float:
        return seconds / self._settings.speed if self._settings.speed else 0.0

    def advance(self, seconds: float) -> None:
        self._state.head.seconds += seconds

    @contextmanager
    def running(self, seconds: float) -> Iterator[None]:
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
            if self._settings.speed and self._catching_up:
                time.sleep(self.real_seconds(taken))
        finally:
            with self.lock:
                self._busy -= 1
                self._idle_since = self._timer()

    def _computing_seconds(self) -> float:
        return 0.0 if self._busy else self._timer() - self._idle_since
