"""From plain tiles to a solution."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Pose
from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Assembly, Grid, Loose, Solution, SolveOptions
from jigsaw_solver.grid.assembly import build_assembly, extent
from jigsaw_solver.grid.choice import DECOY
from jigsaw_solver.grid.forest import CLOCKWISE_TURNS, Forest
from jigsaw_solver.grid.mosaic import Mosaic, moved, plant
from jigsaw_solver.tiles.arrangement import arrange, arrange_pictures
from jigsaw_solver.tiles.baseline import arrange_by_tree
from jigsaw_solver.tiles.certainty import SURE_LEAD, doubtful_tiles, tile_leads
from jigsaw_solver.tiles.edges import read_edges
from jigsaw_solver.tiles.frame import frame_for
from jigsaw_solver.tiles.matches import Matches

_NO_PLACE = "it continues no edge of the picture"
_DOUBTFUL = "other tiles fit its place as well; give --grid to fill every cell"


def solve_tiles(findings: Findings, options: SolveOptions, progress: Progress = no_progress) -> Solution:
    """Fill the grid if there is one. Without it, tiles whose place is in doubt stay loose."""
    pieces, grid = findings.pieces, options.grid
    images = [piece.face.image for piece in pieces if piece.face is not None]
    if options.upright and len({image.shape for image in images}) > 1:
        raise InputError("some of these oblong tiles are turned; leave out --upright")
    matches = Matches(read_edges(images, options.upright), progress)
    mosaics = _arrange(matches, options, progress)
    placed = {top >> 2 for mosaic in mosaics for top in mosaic.values()}
    loose = dict.fromkeys(set(range(len(pieces))) - placed, DECOY if grid else _NO_PLACE)
    assemblies = []
    for mosaic in sorted(mosaics, key=len, reverse=True):
        leads = tile_leads(matches, mosaic)
        doubtful = set() if grid or options.baseline else doubtful_tiles(images, mosaic, leads)
        loose |= dict.fromkeys(doubtful, _DOUBTFUL)
        assemblies.append(_without(_as_assembly(pieces, _turned_to_suit(mosaic, grid), leads), doubtful))
    whole = not loose and not any(assembly.holes for assembly in assemblies)
    return Solution(
        findings,
        tuple(assembly for assembly in assemblies if assembly.placements),
        tuple(Loose(pieces[tile], reason) for tile, reason in sorted(loose.items())),
        complete=len(placed) == math.prod(grid) if grid else whole,
    )


def _arrange(matches: Matches, options: SolveOptions, progress: Progress) -> list[Mosaic]:
    if options.baseline:
        frame = frame_for(options.grid, matches.tile_count, options.upright)
        return [arrange_by_tree(matches.edges, frame, progress)]
    if options.grid:
        return [arrange(matches, options.grid, options.upright, progress)]
    return arrange_pictures(matches, options.upright, progress)


def _turned_to_suit(mosaic: Mosaic, grid: Grid | None) -> Mosaic:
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
    forest, sureness = Forest(len(pieces)), np.tanh(leads.clip(min=0) / SURE_LEAD / 2).tolist()
    return build_assembly(
        pieces, forest, plant(forest, mosaic), poses, lambda seam: min(sureness[side >> 2] for side in seam)
    )


def _without(assembly: Assembly, tiles: set[int]) -> Assembly:
    return replace(
        assembly,
        placements=tuple(placed for placed in assembly.placements if placed.piece.id not in tiles),
        joins=tuple(join for join in assembly.joins if tiles.isdisjoint(join.pieces)),
    )
