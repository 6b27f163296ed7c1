"""`jigsaw solve`."""

from pathlib import Path

import click

from jigsaw_bringup.results import REPORT_NAME, write_results
from jigsaw_bringup.terminal import PATH, new_folder, out_option, parse_grid, progress_bars
from jigsaw_core.errors import EXIT_PARTIAL, InputError, NoPiecesFound
from jigsaw_core.images import list_images
from jigsaw_core.solution import SolveOptions
from jigsaw_core.storage import write_atomically
from jigsaw_solver.solve import solve as solve_findings
from jigsaw_vision.inputs import read_inputs
from jigsaw_web.diagnosis import notices, summarise
from jigsaw_web.document import describe_failure
from jigsaw_web.page import render_report


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
@click.option("--grid", metavar="ROWSxCOLS", help="The puzzle's size. Pieces beyond it are decoys.")
@click.option("--upright", is_flag=True, help="No piece is turned.")
@click.option("--backs", type=PATH, metavar="DIR", help="Scans of the same pieces turned over in place.")
@click.option("--tile", metavar="PIXELS", help="Split one scrambled picture into tiles: 28, or WIDTHxHEIGHT.")
@click.option("--baseline", is_flag=True, help="Solve tiles by the published spanning-tree method.")
@out_option
def solve(
    inputs: tuple[Path, ...],
    grid: str | None,
    upright: bool,
    backs: Path | None,
    tile: str | None,
    baseline: bool,
    out: Path | None,
) -> None:
    """Solve a puzzle from photos of its pieces.

    INPUT is images, or a folder of them with or without a robot's batch.json.
    """
    options = SolveOptions(parse_grid(grid) if grid else None, upright, baseline)
    tile_size = parse_grid(f"{tile}x{tile}" if tile.isdigit() else tile) if tile else None
    folder = new_folder(out, "solve")
    with progress_bars() as progress:
        try:
            findings = read_inputs(inputs, tile_size, progress, backs)
        except NoPiecesFound as error:
            write_atomically(folder / REPORT_NAME, render_report(describe_failure(list_images(inputs))))
            raise InputError(f"{error} (see {folder / REPORT_NAME})") from error
        solution = solve_findings(findings, options, progress)
        progress("Writing the report", 0, 1)
        write_results(solution, folder)
    for skipped in findings.skipped:
        click.echo(f"jigsaw: left out: {skipped.reason}", err=True)
    for notice in [*notices(findings), *solution.notes]:
        click.echo(f"jigsaw: {notice}", err=True)
    click.echo(f"{summarise(solution)}. See {folder / REPORT_NAME}")
    if not solution.complete:
        raise SystemExit(EXIT_PARTIAL)
