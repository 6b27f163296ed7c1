"""The exponent λ of a blank picture and of detailed ones, with one nucleus and with several.

python benchmarks/difficulty.py [PICTURE...]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jigsaw_core.images import read_image
from jigsaw_solver.difficulty.estimate import estimate_difficulty
from measure import print_table
from picture_sets import MIT_PICTURES

SEVERAL_NUCLEI = 4


def exponents(paths: list[Path]) -> Iterator[dict]:
    pictures = {"blank": np.full((504, 672, 3), 255, np.uint8)} | {
        path.name: read_image(path) for path in paths
    }
    for name, picture in pictures.items():
        one, several = (estimate_difficulty(picture, nuclei=nuclei) for nuclei in (1, SEVERAL_NUCLEI))
        yield {
            "picture": name,
            "paper's λ": "1.85" if name == "blank" else "1.60 to 1.77",
            "λ": one.exponent,
            "standard error": round(one.exponent_spread, 3),
            "attempts, 10×10": one.attempts,
            f"λ, {SEVERAL_NUCLEI} nuclei": several.exponent,
            f"attempts, {SEVERAL_NUCLEI} nuclei": several.attempts,
        }


if __name__ == "__main__":
    print_table(exponents([Path(name) for name in sys.argv[1:]] or MIT_PICTURES))
