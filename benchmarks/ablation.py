"""The joins that the solver makes in real boxes with each of its steps left out.

Usage: ablation.py [SET...]
"""

import argparse
import json
from collections.abc import Iterator
from contextlib import nullcontext
from unittest.mock import patch

from jigsaw_core.pieces import Findings
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import read_truth
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs
from measure import SHARED, print_table

SETS = ("wood-20", "owl-300", "butterfly-513", "poster-500")
# What is replaced, and by what.
STEPS = {
    "The print": ("matching.shaped_model.read_strips", lambda *_: None),
    "Learning the cues' weights": ("matching.odds._regress", lambda *arguments: arguments[-1]),
    "Correcting the photos": ("matching.shaped_model.ShapedModel.adapted", lambda model, _: model),
    "Belief propagation": ("grid.loops.Beliefs.context", lambda _, seams: 0.0 * seams[:, 0]),
    "Repair": ("grid.search.repair", lambda arrangement: arrangement),
    "Filling the frame": ("grid.search.likely_grids", lambda *_: []),
    "Refining the frame": ("grid.search.refine", lambda _, fillings, *__: (fillings[0], list(fillings[1:]))),
    "Correcting corners": ("grid.assembly.recornered", lambda *_: {}),
}


def describe(name: str, findings: Findings) -> str:
    """Give the joins made, and those that are wrong where the set has a truth."""
    solution, truth = solve(findings), SHARED / "data" / name / "truth.json"
    made = sum(len(each.joins) for each in solution.assemblies)
    if "pieces" not in json.loads(truth.read_text()):
        return str(made)
    return f"{made}, {compare(solution, read_truth(truth, solution.findings)).wrong_joins} wrong"


def ablate(boxes: dict[str, Findings]) -> Iterator[dict[str, str]]:
    for step, change in {"Nothing": None, **STEPS}.items():
        with patch(f"jigsaw_solver.{change[0]}", change[1]) if change else nullcontext():
            yield {"Left out": step} | {name: describe(name, findings) for name, findings in boxes.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    print_table(
        ablate({name: read_inputs([SHARED / "data" / name / "scan"]) for name in parser.parse_args().sets})
    )
