"""The board's end of a serial cable: a pseudo-terminal behind a path that survives replugging."""

import fcntl
import os
import select
import struct
import termios
import threading
import time
import tty
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jigsaw_sim.mock.table import MockTable

WAKE_SECONDS = 0.05  # how soon a waiting board notices a change of cable, or the end of the emulation


class SwitchedOff(Exception):
    """Unwinds a board's thread from wherever it waits."""


class Port:
    def __init__(self, path: Path, on_open: Callable[[], None]) -> None:
        self.path = path
        self.silent = False  # the board's replies are lost
        self.transcript = bytearray()  # all that the host has sent
        self.powered = True
        self._on_open = on_open
        self._input: deque[int] = deque()
        self._ends: tuple[int, int] | None = None
        self._cable = threading.RLock()
        self.plug_in()

    def plug_in(self) -> None:
        board, host = os.openpty()
        tty.setraw(host)
        os.set_blocking(board, False)
        # Packet mode reports the flush that follows opening, which stands in for a real port's DTR pulse.
        fcntl.ioctl(board, termios.TIOCPKT, struct.pack("i", 1))
        self.path.symlink_to(os.ttyname(host))
        self._ends = board, host

    def unplug(self) -> None:
        with self._cable:
            ends, self._ends = self._ends, None
            if ends:
                self.path.unlink()
                for end in ends:
                    os.close(end)

    def say(self, line: str) -> None:
        with self._cable, suppress(BlockingIOError):  # a host that does not read loses output
            if self._ends and not self.silent:
                os.write(self._ends[0], f"{line}\r\n".encode("latin-1"))

    def peek(self, seconds: float = float("inf")) -> str:
        """Return the next byte without taking it, or "" if none comes in time."""
        deadline = time.monotonic() + seconds
        while not self._input and (left := deadline - time.monotonic()) > 0:
            self.receive(min(left, WAKE_SECONDS))
        return chr(self._input[0]) if self._input else ""

    def read(self, seconds: float = float("inf")) -> str:
        return chr(self._input.popleft()) if self.peek(seconds) else ""

    def read_all(self, seconds: float) -> str:
        self.receive(0)
        self.peek(seconds)
        text = bytes(self._input).decode("latin-1")
        self._input.clear()
        return text

    def receive(self, seconds: float) -> None:
        """Wait for more bytes, and keep them for `read`."""
        if not self.powered:
            raise SwitchedOff
        ends = self._ends
        with suppress(OSError):  # unplugged meanwhile
            select.select(ends[:1] if ends else [], [], [], seconds)
        packet = b"\0"
        with self._cable, suppress(BlockingIOError):
            if self._ends:
                packet = os.read(self._ends[0], 4096)
        if packet[0] & termios.TIOCPKT_FLUSHREAD:
            self._on_open()
        self.transcript += packet[1:]
        self._input.extend(packet[1:])


class Board(ABC):
    """Firmware on a thread of its own. Its other public methods are mishaps, to be called from outside."""

    def __init__(self, path: Path, table: MockTable) -> None:
        self.port = Port(path, self._port_opened)
        self.midway: Callable[[], object] | None = None  # happens halfway through the next move
        self.table = table
        self._strikes: deque[Callable[[], object]] = deque()

    def strike(self, mishap: Callable[[], object]) -> None:
        """Have a mishap happen now, from any thread, wherever a G-code move has got to."""
        self._strikes.append(mishap)

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._serve, name=self.port.path.name, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.port.powered = False
            thread.join()
            self.port.unplug()

    def _serve(self) -> None:
        with suppress(SwitchedOff):
            while True:
                self._step()

    def _take_strikes(self) -> None:
        while self._strikes:
            self._strikes.popleft()()

    def _take_mishap(self) -> Callable[[], object] | None:
        mishap, self.midway = self.midway, None
        return mishap

    @abstractmethod
    def _step(self) -> None:
        """Wait for some input and act on it."""

    @abstractmethod
    def _port_opened(self) -> None: ...
