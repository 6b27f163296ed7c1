"""Accuracy and cost of solving square tiles, through `jigsaw solve`.

python benchmarks/tiles.py [--size 28] [--upright] [--baseline] [--no-grid] [--seed 0]
    [--jpeg QUALITY] [--erode PIXELS] [PICTURE...]
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.solution import Assembly, Join
from jigsaw_core.solution_file import load_solution
from jigsaw_solver.baseline import mgc_costs, ssd_costs
from jigsaw_solver.grid.filling import seams_in
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.matching.tile_edges import have_twins, read_edges
from jigsaw_solver.matching.tile_model import TileModel
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import read_truth
from measure import measure_jigsaw, print_table
from picture_sets import MIT_PICTURES, cut_tiles, derive_tiles, score

TILE = 28


def solve_picture(picture: Path, options: argparse.Namespace) -> dict:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cutting = options.size, not options.upright, options.seed, None, options.jpeg, options.erode
        rows, cols = derive_tiles(picture, folder, *cutting)
        flags = ["--upright"] * options.upright + ["--baseline"] * options.baseline
        flags += [] if options.no_grid else ["--grid", f"{rows}x{cols}"]
        cost = measure_jigsaw("solve", folder / "scan", "--out", folder / "out", *flags)
        figures = score(folder, folder / "out" / "solution.json")
        confident = confident_joins(folder, picture, options.size)
    metrics = {name: figures[name] for name in ("neighbour", "direct", "perfect", "joins_wrong")}
    return (
        {"tiles": rows * cols}
        | metrics
        | confident
        | {"CPU s": cost.cpu, "wall s": cost.wall, "MB": cost.peak_mb}
    )


def confident_joins(folder: Path, picture: Path, size: int) -> dict:
    """Count the joins with a confidence of 0.99 or more, and the wrong ones, leaving out identical tiles."""
    solution, image = load_solution(folder / "out"), as_bgr(read_image(picture))
    truth, twins = read_truth(folder / "truth.json", solution.findings), have_twins(cut_tiles(image, size))
    cells = [next(iter(places))[0] for places in truth.places]
    is_twin = [twins[int(cell.real - cell.imag * (image.shape[1] // size))] for cell in cells]
    joins = [
        join
        for each in solution.assemblies
        for join in each.joins
        if not any(is_twin[piece] for piece in join.pieces)
    ]

    def wrong(chosen: list[Join]) -> int:
        return compare(replace(solution, assemblies=(Assembly(0, 0, (), tuple(chosen)),)), truth).wrong_joins

    sure = [join for join in joins if join.confidence >= 0.99]
    return {
        "at 0.99": len(sure),
        "of them wrong": wrong(sure),
        "falsely done": solution.complete and wrong(joins) > 0,
    }


def accuracy(options: argparse.Namespace) -> Iterator[dict]:
    rows = []
    for picture in options.pictures:
        rows.append(solve_picture(picture, options))
        yield {"picture": picture.name} | rows[-1]
    means = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    yield {"picture": "mean"} | means | {"perfect": sum(row["perfect"] for row in rows)}


def best_match_rates(picture: Path, size: int, upright: bool) -> list[float]:
    """Return the share of inner sides whose cheapest partner is the true one, for each cost."""
    image = as_bgr(read_image(picture))
    tiles = cut_tiles(image, size)
    # Shuffled, so that a tie between identical tiles is won only by chance.
    order = np.random.default_rng(0).permutation(len(tiles))
    edges = read_edges([tiles[index] for index in order], upright)
    seams = seams_in(4 * np.argsort(order).reshape(image.shape[0] // size, -1))[0]
    evidence, ours = Evidence(TileModel(edges, upright), True), np.full((4 * len(tiles),) * 2, np.inf)
    ours[*evidence.seams.T] = ours[*evidence.seams.T[::-1]] = -evidence.values
    tables = ssd_costs(edges), mgc_costs(edges), ours
    return [float((table.argmin(axis=1)[seams] == seams[:, ::-1]).mean()) for table in tables]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="*", type=Path, default=MIT_PICTURES)
    parser.add_argument("--size", type=int, default=TILE)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jpeg", type=int, default=0)
    parser.add_argument("--erode", type=int, default=0)
    for flag in ("--upright", "--baseline", "--no-grid"):
        parser.add_argument(flag, action="store_true")
    arguments = parser.parse_args()
    print_table(accuracy(arguments))
