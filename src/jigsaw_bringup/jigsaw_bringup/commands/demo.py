"""`jigsaw demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from jigsaw_bringup.console import job_folder, resume_option, terminal_controls
from jigsaw_bringup.machines import MOCK_MACHINE, find_machine
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_bringup.mock.table import AFTER_NAME, BEFORE_NAME, mock_of, open_mock
from jigsaw_bringup.terminal import PATH, out_option, parse_grid
from jigsaw_core.errors import EXIT_PARTIAL, InputError
from jigsaw_core.machine import Machine, load_machine
from jigsaw_core.mock_settings import CutStyle, FaultRates, TableKind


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
@click.option("--as-scanned", is_flag=True, help="Lay a rehearsed gantry scan out as it was photographed.")
@click.option("--style", type=click.Choice(get_args(CutStyle)), help="The cut.  [default: curved]")
@click.option(
    "--table",
    type=click.Choice(get_args(TableKind)),
    help="Ideal has none of a real table's troubles.  [default: rough]",
)
@click.option(
    "--machine",
    "machine_file",
    metavar="FILE",
    help="Estimate the job on this machine. Nothing of it is opened.",
)
@resume_option
@out_option
def demo(
    grid: str | None,
    seed: int | None,
    picture: Path | None,
    pieces_from: Path | None,
    faults: float | None,
    as_scanned: bool,
    style: CutStyle | None,
    table: TableKind | None,
    machine_file: str | None,
    resume: bool,
    out: Path | None,
) -> None:
    """Scan, solve and assemble a puzzle on the mock robot."""
    if pieces_from and (grid or picture or style):
        raise InputError("--pieces-from brings its own pieces; leave out --grid, --picture and --style")
    if as_scanned and not pieces_from:
        raise InputError("--as-scanned needs --pieces-from")
    puzzle = MockPuzzle(parse_grid(grid) if grid else None, seed, picture, pieces_from, as_scanned)
    machine = load_machine(find_machine(machine_file) if machine_file else MOCK_MACHINE)
    given: dict[str, Any] = {"style": style, "table": table, "faults": faults and FaultRates.every(faults)}
    given = {name: value for name, value in given.items() if value}
    machine = replace(machine, mock=replace(machine.mock, fit_areas=not machine_file, **given))
    folder = job_folder(out, "demo", resume)
    run_on_mock(machine if machine.is_mock else mock_of(machine, puzzle, folder), puzzle, folder, resume)


def run_on_mock(
    machine: Machine, puzzle: MockPuzzle, folder: Path, resume: bool, dry_run: bool = False
) -> None:
    with (
        open_mock(machine, puzzle, folder, resume) as mock,
        terminal_controls(mock.devices.stop) as (controls, watch),
    ):
        outcome = simulate_job(mock, folder, resume=resume, controls=controls, watch=watch, dry_run=dry_run)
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
