"""Accuracy and cost of solving square tiles, through `jigsaw solve`.

python benchmarks/tiles.py [--size 28] [--upright] [--baseline] [--no-grid] [--seed 0] [PICTURE...]
python benchmarks/tiles.py --match-rates
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jigsaw_core.images import as_bgr, read_image
from jigsaw_solver.grid.mosaic import cells_of, mosaic_seams
from jigsaw_solver.tiles.baseline import mgc_costs, ssd_costs
from jigsaw_solver.tiles.edges import read_edges
from jigsaw_solver.tiles.matches import Matches
from measure import measure_jigsaw, print_table
from picture_sets import MIT_PICTURES, cut_tiles, derive_tiles, score

TILE = 28
PUBLISHED_RATES = {"SSD": (0.357, 0.293), "MGC": (0.842, 0.815), "default": ("", "")}


def solve_picture(picture: Path, options: argparse.Namespace) -> dict:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows, cols = derive_tiles(picture, folder, options.size, not options.upright, options.seed)
        flags = ["--upright"] * options.upright + ["--baseline"] * options.baseline
        flags += [] if options.no_grid else ["--grid", f"{rows}x{cols}"]
        cost = measure_jigsaw("solve", folder / "scan", "--out", folder / "out", *flags)
        figures = score(folder, folder / "out" / "solution.json")
    metrics = {name: figures[name] for name in ("neighbour", "direct", "perfect", "joins_wrong")}
    return {"tiles": rows * cols} | metrics | {"CPU s": cost.cpu, "wall s": cost.wall, "MB": cost.peak_mb}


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
    cells = cells_of((image.shape[0] // size, image.shape[1] // size))
    # Shuffled, so that a tie between identical tiles is won only by chance.
    order = np.random.default_rng(0).permutation(len(cells))
    tiles = cut_tiles(image, size)
    edges = read_edges([tiles[index] for index in order], upright)
    seams = mosaic_seams({cells[index]: 4 * tile for tile, index in enumerate(order.tolist())})[1]
    sides = np.arange(4 * len(cells))
    tables = ssd_costs(edges), mgc_costs(edges), Matches(edges).table(sides, sides)
    return [float((table.argmin(axis=1)[seams] == seams[:, ::-1]).mean()) for table in tables]


def match_rates(options: argparse.Namespace) -> Iterator[dict]:
    known, unknown = (
        np.mean([best_match_rates(picture, options.size, upright) for picture in options.pictures], axis=0)
        for upright in (True, False)
    )
    for (cost, published), first, second in zip(PUBLISHED_RATES.items(), known, unknown, strict=True):
        yield {
            "cost": cost,
            "Type 1": first,
            "paper's 1": published[0],
            "Type 2": second,
            "paper's 2": published[1],
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="*", type=Path, default=MIT_PICTURES)
    parser.add_argument("--size", type=int, default=TILE)
    parser.add_argument("--seed", type=int, default=0)
    for flag in ("--upright", "--baseline", "--no-grid", "--match-rates"):
        parser.add_argument(flag, action="store_true")
    arguments = parser.parse_args()
    print_table(match_rates(arguments) if arguments.match_rates else accuracy(arguments))
