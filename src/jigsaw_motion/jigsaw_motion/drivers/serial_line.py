"""A serial port read as lines of text, whose every failure is a `MachineFault`."""

import errno
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial
from serial.tools import list_ports

from jigsaw_core.device_settings import ControllerSettings
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.stop import StopLatch

USB_PREFIX = "usb:"
READ_SLICE = 0.02  # the longest that one read blocks, and so the most that a deadline is overrun
LONGEST_LINE = 1024


class SerialLine:
    def __init__(
        self, name: str, port: str, baud: int, settings: ControllerSettings, stop: StopLatch
    ) -> None:
        self._name, self.stop = name, stop
        self.port = port
        self._boot_seconds = settings.boot_seconds
        self._serial = serial.Serial(
            baudrate=baud, timeout=READ_SLICE, write_timeout=settings.reply_timeout, exclusive=True
        )
        self._received = b""
        self._booted_at = 0.0
        self._closing = threading.Lock()

    def fault(self, code: Fault, problem: str) -> MachineFault:
        return MachineFault(code, f"the {self._name} on {self.port} {problem}")

    def open(self) -> None:
        """Take the port, unless this line has it already."""
        if self._serial.is_open:
            return
        self._serial.port = self._find_device()
        try:
            self._serial.open()
        except OSError as error:
            raise self._refusal(error) from error
        self._received = b""
        self._booted_at = time.monotonic() + self._boot_seconds

    def close(self) -> None:
        with self._closing:
            self._serial.close()

    def start_afresh(self) -> None:
        """Open the port if it was lost, and give a board that restarts on opening the time to do so."""
        self.open()
        self.stop.wait(max(0.0, self._booted_at - time.monotonic()))

    def send(self, text: str) -> None:
        """Send anything, unless the machine is stopped."""
        with self.stop.admitting(), self._cable_watched():
            self._serial.write(text.encode("ascii"))

    def send_urgent(self, text: str) -> None:
        """Send what halts or watches a stopped board, from any thread. A lost port halts nothing."""
        with self._closing, suppress(OSError):
            self._serial.write(text.encode("ascii"))

    def lines(self, seconds: float) -> Iterator[str]:
        """Yield the lines that are waiting or arrive within `seconds`. Those not taken stay for later."""
        deadline = time.monotonic() + seconds
        self._receive(at_least=0)
        while True:
            while b"\n" in self._received:
                line, _, self._received = self._received.partition(b"\n")
                if line.strip():
                    yield line.strip().decode("ascii", "replace")
            if len(self._received) > LONGEST_LINE:
                self._received = b""
                raise self.fault(Fault.GARBLED_REPLY, "sends noise; check the port and its baud rate")
            if time.monotonic() >= deadline:
                return
            self._receive(at_least=1)

    def _receive(self, at_least: int) -> None:
        with self._cable_watched():
            if not self._serial.is_open:
                raise serial.PortNotOpenError
            self._received += self._serial.read(max(at_least, self._serial.in_waiting))

    @contextmanager
    def _cable_watched(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException as error:
            raise self.fault(Fault.TIMEOUT, "takes no more input; switch it off and on") from error
        except OSError as error:
            self.close()
            raise self.fault(Fault.DISCONNECTED, "was disconnected; check its cable and power") from error

    def _find_device(self) -> str:
        if not self.port.lower().startswith(USB_PREFIX):
            return self.port
        wanted = self.port[len(USB_PREFIX) :].lower()
        devices = [
            port.device
            for port in list_ports.comports()
            if port.vid and f"{port.vid:04x}:{port.pid:04x}" == wanted
        ]
        if not devices:
            raise self.fault(Fault.DISCONNECTED, "is not plugged in; check its cable and power")
        if len(devices) > 1:
            raise self.fault(
                Fault.DISCONNECTED, f"could be {' or '.join(devices)}; name one in the machine file"
            )
        return devices[0]

    def _refusal(self, error: OSError) -> MachineFault:
        if error.errno in (errno.EAGAIN, errno.EBUSY):
            return self.fault(Fault.BUSY, "is in use by another program; close that first")
        if error.errno == errno.EACCES:
            return self.fault(
                Fault.DISCONNECTED, "is not yours to open; join the dialout group and log in again"
            )
        return self.fault(
            Fault.DISCONNECTED, "cannot be opened; check its cable, and the port in the machine file"
        )
