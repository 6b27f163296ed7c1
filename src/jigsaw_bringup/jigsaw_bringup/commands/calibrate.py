"""`jigsaw calibrate`: the printed target, a lens alone, or a whole machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import click
import numpy as np

from jigsaw_bringup.calibration_install import install_calibration
from jigsaw_bringup.console import stop_on_signal
from jigsaw_bringup.hardware import open_devices
from jigsaw_bringup.terminal import PATH, machine_option, new_folder, out_option, parse_grid, progress_bars
from jigsaw_core.calibration_file import load_lens, save_lens
from jigsaw_core.calibration_target import BOARD, Target
from jigsaw_core.errors import InputError
from jigsaw_core.images import list_images
from jigsaw_core.lock import hold_machine
from jigsaw_core.machine import Machine, load_machine
from jigsaw_job.calibration.procedure import calibrate_machine
from jigsaw_vision.calibrate.lens import calibrate_lens
from jigsaw_vision.calibrate.sheet import draw_pdf, draw_svg

_DRAWINGS = {".pdf": draw_pdf, ".svg": draw_svg}
_GOOD_COVERAGE = 0.5
_SQUARE_LIMITS = (1.0, 200.0)


def _check_square(_context: click.Context, _option: click.Parameter, square: float) -> float:
    if not _SQUARE_LIMITS[0] <= square <= _SQUARE_LIMITS[1]:
        raise InputError("--square must be from {:g} to {:g} millimetres".format(*_SQUARE_LIMITS))
    return square


_square_option = click.option(
    "--square",
    default=Target.square,
    callback=_check_square,
    show_default=True,
    metavar="MM",
    help="A square's side.",
)


@click.group()
def calibrate() -> None:
    """Calibrate a lens or a whole machine."""


@calibrate.command()
@_square_option
@click.option(
    "--out", type=PATH, default="target.pdf", show_default=True, metavar="FILE", help="A .pdf or .svg."
)
def target(square: float, out: Path) -> None:
    """Draw the chessboard target at true size."""
    if out.suffix.lower() not in _DRAWINGS:
        raise InputError(f"{out} must end in .pdf or .svg")
    card = Target(square)
    _write_new(out, lambda: out.write_bytes(_DRAWINGS[out.suffix.lower()](card)))
    size = f"{card.size.real:g} × {card.size.imag:g} mm"
    click.echo(f"Wrote {out}. Print it, glue it to flat card, and cut along the line ({size}).")


@calibrate.command()
@click.argument("photos", type=PATH, nargs=-1, required=True)
@click.option(
    "--board", default="{}x{}".format(*BOARD), show_default=True, metavar="COLSxROWS", help="Inner corners."
)
@_square_option
@click.option(
    "--out", type=PATH, default="lens.yaml", show_default=True, metavar="FILE", help="ROS camera YAML."
)
def lens(photos: tuple[Path, ...], board: str, square: float, out: Path) -> None:
    """Find a lens's intrinsics from PHOTOS of a chessboard held at several tilts. Needs no machine."""
    with progress_bars() as progress:
        fit = calibrate_lens(list_images(photos), parse_grid(board), square, progress)
    for skipped in fit.skipped:
        click.echo(f"Skipped: {skipped.reason}", err=True)
    _write_new(out, lambda: save_lens(fit.lens, out))
    click.echo(
        f"Focal length {fit.lens.matrix[0, 0]:.1f} px ± {fit.focal_doubt:.2%}, RMS {fit.rms:.3f} px, "
        f"from {fit.photos} photos that cover {fit.coverage:.0%} of the frame. Wrote {out}."
    )
    if fit.coverage < _GOOD_COVERAGE:
        click.echo("Distortion is unmeasured outside that part: add photos with the board in the corners.")


@calibrate.command("machine")
@machine_option
@click.option(
    "--lens", "lens_file", type=PATH, metavar="FILE", help="Take the focal length from this camera YAML."
)
@out_option
def whole_machine(machine_file: Path, lens_file: Path | None, out: Path | None) -> None:
    """Calibrate the camera, the gantry, the cup and the table.

    The machine moves. Clear the table, and lay the target in the middle of the staging area.
    """
    machine = load_machine(machine_file)
    known = load_lens(lens_file) if lens_file else None
    if machine.is_mock:
        from jigsaw_sim.calibration.accuracy import placement_errors
        from jigsaw_sim.calibration.target import target_table
        from jigsaw_sim.mock.devices import mock_devices
    opening = nullcontext(mock_devices(target_table(machine))) if machine.is_mock else open_devices(machine)
    with (
        nullcontext() if machine.is_mock else hold_machine(machine_file),
        opening as devices,
        target_laid(machine) if machine.controller.emulated else nullcontext(),
        stop_on_signal(devices.stop),
        progress_bars() as progress,
    ):
        folder = new_folder(out, "calibration")
        report = calibrate_machine(machine, devices, folder, progress, known)
    click.echo(f"{report.summary()}\n")
    if machine.is_mock:
        error = np.percentile(placement_errors(machine, report.calibration), 95)
        click.echo(
            f"Simulated: {report.seconds / 60:.1f} min before the map; true error {error:.3f} mm (95%)."
        )
    saved = install_calibration(machine, report, folder)
    click.echo(f"Saved {saved}; the photos and this report are in {folder}.")


@contextmanager
def target_laid(machine: Machine) -> Iterator[None]:
    """Have the emulator lay the target, and afterwards a puzzle in its place, as a person would."""
    from jigsaw_sim.emulators.operator import Operator

    operator = Operator.at(machine.controller)
    operator.lay_target(machine)
    try:
        yield
    finally:
        operator.lay_puzzle(machine)


def _write_new(path: Path, write: Callable[[], object]) -> None:
    if path.is_dir() or (path.exists() and path.stat().st_size):
        raise InputError(f"{path} exists; choose a new name, so that nothing is overwritten")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
