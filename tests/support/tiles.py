"""Scrambled tiles of generated pictures."""

import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_vision.tiles.reading import split_picture


@cache
def _painted(width, height, seed):
    return paint_picture(width, height, seed)


def picture_of(rows, cols, width=28, height=28, seed=0):
    return _painted(cols * width, rows * height, seed).copy()


def cut(picture, width=28, height=28):
    grid = np.ndindex(picture.shape[0] // height, picture.shape[1] // width)
    return [picture[row * height :, col * width :][:height, :width] for row, col in grid]


def scrambled(tiles, turns=(0, 1, 2, 3), seed=0):
    rng = np.random.default_rng(seed)
    return [np.rot90(tiles[index], rng.choice(turns)).copy() for index in rng.permutation(len(tiles))]


def as_findings(tiles):
    """Pass tiles of one shape through a scrambled picture, one row high."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scrambled.png"
        cv2.imwrite(str(path), np.hstack(tiles))
        return split_picture(path, tiles[0].shape[1::-1])


def write_files(images, folder, suffix=".png"):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number:03}{suffix}" for number in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        cv2.imwrite(str(path), image)
    return paths
