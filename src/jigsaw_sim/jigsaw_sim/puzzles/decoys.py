"""Pieces that do not belong, made to be as tempting as they can be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Face, Image
from jigsaw_core.raster import sample
from jigsaw_sim.puzzles.cutter import print_to_cover
from jigsaw_sim.puzzles.puzzle import Puzzle

_COLOUR_SAMPLE_RINGS = np.linspace(0.2, 1, 5)[:, None]


@dataclass(frozen=True)
class Decoy:
    puzzle: Puzzle
    piece: int


def look_alikes(puzzle: Puzzle, pictures: Sequence[Image], count: int, seed: int = 0) -> list[Decoy]:
    """Copy the shapes of `count` pieces, and print each from the picture that is nearest to it in colour."""
    if puzzle.picture is None:
        raise InputError("a white puzzle can have no decoys, since they would be true copies")
    if not puzzle.has_grid:
        raise InputError("decoys need a cut with a grid, which tells the solver how many pieces belong")
    if count > len(puzzle):
        raise InputError(f"a puzzle of {len(puzzle)} pieces can have at most {len(puzzle)} decoys")
    bounds = Area.around(puzzle.sides)
    prints = [print_to_cover(picture, bounds.x[1], -bounds.y[0]) for picture in pictures]
    decoys = []
    for piece in np.random.default_rng(seed).choice(len(puzzle), count, replace=False):
        centre = puzzle.centres[piece]
        spots = centre + (puzzle.outlines[piece] - centre) * _COLOUR_SAMPLE_RINGS
        colours = np.array([_mean_colour(each, spots) for each in prints])
        nearest = np.linalg.norm(colours - _mean_colour(puzzle.picture, spots), axis=1).argmin()
        decoys.append(Decoy(replace(puzzle, picture=prints[nearest]), piece))
    return decoys


def _mean_colour(picture: Face, spots: Points) -> Floats:
    return sample(picture.image, picture.to_pixels(spots)).mean(axis=(0, 1))
