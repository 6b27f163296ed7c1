"""The default method for tiles: loops, merges, growth and refinement, or a beam search for a small grid."""

import numpy as np

from jigsaw_core.progress import Progress
from jigsaw_solver.assembly import extent
from jigsaw_solver.decoys.choice import choose_and_place
from jigsaw_solver.forest import Forest
from jigsaw_solver.tiles.docking import dock
from jigsaw_solver.tiles.frame import Frame, frame_for
from jigsaw_solver.tiles.growth import grow
from jigsaw_solver.tiles.matches import TIE, Matches
from jigsaw_solver.tiles.merging import join_loops, merge_groups
from jigsaw_solver.tiles.mosaic import Grid, Mosaic, mosaic_of
from jigsaw_solver.tiles.refinement import refine, total_score

_BEAM_SUFFICES = 12  # cells
_BEAM_HELPS = 100
_MAX_BEAM_TILES = 1000
_UNTURNED_BONUS = 0.8  # a tile
_MIN_CORE_INSIDE = 0.97  # of the sure tiles, for the tile count to be believed as the grid's area


def arrange(matches: Matches, grid: Grid | None, upright: bool, progress: Progress) -> Mosaic:
    """Fill the grid or, without one, the rectangle that suits the tiles best."""
    count = matches.tile_count
    frame = frame_for(grid, count, upright)
    cells = frame.shapes[0][0] * frame.shapes[0][1]
    mosaics = []
    if cells <= count <= _MAX_BEAM_TILES and cells <= _BEAM_HELPS:
        mosaics.append(_search(matches, frame, upright))
        if grid and cells <= _BEAM_SUFFICES:
            return mosaics[0]
    rng = np.random.default_rng(0)
    core, *patches = _sure_groups(matches, progress)
    if grid is None and len(frame.trim(core)) < _MIN_CORE_INSIDE * len(core):
        frame, mosaics = _frame_around(core, count), []
    progress("Filling", 0, 1)
    mosaics.append(grow(matches, dock(matches, frame.trim(core), patches, frame, 0), frame, rng, TIE))
    return refine(
        matches, min(mosaics, key=lambda mosaic: total_score(matches, mosaic)), frame, rng, progress
    )


def _sure_groups(matches: Matches, progress: Progress) -> list[Mosaic]:
    progress("Joining", 0, 1)
    forest = Forest(matches.tile_count)
    join_loops(matches, forest)
    merge_groups(matches, forest)
    return [mosaic_of(forest, group) for group in forest.groups()]


def _frame_around(core: Mosaic, count: int) -> Frame:
    """Return a frame for a puzzle with tiles missing or to spare."""
    _, rows, cols = extent(core)
    return Frame(((rows, cols),)) if 2 * len(core) > count else Frame(((count, count),))


def _search(matches: Matches, frame: Frame, upright: bool) -> Mosaic:
    """Beam-search every shape. Tiles often come unturned, so that reading gets a head start."""
    sides = np.arange(4 * matches.tile_count)
    costs, free = matches.table(sides, sides), np.zeros(len(sides), np.float32)
    searches = [(sides[::4], shape, _UNTURNED_BONUS) for shape in frame.shapes]
    if not upright:
        searches += [(sides, (rows, cols), 0.0) for rows, cols in frame.shapes if rows >= cols]
    found = [(choose_and_place(costs, free, tops, shape), bonus) for tops, shape, bonus in searches]
    return min(found, key=lambda each: total_score(matches, each[0]) - each[1] * (len(each[0]) - 1))[0]
