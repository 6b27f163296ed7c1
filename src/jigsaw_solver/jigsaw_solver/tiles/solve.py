"""From plain tiles to a solution."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Pose
from jigsaw_core.pieces import Findings, Image, Piece
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Assembly, Loose, Solution, SolveOptions
from jigsaw_solver.assembly import build_assembly, extent
from jigsaw_solver.decoys.choice import DECOY
from jigsaw_solver.forest import CLOCKWISE_TURNS, Forest
from jigsaw_solver.tiles.arrangement import arrange
from jigsaw_solver.tiles.baseline import arrange_by_tree
from jigsaw_solver.tiles.certainty import tile_leads
from jigsaw_solver.tiles.edges import read_edges
from jigsaw_solver.tiles.frame import frame_for
from jigsaw_solver.tiles.matches import TIE, Matches
from jigsaw_solver.tiles.mosaic import Grid, Mosaic, moved, plant, spare_tiles

_SURE_LEAD = 0.3
_NO_PLACE = "it continues no edge of the picture"
_DOUBTFUL = "other tiles fit its place as well; give --grid to fill every cell"


def solve_tiles(findings: Findings, options: SolveOptions, progress: Progress = no_progress) -> Solution:
    """Fill the grid if there is one. Without it, tiles whose place is in doubt stay loose."""
    pieces, grid = findings.pieces, options.grid
    images = [piece.face.image for piece in pieces if piece.face is not None]
    if options.upright and len({image.shape for image in images}) > 1:
        raise InputError("some of these oblong tiles are turned; leave out --upright")
    matches = Matches(read_edges(images, options.upright), progress)
    if options.baseline:
        mosaic = arrange_by_tree(matches.edges, frame_for(grid, len(pieces), options.upright), progress)
    else:
        mosaic = arrange(matches, grid, options.upright, progress)
    mosaic = turned_to_suit(mosaic, grid)
    leads = tile_leads(matches, mosaic)
    assembly = _as_assembly(pieces, mosaic, leads)
    spare = spare_tiles(mosaic, len(pieces))
    loose = dict.fromkeys(spare, DECOY if grid else _NO_PLACE)
    if grid is None and not options.baseline:
        loose |= dict.fromkeys(_doubtful(images, leads) - spare, _DOUBTFUL)
        assembly = _without(assembly, set(loose))
    cells = math.prod(grid) if grid else max(assembly.rows * assembly.cols, len(pieces))
    return Solution(
        findings,
        (assembly,) if assembly.placements else (),
        tuple(Loose(pieces[tile], reason) for tile, reason in sorted(loose.items())),
        complete=len(assembly.placements) == cells,
    )


def turned_to_suit(mosaic: Mosaic, grid: Grid | None) -> Mosaic:
    """Turn a mosaic to fit the grid and, within that, so that the most pieces lie as they were given."""
    _, rows, cols = extent(mosaic)
    shapes = ((rows, cols), (cols, rows))
    unturned = Counter(top & 3 for top in mosaic.values())

    def merit(turns: int) -> tuple[bool, int]:
        height, width = shapes[turns & 1]
        return grid is None or (height <= grid[0] and width <= grid[1]), unturned[turns]

    return moved(mosaic, max(range(4), key=merit))


def _as_assembly(pieces: Sequence[Piece], mosaic: Mosaic, leads: Floats) -> Assembly:
    origin, _, _ = extent(mosaic)
    first = next(iter(mosaic.values()))
    lengths = np.abs(np.diff(pieces[first >> 2].sides))[:, 0]
    width, height = lengths[first & 3], lengths[(first + 1) & 3]
    poses = {}
    for cell, top in mosaic.items():
        middle = cell - origin + complex(0.5, -0.5)
        centre = complex(middle.real * width, middle.imag * height)
        turned_grip = pieces[top >> 2].grip / CLOCKWISE_TURNS[top & 3]
        poses[top >> 2] = Pose(centre - turned_grip, (top & 3) * math.pi / 2)
    forest, sureness = Forest(len(pieces)), np.tanh(leads.clip(min=0) / _SURE_LEAD / 2).tolist()
    return build_assembly(
        pieces, forest, plant(forest, mosaic), poses, lambda seam: min(sureness[side >> 2] for side in seam)
    )


def _doubtful(images: Sequence[Image], leads: Floats) -> set[int]:
    """Return the tiles with close rivals, save one-colour tiles, whose order cannot be seen."""
    rivalled = np.flatnonzero(leads < _SURE_LEAD).tolist()
    return {tile for tile in rivalled if leads[tile] < -TIE or (images[tile] != images[tile][0, 0]).any()}


def _without(assembly: Assembly, tiles: set[int]) -> Assembly:
    return replace(
        assembly,
        placements=tuple(placed for placed in assembly.placements if placed.piece.id not in tiles),
        joins=tuple(join for join in assembly.joins if tiles.isdisjoint(join.pieces)),
    )
