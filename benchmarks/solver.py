"""The shaped-piece solver on simulated heaps: joins right and wrong, and processor time.

Usage: solver.py [--largest PIECES] [--seed N]
"""

import argparse
import math
import resource
from collections.abc import Iterator
from functools import partial

import numpy as np

from jigsaw_core.pieces import Findings
from jigsaw_sim.puzzles.artwork import paint_picture, with_clear_sky
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import Truth, simulate_findings
from jigsaw_solver.solve import solve
from measure import measure_call, print_table

SIZES = (1000, 10_000, 40_000)
SKY_DRAWS = 100


def white_heap(count: int, seed: int) -> tuple[Findings, Truth]:
    rows = max(rows for rows in range(1, math.isqrt(count) + 1) if count % rows == 0)
    return simulate_findings(cut_puzzle(rows, count // rows, seed), seed=seed)


def heaps(largest: int, seed: int) -> Iterator[tuple[str, tuple[Findings, Truth]]]:
    heap, box = partial(simulate_findings, seed=seed), cut_puzzle(20, 25, seed)
    picture = paint_picture(2400, 1200, seed)
    yield "a handful from 500", heap(box, remove=420)
    yield "identical tabs, printed", heap(cut_puzzle(10, 20, seed, "ribbon", picture))
    yield "identical tabs, blank", heap(cut_puzzle(10, 20, seed, "ribbon"))
    yield "straight-line pegs", heap(cut_puzzle(20, 25, seed, "straight"))
    yield "50 of 500 missing", heap(box, remove=50)
    yield "two boxes mixed", heap(box, cut_puzzle(20, 25, seed + 1))
    for count in SIZES:
        if count <= largest:
            yield "white", white_heap(count, seed)


def measure_heap(name: str, findings: Findings, truth: Truth) -> dict[str, object]:
    solution, cost = measure_call(lambda: solve(findings))
    right, wrong = truth.count_joins(solution)
    return {
        "simulated heap": name,
        "pieces": len(findings.pieces),
        "assemblies": len(solution.assemblies),
        "joins right": f"{right} of {truth.joins}",
        "wrong": wrong,
        "CPU s": cost.cpu,
        "peak MB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def measure_skies(first_seed: int) -> dict[str, object]:
    """Count joins in many draws of the heap that tempts wrong ones most, as one draw seldom shows any."""
    counts = []
    for seed in range(first_seed, first_seed + SKY_DRAWS):
        puzzle = cut_puzzle(8, 10, seed, "ribbon", with_clear_sky(paint_picture(800, 640, seed)))
        findings, truth = simulate_findings(puzzle, seed=seed, remove=14)
        counts.append((*truth.count_joins(solve(findings)), truth.joins))
    right, wrong, joins = np.array(counts).T
    return {
        "simulated heaps": f"{SKY_DRAWS} of identical tabs, half sky, 14 of 80 missing",
        "joins right": f"{right.sum()} of {joins.sum()}",
        "wrong": wrong.sum(),
        "heaps with a wrong join": np.count_nonzero(wrong),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    solve(white_heap(9, arguments.seed)[0])  # so that no row pays for imports
    print_table(measure_heap(name, *heap) for name, heap in heaps(arguments.largest, arguments.seed))
    print()
    print_table([measure_skies(arguments.seed)])
