"""The paper's score on 3×3 puzzles with three look-alikes, and the time to solve each once it is loaded.

python benchmarks/decoys.py [--seed 0] [PICTURE...]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.solution import Solution, SolveOptions
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.decoys import look_alikes
from jigsaw_sim.puzzles.photo_set import write_cutouts, write_photo_set
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs
from measure import Cost, measure_call, print_table
from picture_sets import MIT_PICTURES, derive_tiles, score

GRID = (3, 3)
DECOYS = 3
TILE = 160

Maker = Callable[[Path, list[Path], Path, int], None]


def make_square(picture: Path, pictures: list[Path], folder: Path, seed: int, turn: bool = False) -> None:
    derive_tiles(picture, folder, TILE, turn, seed, pictures)


def make_shaped(picture: Path, pictures: list[Path], folder: Path, seed: int, photos: bool = False) -> None:
    """Do what `jigsaw cut --decoys 3` does, with `--cutouts` unless photos are wanted."""
    image, others = (
        as_bgr(read_image(picture)),
        [as_bgr(read_image(path)) for path in pictures if path != picture],
    )
    puzzle = (
        cut_puzzle(*GRID, seed, picture=image) if photos else cut_puzzle(*GRID, seed, picture=image, gap=0)
    )
    decoys = look_alikes(puzzle, others, DECOYS, seed)
    (write_photo_set if photos else write_cutouts)(puzzle, folder, seed, False, decoys)


KINDS: dict[str, tuple[Maker, int]] = {
    "square": (make_square, 160),
    "shaped cut-outs": (make_shaped, 40),
    "square, turned": (partial(make_square, turn=True), 40),
    "shaped, photographed on a dark sheet": (partial(make_shaped, photos=True), 40),
}


def solve_loaded(scan: Path) -> tuple[Solution, Cost]:
    findings = read_inputs([scan])
    solve(findings, SolveOptions(GRID))  # so that imports are not timed
    return measure_call(lambda: solve(findings, SolveOptions(GRID)))


def score_kinds(pictures: list[Path], seed: int) -> Iterator[dict]:
    for kind, (make, count) in KINDS.items():
        scores, times = [], []
        for number in range(count):
            with tempfile.TemporaryDirectory() as name:
                make(pictures[number % len(pictures)], pictures, Path(name), seed * count + number)
                solution, cost = solve_loaded(Path(name) / "scan")
                scores.append(score(Path(name), solution)["decoy_score"])
                times.append((1000 * cost.wall, 1000 * cost.cpu))
        figures = {"mean score": np.mean(scores), "perfect": scores.count(100)}
        walls, cpus = np.array(times).T
        figures |= {"mean ms": walls.mean(), "worst": walls.max(), "mean CPU ms": cpus.mean()}
        yield {"kind": kind, "puzzles": count} | figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="*", type=Path, default=MIT_PICTURES)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_table(score_kinds(arguments.pictures, arguments.seed))
