"""Waiting for other threads and processes."""

import signal
import threading
import time
from concurrent.futures import Future

PATIENCE = 300  # seconds; only a failing test waits this long


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def in_background(call, *arguments, **options):
    future = Future()

    def run():
        try:
            future.set_result(call(*arguments, **options))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def heed_signals():
    """In a child process: tests that run in the background, or under nohup, hand down ignored signals."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
