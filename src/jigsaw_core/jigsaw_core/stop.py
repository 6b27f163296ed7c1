"""The one way to stop a machine, shared by the terminal, ROS and the drivers."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jigsaw_core.errors import JigsawError


class StopLatch:
    """Once engaged, it halts the drivers and refuses every command until a person releases it.

    Any thread may use it. The vacuum is left as it is, so that a held piece stays on the cup.
    """

    def __init__(self) -> None:
        self.cause: JigsawError | None = None
        self.count = 0  # of stops so far; each one invalidates the homed position
        self._engaged = threading.Event()
        self._lock = threading.RLock()
        self._listeners: list[Callable[[], object]] = []

    def engage(self, cause: JigsawError) -> None:
        """Stop the machine. Of several causes, the first is kept."""
        with self._lock:
            if self.cause is None:
                self.cause = cause
                self.count += 1
                self._engaged.set()
                self._notify()

    def release(self) -> None:
        """Allow commands again. Call this only at an operator's request."""
        with self._lock:
            if self.cause is not None:
                self.cause = None
                self._engaged.clear()
                self._notify()

    def check(self) -> None:
        if cause := self.cause:
            raise cause.with_traceback(None)

    def wait(self, seconds: float) -> bool:
        """Sleep, unless the latch is engaged first, and say whether it is."""
        return self._engaged.wait(seconds)

    @contextmanager
    def admitting(self) -> Iterator[None]:
        """Raise if stopped, and otherwise delay any stop, so that no command is sent after the halt."""
        with self._lock:
            self.check()
            yield

    @contextmanager
    def listening(self, on_change: Callable[[], object]) -> Iterator[None]:
        """Have a function called at each engaging and release. It must neither block nor raise."""
        with self._lock:
            self._listeners.insert(0, on_change)  # drivers register last, and must be called first
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(on_change)

    def _notify(self) -> None:
        for listener in self._listeners:
            listener()
