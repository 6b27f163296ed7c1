"""The tables of Zanoci and Andress, Making Puzzles Less Puzzling (2016), on square tiles of 28 px."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jigsaw_core.bare_solution import load_bare_solution
from jigsaw_core.geometry import Indices
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.pieces import Findings
from jigsaw_core.solution import Grid, Solution, SolveOptions
from jigsaw_sim.puzzles.tile_set import TileCut, write_tile_set
from jigsaw_solver.baseline import by_second_best, fill, mgc_costs, spanning_tree, ssd_costs, trim
from jigsaw_solver.grid.frames import ways_round
from jigsaw_solver.matching.tile_edges import read_edges
from jigsaw_solver.metrics.scores import Scores, compare
from jigsaw_solver.metrics.truth import read_truth
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs
from tiles import TILE, best_match_rates

# Its table 2, for upright (Type 1) and turned (Type 2) tiles, in the order of `best_match_rates`.
PUBLISHED_RATES = {"SSD": (0.357, 0.293), "MGC": (0.842, 0.815), "our default": ("", "")}
# Its table 1: the direct and neighbour metrics in per cent, and the perfect pictures of 20.
PUBLISHED_METHODS = {
    "Gallagher 2012, spanning tree": (82.2, 90.4, 9),
    "Sholomon 2013, genetic algorithm": (80.6, 95.2, ""),
    "Son 2014, loop constraints": (94.7, 94.9, 12),
    "Yu 2015, linear programming": (95.3, 95.6, 14),
}


def match_rates(pictures: list[Path], seed: int) -> Iterator[dict]:
    upright, turned = (
        np.mean([best_match_rates(picture, TILE, known) for picture in pictures], axis=0)
        for known in (True, False)
    )
    for (cost, published), first, second in zip(PUBLISHED_RATES.items(), upright, turned, strict=True):
        yield {
            "cost": cost,
            "upright, the paper's": published[0],
            "upright, ours": first,
            "turned, the paper's": published[1],
            "turned, ours": second,
        }


def methods(pictures: list[Path], seed: int) -> Iterator[dict]:
    for method, figures in PUBLISHED_METHODS.items():
        yield _row(method, "published", *figures)
    scores: dict[str, list[Scores]] = defaultdict(list)
    for picture in pictures:
        with tempfile.TemporaryDirectory() as name:
            folder, image = Path(name), as_bgr(read_image(picture))
            write_tile_set(image, TileCut((TILE, TILE)), folder, seed)
            grid = image.shape[0] // TILE, image.shape[1] // TILE
            for method, solution in _solutions(folder, grid):
                scores[method].append(compare(solution, read_truth(folder / "truth.json", solution.findings)))
    for method, found in scores.items():
        direct, neighbour = 100 * np.mean([(each.direct, each.neighbour) for each in found], axis=0)
        yield _row(
            method, "measured", f"{direct:.1f}", f"{neighbour:.1f}", sum(each.perfect for each in found)
        )


def as_solution(cells: Indices, findings: Findings, folder: Path) -> Solution:
    """Hand in the side that faces up in each cell, or -1, as an outside solver would: in a bare file."""
    pieces = [
        {"photo": Path(findings.pieces[side // 4].photo).name, "row": row, "col": col, "top_side": side % 4}
        for row, sides in enumerate(cells.tolist())
        for col, side in enumerate(sides)
        if side >= 0
    ]
    assembly = {"rows": cells.shape[0], "cols": cells.shape[1], "pieces": pieces}
    (folder / "solution.json").write_text(json.dumps({"assemblies": [assembly]}))
    return load_bare_solution(folder / "solution.json", folder / "scan")


def _solutions(folder: Path, grid: Grid) -> Iterator[tuple[str, Solution]]:
    findings = read_inputs([folder / "scan"])
    edges = read_edges([piece.face.image for piece in findings.pieces], False)
    for name, costs in (("SSD", ssd_costs(edges)), ("MGC", mgc_costs(edges))):
        for ratio, weights in (("", costs), (" / second best", by_second_best(costs))):
            cells = trim(spanning_tree(weights), ways_round(grid, False))
            if name == "MGC" and ratio:
                yield f"tree on {name}{ratio}, unfilled", as_solution(cells, findings, folder)
            yield f"tree on {name}{ratio}", as_solution(fill(cells, costs), findings, folder)
    yield "our default", solve(findings, SolveOptions(grid))


def _row(*cells: object) -> dict:
    return dict(zip(("method", "figures", "direct, %", "neighbour, %", "perfect"), cells, strict=True))
