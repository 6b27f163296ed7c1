"""Tile sets made and scored by the outside tools in ../shared/tools."""

import json
import runpy
from argparse import Namespace
from functools import cache
from pathlib import Path

import numpy as np

from jigsaw_core.solution import Solution
from jigsaw_core.solution_file import encode_solution
from measure import SHARED

MIT_PICTURES = [SHARED / "data" / "mit-432" / f"{number}.png" for number in range(1, 21)]


@cache
def _tool(name: str) -> dict:
    return runpy.run_path(str(SHARED / "tools" / f"{name}.py"))


def derive_tiles(
    picture: Path,
    folder: Path,
    size: int,
    turn: bool,
    seed: int,
    decoys: list[Path] | None = None,
    jpeg: int = 0,
    erode: int = 0,
) -> tuple[int, int]:
    """Do what `derive.py tiles` does, without starting Python again, and return the grid."""
    (folder / "scan").mkdir(parents=True)
    options = Namespace(
        source=picture, out=folder, size=size, turn=turn, decoys=decoys, jpeg=jpeg, erode=erode
    )
    truth = _tool("derive")["tiles"](options, np.random.default_rng(seed))
    (folder / "truth.json").write_text(json.dumps(truth))
    return truth["rows"], truth["cols"]


def score(folder: Path, solution: Solution | Path) -> dict:
    document = solution.read_bytes() if isinstance(solution, Path) else encode_solution(solution)
    return _tool("score")["score"](folder, json.loads(document))


def cut_tiles(picture: np.ndarray, size: int) -> list[np.ndarray]:
    rows, cols = (length // size for length in picture.shape[:2])
    return [picture[row * size :, col * size :][:size, :size] for row, col in np.ndindex(rows, cols)]
