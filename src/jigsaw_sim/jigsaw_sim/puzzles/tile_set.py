"""The plain tiles of the literature: one shuffled file a tile in `scan/`, and a `truth.json` beside it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.images import encode_image
from jigsaw_core.pieces import Image
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Grid
from jigsaw_sim.puzzles.cutter import check_size
from jigsaw_sim.puzzles.photo_set import FORMAT


@dataclass(frozen=True)
class TileCut:
    size: tuple[int, int]  # width and height in pixels, before erosion
    grid: Grid | None = None  # a part of the picture, at a random place; by default all that it holds
    upright: bool = False
    erosion: int = 0  # pixels cropped from each side
    jpeg_quality: int | None = None  # None for PNG
    decoys: int = 0

    def __post_init__(self) -> None:
        if not 0 <= 2 * self.erosion < min(self.size):
            raise InputError(f"eroding {self.erosion} px a side leaves nothing of a {min(self.size)} px tile")


def write_tile_set(
    picture: Image,
    cut: TileCut,
    folder: Path,
    seed: int = 0,
    decoy_pictures: Sequence[Image] = (),
    progress: Progress = no_progress,
) -> int:
    """Cut a BGR picture without resampling it, and return the number of files."""
    rng = np.random.default_rng(seed)
    rows, cols = cut.grid or (picture.shape[0] // cut.size[1], picture.shape[1] // cut.size[0])
    check_size(rows, cols)
    span = np.multiply((max(rows, 1), max(cols, 1)), cut.size[::-1])
    if (span > picture.shape[:2]).any():
        raise InputError(
            f"the picture is {picture.shape[1]}×{picture.shape[0]} px; these tiles need {span[1]}×{span[0]}"
        )
    top, left = rng.integers(picture.shape[:2] - span + 1) if cut.grid else (0, 0)
    tiles = _split(picture[top : top + span[0], left : left + span[1]], cut.size)
    entries: list[dict] = [{"row": row, "col": col} for row, col in np.ndindex(rows, cols)]
    if cut.decoys:
        tiles = np.concatenate([tiles, _look_alikes(tiles, decoy_pictures, cut, rng)])
        entries += [{"decoy": True} for _ in range(cut.decoys)]
    (folder / "scan").mkdir(parents=True)
    for number, index in enumerate(rng.permutation(len(tiles)), 1):
        turns = 0 if cut.upright else int(rng.integers(4))
        entries[index]["views"] = [
            _write_tile(tiles[index], turns, cut, folder / "scan" / f"tile-{number:05}")
        ]
        progress("writing tiles", number, len(tiles))
    truth = {"format": FORMAT, "rows": rows, "cols": cols, "pieces": entries}
    (folder / "truth.json").write_text(json.dumps(truth))
    return len(tiles)


def _split(picture: Image, size: tuple[int, int]) -> Image:
    """Return the (tiles, height, width, 3) whole tiles, in reading order."""
    width, height = size
    rows, cols = picture.shape[0] // height, picture.shape[1] // width
    grid = picture[: rows * height, : cols * width].reshape(rows, height, cols, width, 3)
    return grid.swapaxes(1, 2).reshape(-1, height, width, 3)


def _look_alikes(tiles: Image, pictures: Sequence[Image], cut: TileCut, rng: np.random.Generator) -> Image:
    """For some of the tiles, take the tile of the other pictures that is nearest in mean colour."""
    pool = np.concatenate([tiles[:0], *(_split(picture, cut.size) for picture in pictures)])
    if cut.decoys > (most := min(len(tiles), len(pool))):
        raise InputError(f"these pictures give at most {most} decoys of that size")
    colours, chosen = pool.mean(axis=(1, 2)), []
    for model in rng.choice(tiles, cut.decoys, replace=False):
        chosen.append(np.linalg.norm(colours - model.mean(axis=(0, 1)), axis=1).argmin())
        colours[chosen[-1]] = np.inf
    return pool[chosen]


def _write_tile(tile: Image, turns: int, cut: TileCut, stem: Path) -> dict:
    """Write a tile, turned anticlockwise, and return its view for `truth.json`."""
    kept = slice(cut.erosion, -cut.erosion or None)
    image = np.ascontiguousarray(np.rot90(tile[kept, kept], turns))
    path = stem.with_suffix(".jpg" if cut.jpeg_quality else ".png")
    path.write_bytes(encode_image(image, path.suffix, cut.jpeg_quality or 0))
    height, width = image.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
    return {"photo": path.name, "corners": np.roll(corners, turns, axis=0).tolist()}
