"""The curves of the nucleation model of how people solve puzzles."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jigsaw_core.images import read_image
from jigsaw_solver.difficulty.estimate import estimate_difficulty
from jigsaw_solver.difficulty.perception import Parameters

# The arguments of `estimate_difficulty`, and what the paper says of the exponent.
VARIANTS: dict[str, tuple[dict, str]] = {
    "the paper's parameters": ({}, "1.60 to 1.77"),
    "Rt = 0.5": ({"model": Parameters(threshold=0.5)}, ""),
    "Rt = 0.8": ({"model": Parameters(threshold=0.8)}, "lower"),
    "alpha = 0.8": ({"model": Parameters(alpha=0.8)}, ""),
    "k = 4": ({"model": Parameters(sections=4)}, ""),
    "chances of 90, 8 and 2%": ({"model": Parameters(chances=(90, 8, 2))}, ""),
    "four nuclei": ({"nuclei": 4}, ""),
}


def curves(paths: list[Path], seed: int) -> Iterator[dict]:
    blank = ("blank", np.full((504, 672, 3), 255, np.uint8), "1.85")
    for name, picture, published in [blank, *((path.name, read_image(path), "") for path in paths)]:
        found = estimate_difficulty(picture, seed=seed)
        curve = {f"T({pieces})": attempts for pieces, attempts in found.curve.items()}
        exponent = f"{found.exponent:.3f} ± {found.exponent_spread:.3f}"
        yield {"picture": name} | curve | {"λ": exponent, "the paper's λ": published}


def sensitivity(paths: list[Path], seed: int) -> Iterator[dict]:
    for name, (arguments, published) in VARIANTS.items():
        found = [estimate_difficulty(read_image(path), seed=seed, **arguments).exponent for path in paths]
        span = f"{min(found):.2f} to {max(found):.2f}"
        yield {"with": name, "the paper's λ": published, "ours": span, "mean": float(np.mean(found))}
