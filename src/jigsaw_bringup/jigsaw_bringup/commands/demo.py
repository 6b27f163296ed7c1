"""`jigsaw demo`."""

from dataclasses import replace
from pathlib import Path

import click

from jigsaw_bringup.console import attend, job_folder, resume_option
from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_bringup.mock.table import AFTER_NAME, BEFORE_NAME, open_mock
from jigsaw_bringup.terminal import PATH, out_option, parse_grid
from jigsaw_core.errors import EXIT_PARTIAL, InputError
from jigsaw_core.machine import Machine, load_machine
from jigsaw_core.mock_settings import FaultRates


@click.command()
@click.option("--grid", metavar="ROWSxCOLS", help="The puzzle's size.  [default: 6x8]")
@click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="Picks the cut, the scatter and the errors."
)
@click.option("--picture", type=PATH, metavar="FILE", help="Print this on the puzzle.")
@click.option(
    "--pieces-from", type=PATH, metavar="SOLVE_DIR", help="Rehearse a puzzle that jigsaw solve solved."
)
@click.option(
    "--faults", type=click.FloatRange(0, 0.2), metavar="RATE", help="Inject every fault, as in 0.02."
)
@resume_option
@out_option
def demo(
    grid: str | None,
    seed: int | None,
    picture: Path | None,
    pieces_from: Path | None,
    faults: float | None,
    resume: bool,
    out: Path | None,
) -> None:
    """Scan, solve and assemble a puzzle on the mock robot."""
    if pieces_from and (grid or picture):
        raise InputError("--pieces-from brings its own pieces; leave out --grid and --picture")
    puzzle = MockPuzzle(parse_grid(grid) if grid else None, seed, picture, pieces_from)
    machine = load_machine(MOCK_MACHINE)
    if faults:
        machine = replace(machine, mock=replace(machine.mock, faults=FaultRates.every(faults)))
    run_on_mock(machine, puzzle, job_folder(out, "demo", resume), resume)


def run_on_mock(machine: Machine, puzzle: MockPuzzle, folder: Path, resume: bool) -> None:
    with open_mock(machine, puzzle, folder, resume) as mock, attend(mock.devices.stop) as (controls, watch):
        outcome = simulate_job(mock, folder, resume=resume, controls=controls, watch=watch)
        verdict = mock.table.verdict()
    click.echo(outcome.summary())
    click.echo(
        f"The mock table finds {verdict.seated} of {verdict.pieces} seated, "
        f"{verdict.first_try} at the first try, after {verdict.photos} photos and "
        f"{verdict.machine_seconds / 60:.1f} minutes."
    )
    click.echo(f"See {BEFORE_NAME}, {AFTER_NAME} and report.html in {folder}")
    if not outcome.complete:
        raise SystemExit(EXIT_PARTIAL)
