"""Joins right and wrong in random parts of the real boxes that have a truth.

Usage: subsets.py [--joins 20000] [--seed N] [SET...]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from jigsaw_core.pieces import Findings
from jigsaw_core.solution import Solution
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import Truth, read_truth
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs
from measure import SHARED, print_table
from real_sets import LOOSE_SETS

SETS = ("white-1000", *LOOSE_SETS, "cartoon-100", "butterfly-513", "tower-1008")
FEWEST, MOST = 5, 300

Box = tuple[Findings, Truth]


def read_box(name: str) -> Box:
    findings = read_inputs([SHARED / "data" / name / "scan"])
    return findings, read_truth(SHARED / "data" / name / "truth.json", findings)


def random_part(box: Box, rng: np.random.Generator) -> Box:
    findings, truth = box
    count = rng.integers(FEWEST, min(MOST, len(findings.pieces)) + 1)
    chosen = rng.permutation(len(findings.pieces))[:count]
    pieces = tuple(replace(findings.pieces[at], id=number) for number, at in enumerate(chosen))
    places = [truth.places[at] for at in chosen]
    cells = frozenset(cell for each in places for cell, _ in each)
    return Findings(pieces, findings.units), Truth(cells, places)


def count_joins(solution: Solution, truth: Truth) -> np.ndarray:
    """Count the part, its true joins, those made, the wrong ones, and whether it is falsely called done."""
    scores = compare(solution, truth)
    present = sum(cell + step in truth.cells for cell in truth.cells for step in (1, 1j))
    falsely_done = solution.complete and scores.wrong_joins > 0
    return np.array([1, present, scores.right_joins, scores.wrong_joins, falsely_done])


def measure(boxes: dict[str, Box], joins: int, seed: int) -> Iterator[dict[str, object]]:
    """Solve one part of each box in turn, until enough joins are made."""
    rng, counts = np.random.default_rng(seed), np.zeros((len(boxes), 5), int)
    while counts[:, 2:4].sum() < joins:
        for row, box in zip(counts, boxes.values(), strict=True):
            findings, truth = random_part(box, rng)
            row += count_joins(solve(findings), truth)
    for name, row in zip([*boxes, "all"], [*counts, counts.sum(axis=0)], strict=True):
        parts, present, right, wrong, falsely_done = row
        yield {
            "set": name,
            "parts": parts,
            "joins present": present,
            "share made": right / max(present, 1),
            "wrong": wrong,
            "falsely done": falsely_done,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--joins", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_table(measure({name: read_box(name) for name in arguments.sets}, arguments.joins, arguments.seed))
