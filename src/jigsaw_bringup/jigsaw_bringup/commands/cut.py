"""`jigsaw cut`"""

from pathlib import Path
from typing import get_args

import click

from jigsaw_bringup.terminal import PATH, new_folder, out_option, parse_grid, parse_tile, progress_bars
from jigsaw_core.errors import InputError
from jigsaw_core.images import as_bgr, list_images, read_image
from jigsaw_core.mock_settings import CutStyle, MockSettings
from jigsaw_core.pieces import Image
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import GAP, puzzle_for
from jigsaw_sim.puzzles.decoys import look_alikes
from jigsaw_sim.puzzles.photo_set import write_cutouts, write_photo_set
from jigsaw_sim.puzzles.tile_set import TileCut, write_tile_set

_DEFAULT_GRID = (6, 8)
_GENERATED_DECOY_PICTURES = 4
_GENERATED_DECOY_SIZE = (640, 480)


@click.command()
@click.argument("picture", type=PATH, required=False)
@click.option("--grid", metavar="ROWSxCOLS", help="[default: 6x8, or with --tile all that the picture holds]")
@click.option("--style", type=click.Choice(get_args(CutStyle)), help="[default: curved]")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N")
@click.option("--white", is_flag=True, help="Print no picture.")
@click.option("--upright", is_flag=True, help="Turn no piece.")
@click.option("--cutouts", is_flag=True, help="Write one transparent PNG a piece, in place of photos.")
@click.option("--tile", metavar="PIXELS", help="Cut plain tiles, one a file: 28, or WIDTHxHEIGHT.")
@click.option(
    "--erode", type=click.IntRange(0), default=0, metavar="PIXELS", help="Crop each side of each tile."
)
@click.option("--jpeg", type=click.IntRange(1, 100), metavar="QUALITY", help="Save tiles as JPEG, not PNG.")
@click.option("--decoys", type=click.IntRange(0), default=0, metavar="N", help="Add this many look-alikes.")
@click.option(
    "--decoys-from",
    type=PATH,
    multiple=True,
    help="A picture, or a folder of them, to print the look-alikes from.  [default: generated]",
)
@out_option
def cut(
    picture: Path | None,
    grid: str | None,
    style: CutStyle | None,
    seed: int,
    white: bool,
    upright: bool,
    cutouts: bool,
    tile: str | None,
    erode: int,
    jpeg: int | None,
    decoys: int,
    decoys_from: tuple[Path, ...],
    out: Path | None,
) -> None:
    """Cut PICTURE, or a generated one, into a test puzzle: DIR/scan to solve and DIR/truth.json to score."""
    if white and picture:
        raise InputError("give a picture or --white, not both")
    if decoys_from and not decoys:
        raise InputError("--decoys-from needs --decoys N")
    if (erode or jpeg) and not tile:
        raise InputError("--erode and --jpeg need --tile PIXELS")
    if tile and (not picture or style or cutouts):
        raise InputError("--tile needs a picture, and goes with neither --style nor --cutouts")
    size = parse_grid(grid) if grid else None
    others = _decoy_pictures(decoys_from, picture, seed) if decoys else []
    folder = new_folder(out, "cut")
    with progress_bars() as progress:
        if tile and picture:
            tiles = TileCut(parse_tile(tile), size, upright, erode, jpeg, decoys)
            count = write_tile_set(as_bgr(read_image(picture)), tiles, folder, seed, others, progress)
        else:
            settings = MockSettings(
                seed=seed,
                grid=size or _DEFAULT_GRID,
                style=style or "curved",
                printed=not white,
                picture=picture,
            )
            puzzle = puzzle_for(settings, gap=0 if cutouts else GAP)
            extras = look_alikes(puzzle, others, decoys, seed) if decoys else []
            (write_cutouts if cutouts else write_photo_set)(puzzle, folder, seed, upright, extras, progress)
            count = len(puzzle) + decoys
    click.echo(f"Cut {count} pieces into {folder / 'scan'}; the truth is {folder / 'truth.json'}")


def _decoy_pictures(sources: tuple[Path, ...], own: Path | None, seed: int) -> list[Image]:
    if not sources:
        return [paint_picture(*_GENERATED_DECOY_SIZE, seed + 1 + n) for n in range(_GENERATED_DECOY_PICTURES)]
    paths = [path for path in list_images(sources) if own is None or not path.samefile(own)]
    if not paths:
        raise InputError("--decoys-from needs a picture other than the puzzle's own")
    return [as_bgr(read_image(path)) for path in paths]
