"""`jigsaw difficulty`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np

from jigsaw_bringup.terminal import PATH, new_folder, out_option, parse_grid, progress_bars
from jigsaw_core.images import encode_image, read_image
from jigsaw_core.storage import write_atomically
from jigsaw_solver.difficulty.estimate import DEFAULT_GRID, PAPERS_PARAMETERS, Difficulty, estimate_difficulty
from jigsaw_solver.difficulty.maps import draw_maps
from jigsaw_solver.difficulty.perception import Parameters

FORMAT = 1
FIGURES_NAME = "difficulty.json"


@click.command(context_settings={"show_default": True})
@click.argument("picture", type=PATH)
@click.option("--grid", default="{}x{}".format(*DEFAULT_GRID), metavar="ROWSxCOLS")
@click.option("--nuclei", type=click.IntRange(1), default=1, metavar="N", help="Groups grown at once.")
@click.option("--sections", default=PAPERS_PARAMETERS.sections, metavar="K", help="Sections along an edge.")
@click.option(
    "--threshold", default=PAPERS_PARAMETERS.threshold, metavar="RT", help="Edges so alike are tried."
)
@click.option("--alpha", default=PAPERS_PARAMETERS.alpha, help="The factor by which the threshold falls.")
@click.option(
    "--chances",
    type=(float, float, float),
    default=PAPERS_PARAMETERS.chances,
    metavar="A B C",
    help="Per cent, of turning to an edge of each class.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N")
@out_option
def difficulty(picture: Path, grid: str, nuclei: int, seed: int, out: Path | None, **parameters: Any) -> None:
    """Estimate how hard PICTURE is for people to assemble, by simulating them with the nucleation model.

    The paper does not list its 16 colours; this uses the 16 basic colours of HTML.
    """
    model, image = Parameters(**parameters), read_image(picture)
    with progress_bars() as progress:
        result = estimate_difficulty(image, parse_grid(grid), nuclei, seed, progress, model)
    folder = new_folder(out, "difficulty")
    figures = {"format": FORMAT, "nuclei": nuclei, "seed": seed, "parameters": asdict(model)} | asdict(result)
    write_atomically(folder / FIGURES_NAME, json.dumps(figures, default=np.ndarray.tolist).encode())
    for name, drawing in draw_maps(image, result).items():
        write_atomically(folder / f"{name}.png", encode_image(drawing, ".png"))
    click.echo(_summary(result, folder))


def _summary(result: Difficulty, folder: Path) -> str:
    rows, cols = result.order.shape
    colourful, plain, common = result.class_shares
    return (
        f"Expected attempts for {rows}×{cols} pieces (simulated): {result.attempts:.0f}, "
        f"± {result.attempts_spread:.0f} between people\n"
        f"Exponent λ: {result.exponent:.3f} ± {result.exponent_spread:.3f} "
        "(attempts grow as pieces^λ; a blank picture has about 1.85)\n"
        f"Edges: {colourful:.0%} distinctive and colourful (A), {plain:.0%} distinctive (B), "
        f"{common:.0%} common (C)\n"
        f"Where people start: {folder / 'start.png'}\n"
        f"What comes last: {folder / 'last.png'}"
    )
