"""Reacting to SIGINT, SIGTERM and SIGHUP at once, even while the main thread is in a long call."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def ignore_stop_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def on_stop_signal(stop: Callable[[], object], *, raise_on_second: bool = False) -> Iterator[None]:
    """Call `stop` from a separate thread. With `raise_on_second`, a second signal is a `KeyboardInterrupt`.

    Python runs handlers only between the main thread's calls, and one call to a library can take seconds.
    """
    # `nohup` asks for a signal to be ignored.
    handled = [n for n in STOP_SIGNALS if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    received = False

    def handle(*_: object) -> None:
        nonlocal received
        if received and raise_on_second:
            stop()
            raise KeyboardInterrupt
        received = True

    def listen() -> None:
        while number := os.read(reader, 1):
            if number[0] in handled:
                stop()

    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    earlier_writer = signal.set_wakeup_fd(writer)
    earlier = {number: signal.signal(number, handle) for number in handled}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(earlier_writer)
        os.close(writer)
        listener.join()
        os.close(reader)
