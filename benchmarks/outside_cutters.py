"""`jigsaw solve` on pieces from cutters that are not ours, scattered and turned on generated photos.

Needs `pip install piecemaker pyjigsaw svgpathtools`, and the programs potrace and rsvg-convert.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from pyjigsaw.jigsawfactory import Cut
from svgpathtools import svg2paths

from jigsaw_core.geometry import Points, Pose, as_pairs
from jigsaw_core.solution import Grid
from jigsaw_sim.puzzles.artwork import paint_picture
from measure import measure_jigsaw, print_table
from picture_sets import MIT_PICTURES, score

PITCH = 120  # pixels
SPACING = int(2.3 * PITCH)
PHOTO_GRID = (5, 10)
BACKDROP = (200, 30, 220)
SENSOR_NOISE = 1.5
OVERSAMPLING = 4

Cutout = tuple[np.ndarray, int, int]  # a mask, and its left and top in the picture
Cutter = Callable[[np.ndarray, Grid, Path], list[Cutout]]


def piecemaker(variant: str, picture: np.ndarray, grid: Grid, folder: Path) -> list[Cutout]:
    cv2.imwrite(str(folder / "picture.jpg"), picture)
    options = f"--number-of-pieces {np.prod(grid)} --variant {variant} --random-seed 1 --use-max-size"
    (folder / "cut").mkdir()
    program = Path(sys.executable).with_name("piecemaker")
    command = [program, "--dir", folder / "cut", *options.split(), folder / "picture.jpg"]
    subprocess.run(command, check=True, capture_output=True)
    cut = folder / "cut" / "size-100"
    boxes, masks = (json.loads((cut / f"{name}.json").read_text()) for name in ("pieces", "piece_id_to_mask"))
    paths = {piece: next(cut.glob(f"mask/{name}.*")) for piece, name in masks.items()}
    return [(cv2.imread(str(paths[piece]), cv2.IMREAD_GRAYSCALE), *boxes[piece][:2]) for piece in boxes]


def pyjigsaw(picture: np.ndarray, grid: Grid, folder: Path) -> list[Cutout]:
    with redirect_stdout(None):
        Cut(*grid, *picture.shape[:2]).to_svg(folder / "cut.svg")
    cutouts = []
    for path in svg2paths(str(folder / "cut.svg"))[0]:
        outline = as_pairs(np.concatenate([curve.poly()(np.linspace(0, 1, 40)) for curve in path]))
        left, top = np.maximum(outline.min(axis=0), 0).astype(int).tolist()
        size = np.minimum(outline.max(axis=0).astype(int) + 1, picture.shape[1::-1]) - (left, top)
        fine = np.zeros(OVERSAMPLING * size[::-1], np.uint8)
        cv2.fillPoly(fine, [(OVERSAMPLING * (outline - (left, top)) - 0.5).round().astype(np.int32)], 255)
        cutouts.append((cv2.resize(fine, size.tolist(), interpolation=cv2.INTER_AREA), left, top))
    return cutouts


def lay(cutout: Cutout, picture: np.ndarray, patch: np.ndarray, angle: float) -> tuple[int, int, Points]:
    """Draw a piece in the middle of a patch of photo, and return its true row, column and corners there."""
    mask, left, top = cutout
    row, col = ((np.argwhere(mask > 127).mean(axis=0) + np.array([top, left])) // PITCH).astype(int).tolist()
    corners = (complex(col, row) + np.array([0, 1, 1 + 1j, 1j])) * PITCH - complex(left, top)
    pose = Pose(-corners.mean()).then(Pose(SPACING * (0.5 + 0.5j), angle))
    origin, across, down = pose.apply(np.array([0, 1, 1j]))
    matrix = as_pairs(np.array([across - origin, down - origin, origin])).T
    face = picture[top:, left:][: len(mask), : mask.shape[1]]
    cover = cv2.warpAffine(mask, matrix, (SPACING, SPACING)).astype(np.float32) / 255
    turned = cv2.warpAffine(face, matrix, (SPACING, SPACING), borderMode=cv2.BORDER_REPLICATE)
    patch[:] = cv2.blendLinear(turned, patch, cover, 1 - cover)
    return row, col, pose.apply(corners)


def scatter(cutouts: list[Cutout], picture: np.ndarray, grid: Grid, folder: Path) -> None:
    (folder / "scan").mkdir()
    rng, truth = np.random.default_rng(1), []
    for number, batch in enumerate(rng.permutation(len(cutouts)).reshape(-1, *PHOTO_GRID)):
        photo, name = np.full((*np.multiply(PHOTO_GRID, SPACING), 3), BACKDROP, np.uint8), f"{number}.jpg"
        for (down, across), index in np.ndenumerate(batch):
            patch = photo[down * SPACING :, across * SPACING :][:SPACING, :SPACING]
            row, col, corners = lay(cutouts[index], picture, patch, rng.uniform(0, 2 * np.pi))
            view = {"photo": name, "corners": as_pairs(corners + complex(across, down) * SPACING).tolist()}
            truth.append({"row": row, "col": col, "views": [view]})
        noisy = photo + rng.normal(0, SENSOR_NOISE, (*photo.shape[:2], 1))
        cv2.imwrite(str(folder / "scan" / name), noisy.clip(0, 255).astype(np.uint8))
    (folder / "truth.json").write_text(json.dumps({"rows": grid[0], "cols": grid[1], "pieces": truth}))


def puzzles() -> Iterator[tuple[str, Cutter, Grid, np.ndarray]]:
    for variant in ("interlockingnubs", "stochasticnubs"):
        yield f"piecemaker, {variant}", partial(piecemaker, variant), (20, 25), paint_picture(3000, 2400, 0)
    for path in MIT_PICTURES:
        yield f"pyjigsaw, identical tabs, {path.name}", pyjigsaw, (10, 20), cv2.imread(str(path))


def measure_puzzle(name: str, cutter: Cutter, grid: Grid, source: np.ndarray) -> dict[str, object]:
    rows, cols = grid
    picture = cv2.resize(source, (cols * PITCH, rows * PITCH), interpolation=cv2.INTER_CUBIC)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        scatter(cutter(picture, grid, folder), picture, grid, folder)
        measure_jigsaw("solve", folder / "scan", "--out", folder / "out")
        figures = score(folder, folder / "out" / "solution.json")
    joins = f"{figures['joins_right']} of {2 * rows * cols - rows - cols}"
    return {"cutter": name, "pieces": figures["found"], "joins right": joins, "wrong": figures["joins_wrong"]}


if __name__ == "__main__":
    random.seed(0)  # pyjigsaw's only source of chance
    print_table(measure_puzzle(*puzzle) for puzzle in puzzles())
