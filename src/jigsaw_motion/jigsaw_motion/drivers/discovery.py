"""Which boards are plugged in, and what firmware one runs."""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from serial.tools import list_ports

from jigsaw_core.device_settings import ControllerSettings
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.grbl_replies import Banner, Error, parse_reply
from jigsaw_motion.drivers.printer import IDENTITY
from jigsaw_motion.drivers.serial_line import SerialLine

GcodeDriver = Literal["grbl", "marlin", "klipper"]

BAUD_RATES = (115200, 250000)
STABLE_NAMES = Path("/dev/serial/by-id")
KLIPPER_TERMINALS = ("~/printer_data/comms/klippy.serial", "/tmp/printer")
KLIPPER_SOCKETS = ("klippy.sock", "klippy_uds")  # beside the terminal
CLEARCORE_ID = 0x2890, 0x8022
FAMILIES: dict[str, GcodeDriver] = {
    "klipper": "klipper",
    "marlin": "marlin",
    "grbl": "grbl",
    "fluidnc": "grbl",
}


@dataclass(frozen=True)
class Port:
    path: Path
    description: str


def find_ports() -> list[Port]:
    """List them without opening any. A Klipper board is reached only through its host program."""
    terminals = (Path(each).expanduser() for each in KLIPPER_TERMINALS)
    ports = [Port(path, "Klipper's host program") for path in terminals if path.exists()]
    names = {link.resolve(): link for link in STABLE_NAMES.glob("*")}
    for port in sorted(list_ports.comports(), key=lambda each: each.device):
        if port.vid and port.manufacturer != "Klipper" and (port.vid, port.pid) != CLEARCORE_ID:
            ports.append(Port(names.get(Path(port.device), Path(port.device)), port.description))
    return ports


def find_api_socket(terminal: Path) -> Path:
    for path in map(terminal.with_name, KLIPPER_SOCKETS):
        if path.is_socket():
            return path
    raise InputError(f"Klipper's API socket is not beside {terminal}; name it with --api-socket")


def identify(port: Path, controller: ControllerSettings, stop: StopLatch) -> tuple[GcodeDriver, int]:
    """Return the driver and the baud rate. M115 asks a printer its name, and is an error to GRBL."""
    for baud in BAUD_RATES:
        with closing(SerialLine("board", str(port), baud, controller, stop)) as line:
            line.start_afresh()
            line.send("\nM115\n")
            with suppress(MachineFault):  # noise, at the wrong rate
                for text in line.lines(controller.reply_timeout):
                    if driver := _driver_for(text, port):
                        return driver, baud
    rates = " or ".join(map(str, BAUD_RATES))
    raise line.fault(Fault.TIMEOUT, f"does not answer as GRBL, Marlin or Klipper at {rates} baud; reset it")


def _driver_for(text: str, port: Path) -> GcodeDriver | None:
    if IDENTITY not in text:
        return "grbl" if isinstance(parse_reply(text), Banner | Error) else None
    name = text.partition(IDENTITY)[2].strip()
    for family, driver in FAMILIES.items():
        if family in name.lower():
            return driver
    raise InputError(f"the board on {port} runs {name[:30]!r}, and not GRBL, Marlin or Klipper")
