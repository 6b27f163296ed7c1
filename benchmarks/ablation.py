"""The joins that the solver makes in real boxes with each of its steps left out.

Usage: ablation.py [SET...]. A last column gives the right joins in the best guess at one eroded picture.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from jigsaw_core.pieces import Findings
from jigsaw_core.solution import SolveOptions
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import read_truth
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs
from measure import SHARED, print_table
from picture_sets import MIT_PICTURES, derive_tiles, score

SETS = ("owl-300", "butterfly-513", "poster-500", "tower-1008")
PICTURE, GRID = MIT_PICTURES[8], (18, 24)
# What is replaced, and by what.
STEPS = {
    "The print": ("matching.shaped_model.read_strips", lambda *_: None),
    "Learning the cues' weights": ("matching.odds._regress", lambda *arguments: arguments[-1]),
    "Correcting the photos": ("matching.shaped_model.ShapedModel.adapted", lambda model, _: model),
    "Belief propagation": ("grid.loops.Beliefs.context", lambda _, seams: 0.0 * seams[:, 0]),
    "Repair": ("grid.search.repair", lambda arrangement: arrangement),
    "Filling the frame": ("grid.search.likely_grids", lambda *_: []),
    "Refining the frame": ("grid.search.refine", lambda _, fillings, *__: (fillings[0], list(fillings[1:]))),
    "Evolving a weak guess": ("grid.search.is_worth_evolving", lambda *_: False),
    "Correcting corners": ("grid.assembly.recornered", lambda *_: {}),
}


def describe(name: str, findings: Findings) -> str:
    """Give the joins made, and those that are wrong where the set has a truth."""
    solution, truth = solve(findings), SHARED / "data" / name / "truth.json"
    made = sum(len(each.joins) for each in solution.assemblies)
    if "pieces" not in json.loads(truth.read_text()):
        return str(made)
    return f"{made}, {compare(solution, read_truth(truth, solution.findings)).wrong_joins} wrong"


def ablate(boxes: dict[str, Findings], eroded: Path) -> Iterator[dict[str, object]]:
    tiles = read_inputs([eroded / "scan"])
    for step, change in {"Nothing": None, **STEPS}.items():
        with patch(f"jigsaw_solver.{change[0]}", change[1]) if change else nullcontext():
            row: dict[str, object] = {name: describe(name, findings) for name, findings in boxes.items()}
            row["eroded"] = score(eroded, solve(tiles, SolveOptions(GRID)))["joins_right"]
        yield {"Left out": step} | row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    found = {name: read_inputs([SHARED / "data" / name / "scan"]) for name in parser.parse_args().sets}
    with tempfile.TemporaryDirectory() as folder:
        derive_tiles(PICTURE, Path(folder), 28, turn=True, seed=0, erode=1)
        print_table(ablate(found, Path(folder)))
