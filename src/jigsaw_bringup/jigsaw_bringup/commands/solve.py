"""`jigsaw solve`."""

from dataclasses import replace
from pathlib import Path

import click

from jigsaw_bringup.results import REPORT_NAME, write_results
from jigsaw_bringup.terminal import PATH, new_folder, out_option, parse_grid, parse_tile, progress_bars
from jigsaw_core.errors import EXIT_PARTIAL, InputError, NoPiecesFound
from jigsaw_core.images import as_bgr, list_images, read_image
from jigsaw_core.storage import write_atomically
from jigsaw_job.guided import solve_guided
from jigsaw_vision.earlier import add_photos, load_earlier, split_inputs
from jigsaw_vision.inputs import read_inputs
from jigsaw_web.diagnosis import box_notices, notices, summarise
from jigsaw_web.document import describe_failure
from jigsaw_web.notes import Notes, load_notes, save_notes
from jigsaw_web.page import render_report
from jigsaw_web.uploads import PHOTOS_FOLDER


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
@click.option("--grid", metavar="ROWSxCOLS", help="The puzzle's size. Pieces beyond it are decoys.")
@click.option("--upright", is_flag=True, help="No piece is turned.")
@click.option("--box", type=PATH, metavar="FILE", help="The box's picture, or a photo of its lid.")
@click.option("--backs", type=PATH, metavar="DIR", help="Scans of the same pieces turned over in place.")
@click.option("--tile", metavar="PIXELS", help="Split one scrambled picture into tiles: 28, or WIDTHxHEIGHT.")
@click.option("--baseline", is_flag=True, help="Solve tiles by the published spanning-tree method.")
@out_option
def solve(
    inputs: tuple[Path, ...],
    grid: str | None,
    upright: bool,
    box: Path | None,
    backs: Path | None,
    tile: str | None,
    baseline: bool,
    out: Path | None,
) -> None:
    """Solve a puzzle from photos of its pieces.

    INPUT is images, or a folder of them with or without a robot's batch.json. One INPUT may be an earlier
    result's folder, which the others add to.
    """
    earlier_folder, photos = split_inputs(inputs)
    earlier = load_earlier(earlier_folder) if earlier_folder else None
    notes = load_notes(earlier_folder) if earlier_folder else Notes()
    if earlier_folder:
        photos += [earlier_folder / PHOTOS_FOLDER / name for name in notes.waiting]
    size = parse_grid(grid) if grid else notes.grid
    notes = replace(notes, grid=size, upright=upright or notes.upright, waiting=(), unsolved=False)
    picture = as_bgr(read_image(box)) if box else None
    tile_size = parse_tile(tile) if tile else None
    if earlier and tile:
        raise InputError("--tile splits one picture, and cannot add to a result")
    folder = new_folder(out, "solve")
    with progress_bars() as progress:
        try:
            if earlier:
                findings = add_photos(
                    earlier, list_images(photos), progress, list_images([backs] if backs else [])
                )
            else:
                findings = read_inputs(photos, tile_size, progress, backs)
        except NoPiecesFound as error:
            write_atomically(folder / REPORT_NAME, render_report(describe_failure(list_images(inputs))))
            raise InputError(f"{error} (see {folder / REPORT_NAME})") from error
        solution = solve_guided(
            findings,
            replace(notes.options, baseline=baseline),
            progress,
            box=picture,
            earlier=earlier,
            confirmed=notes.kept_joins(earlier),
            rejected=notes.rejected,
        )
        progress("Writing the report", 0, 1)
        if notes != Notes():
            save_notes(notes, folder)
        write_results(solution, folder)
    for skipped in findings.skipped:
        click.echo(f"jigsaw: left out: {skipped.reason}", err=True)
    for notice in [*notices(findings), *solution.notes, *box_notices(solution)]:
        click.echo(f"jigsaw: {notice}", err=True)
    click.echo(f"{summarise(solution)}. See {folder / REPORT_NAME}")
    if not solution.complete:
        raise SystemExit(EXIT_PARTIAL)
