"""`jigsaw init`: measure a machine, and write its machine file."""

import os
import shlex
import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jigsaw_bringup.console import stop_on_signal
from jigsaw_bringup.hardware import open_usb_camera
from jigsaw_bringup.terminal import PATH
from jigsaw_core.calibration_target import Target
from jigsaw_core.device_settings import CameraSettings, ControllerSettings, UsbSettings
from jigsaw_core.errors import Cancelled, InputError
from jigsaw_core.settings_text import commented_yaml
from jigsaw_core.signals import STOP_SIGNALS
from jigsaw_core.stop import StopLatch
from jigsaw_core.storage import write_atomically
from jigsaw_job.setup.board import read_board
from jigsaw_job.setup.procedure import Setup, measure_machine
from jigsaw_motion.drivers.controller import open_gcode_controller
from jigsaw_motion.drivers.discovery import find_ports
from jigsaw_vision.cameras.usb import LARGEST, find_cameras

if TYPE_CHECKING:
    from jigsaw_sim.emulators.operator import Operator

HEADER = """\
# Written by `jigsaw init`. Lengths are millimetres and times seconds. x and y are where the cup's axis is,
# from the least of each; z is the free-hanging cup's height above the table.
# There is no `assembly` area, so a job builds the puzzle wherever `staging` has room.

"""
SHOWN = {"piece_size", "piece_thickness", "vacuum_dwell", "turn_axis", "turn_units_per_degree", "seat_switch"}
SHOWN |= {"settle", "exposure", "focus"}
LAY_PIECE = "Lay your palest piece face up, with its middle right under the cup"


@contextmanager
def _asking() -> Iterator[None]:
    """Nothing moves during a question, so one Ctrl-C ends the command."""
    earlier = {number: signal.signal(number, signal.default_int_handler) for number in STOP_SIGNALS[:2]}
    try:
        yield
    except click.Abort:
        raise Cancelled("a question went unanswered, so nothing was written") from None
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class TerminalPerson:
    """In a rehearsal, the emulator's `operator` does at the table whatever is asked for here."""

    def __init__(self) -> None:
        self.operator: Operator | None = None

    def tell(self, text: str) -> None:
        click.echo(text)

    @_asking()
    def choose(self, question: str, options: Sequence[str]) -> int:
        for number, option in enumerate(options, 1):
            click.echo(f"  {number}  {option}")
        return click.prompt(question, type=click.IntRange(1, len(options))) - 1 if options[1:] else 0

    @contextmanager
    def pushing_cup(self, seconds: float) -> Iterator[None]:
        click.echo(f"Push the cup up with a finger for a second. If it has no switch, wait {seconds:g} s.")
        if self.operator:
            self.operator.push_cup(True)
        try:
            yield
        finally:
            if self.operator:
                self.operator.push_cup(False)

    @_asking()
    def allow_moves(self) -> None:
        click.echo("The machine will home, go to the middle and lower the cup. Ctrl-C stops it.")
        if not click.confirm("Is the table bare, and may it move?"):
            raise Cancelled("nothing has moved, and nothing was written")
        if self.operator:
            self.operator.clear_table()

    @_asking()
    def lay_piece(self) -> None:
        if self.operator:
            self.operator.lay_piece_under_cup()
        click.prompt(f"{LAY_PIECE}, and press Enter", default="", show_default=False, prompt_suffix=" ")

    @_asking()
    def lay_piece_and_measure(self) -> float:
        if self.operator:
            self.operator.lay_piece_under_cup()
        question = f"{LAY_PIECE}. How many millimetres is the cup above it, by ruler?"
        measured = self.operator.gap_under_cup() if self.operator else None
        return click.prompt(question, type=click.IntRange(0, 2000), default=measured)


@click.command()
@click.option("--port", type=PATH, metavar="PATH", help="The board's serial device, or Klipper's terminal.")
@click.option("--api-socket", type=PATH, metavar="PATH", help="Klipper's, if it is not beside its terminal.")
@click.option("--camera", "device", type=PATH, metavar="PATH", help="The USB camera on the head.")
@click.option(
    "--emulator", type=PATH, metavar="DIR", help="Rehearse with the `jigsaw emulate` in this folder."
)
@click.option(
    "--out", type=PATH, default="robot.yaml", show_default=True, metavar="FILE", help="The new machine file."
)
def init(
    port: Path | None, api_socket: Path | None, device: Path | None, emulator: Path | None, out: Path
) -> None:
    """Measure a GRBL, Marlin or Klipper machine with a USB camera, and write its machine file.

    Have one piece of the puzzle at hand. It asks before the first move.
    """
    if out.exists():
        raise InputError(f"{out} exists; choose a new name with --out, so that nothing is overwritten")
    if not os.access(out.absolute().parent, os.W_OK):
        raise InputError(f"cannot write {out}; choose a folder that exists and is yours")
    person, stop = TerminalPerson(), StopLatch()
    base, settle = ControllerSettings(), CameraSettings.settle
    if emulator:
        if port or api_socket or device:
            raise InputError("--emulator has its own port and camera, so it goes with no other")
        from jigsaw_sim.emulators.operator import Operator
        from jigsaw_sim.emulators.rig import BOOT_SECONDS, find_emulated

        (port, device), person.operator = find_emulated(emulator), Operator(emulator)
        base, settle = ControllerSettings(emulated=True, boot_seconds=BOOT_SECONDS), 0.0
    ports = {port: "as given"} if port else {each.path: each.description for each in find_ports()}
    port = _choose(person, "port", ports, "plug the board in, or name it with --port")
    cameras = {device: "as given"} if device else find_cameras()
    device = _choose(person, "camera", cameras, "plug it in, or name it with --camera")
    usb = UsbSettings(str(device), LARGEST)
    looking = CameraSettings("usb", settle, usb=usb)
    calibration = Path(f"{out.stem}-calibration.yaml")
    with closing(open_usb_camera(looking, usb, base.emulated)) as camera, stop_on_signal(stop):
        click.echo("The camera gives {} × {} pixels.".format(*camera.settings.size))
        settings = read_board(port, api_socket and api_socket.absolute(), base, person, stop)
        with open_gcode_controller(settings, stop) as controller:
            setup = measure_machine(controller, settings, camera, looking, calibration, person)
    write_atomically(out, (HEADER + commented_yaml(setup.machine, SHOWN, hidden={"assembly"})).encode())
    _report(setup, out)


def _choose(person: TerminalPerson, kind: str, found: dict[Path, str], fix: str) -> Path:
    if not found:
        raise InputError(f"no {kind} was found; {fix}")
    click.echo(f"{kind.capitalize()}s:")
    chosen = person.choose(
        f"Which {kind} is the machine's?", [f"{path}  ({text})" for path, text in found.items()]
    )
    return list(found)[chosen].absolute()


def _report(setup: Setup, out: Path) -> None:
    machine, name = setup.machine, shlex.quote(str(out))
    felt = "" if machine.controller.has_seat_sensor else " (assumed)"
    pieces = f"up to {machine.piece_size:g} mm across and {machine.piece_thickness:g} mm thick{felt}"
    click.echo("Simulated: " * machine.is_simulated + f"Pieces are {pieces}.")
    click.echo(f"Photos at z = {machine.heights.photo:g} show {setup.view:.0f} mm the shorter way.")
    click.echo("Their middle is at x {:g}, y {:g} from the cup.".format(*machine.camera_offset))
    area = machine.staging
    click.echo("The staging area is x {:g} to {:g}, y {:g} to {:g}.".format(*area.x, *area.y))
    click.echo(
        f"Wrote {out}. Next:\n"
        f"  jigsaw calibrate target --square {Target.for_view(setup.view).square:g}\n"
        f"  jigsaw calibrate machine --machine {name}\n"
        f"  jigsaw check --machine {name}\n"
        f"  jigsaw run --machine {name}"
    )
