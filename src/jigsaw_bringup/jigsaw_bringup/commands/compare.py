"""`jigsaw compare`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from jigsaw_bringup.terminal import PATH
from jigsaw_core.solution_file import SOLUTION_NAME, load_solution
from jigsaw_solver.metrics.scores import compare as compare_with_truth
from jigsaw_solver.metrics.truth import read_truth


@click.command()
@click.argument("solved", type=PATH, metavar="SOLVE_DIR")
@click.argument("truth", type=PATH)
def compare(solved: Path, truth: Path) -> None:
    """Print the direct and neighbour metrics of a solution, as JSON.

    SOLVE_DIR is the output of `jigsaw solve`. TRUTH is a truth.json, as `jigsaw cut` writes, or for tiles the
    picture that they were cut from.
    """
    solution = load_solution(solved.parent if solved.name == SOLUTION_NAME else solved)
    scores = compare_with_truth(solution, read_truth(truth, solution.findings))
    click.echo(json.dumps({name: value for name, value in asdict(scores).items() if value is not None}))
