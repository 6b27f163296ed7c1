"""`jigsaw compare`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from jigsaw_bringup.terminal import PATH
from jigsaw_core.bare_solution import load_bare_solution
from jigsaw_core.solution_file import PIECES_NAME, SOLUTION_NAME, load_solution
from jigsaw_solver.metrics.scores import compare as compare_with_truth
from jigsaw_solver.metrics.truth import read_truth


@click.command()
@click.argument("solved", type=PATH, metavar="SOLUTION")
@click.argument("truth", type=PATH)
@click.option(
    "--tiles",
    type=PATH,
    metavar="DIR",
    help="Where a bare solution's files are.  [default: scan beside a truth.json, or the solution's folder]",
)
def compare(solved: Path, truth: Path, tiles: Path | None) -> None:
    """Print the direct and neighbour metrics of a solution, as JSON.

    SOLUTION is the output of `jigsaw solve`, or a bare solution.json from any solver. TRUTH is a
    truth.json, as `jigsaw cut` writes, or for tiles the picture that they were cut from.
    """
    path = solved / SOLUTION_NAME if solved.is_dir() else solved
    if path.name == SOLUTION_NAME and path.with_name(PIECES_NAME).exists():
        solution = load_solution(path.parent)
    elif truth.suffix.lower() == ".json":
        solution = load_bare_solution(path, tiles or truth.parent / "scan")
    else:
        solution = load_bare_solution(path, tiles or path.parent, with_pixels=True)
    scores = compare_with_truth(solution, read_truth(truth, solution.findings))
    click.echo(json.dumps({name: value for name, value in asdict(scores).items() if value is not None}))
