"""The default method for tiles: loops, merges, growth and refinement, or a beam search for a small grid."""

import math
from functools import partial

import numpy as np

from jigsaw_core.progress import Progress
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.assembly import extent
from jigsaw_solver.grid.choice import choose_and_place
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.indices import sides_of
from jigsaw_solver.grid.mosaic import Mosaic, mosaic_of, spare_tiles
from jigsaw_solver.tiles.certainty import best_picture
from jigsaw_solver.tiles.docking import dock
from jigsaw_solver.tiles.frame import Frame, frame_for
from jigsaw_solver.tiles.growth import grow
from jigsaw_solver.tiles.matches import TIE, Matches
from jigsaw_solver.tiles.merging import join_loops, merge_groups
from jigsaw_solver.tiles.moves import Attempt
from jigsaw_solver.tiles.refinement import refine, total_score

_BEAM_SUFFICES = 12  # cells
_BEAM_HELPS = 100
_MAX_BEAM_TILES = 1000
_UNTURNED_BONUS = 0.8  # a tile
_FRAMES_TRIED = 3
_CORE_MAY_FIT, _CORE_FITS = 0.85, 0.98  # the share of the sure tiles that lies inside a frame
# A frame with holes gains a little by dodging true seams that look bad: a share, or some tiles' worth.
_WHOLE_BONUS, _WHOLE_BONUS_TILES = 0.04, 3
_MIN_PICTURE = 9  # tiles
_MAX_PICTURES = 8


def arrange_pictures(matches: Matches, upright: bool, progress: Progress) -> list[Mosaic]:
    """Arrange tiles with no grid given, which may hold several pictures, one picture at a time."""
    pictures, sides = [], np.arange(4 * matches.tile_count)
    while True:
        mosaic = arrange(matches, None, upright, progress)
        picture = best_picture(matches, mosaic)
        pictures.append({cell: int(sides[top]) for cell, top in picture.items()})
        rest = sides_of(np.array(sorted(spare_tiles(picture, matches.tile_count)), np.intp))
        if len(picture) < _MIN_PICTURE or len(rest) < 4 * _MIN_PICTURE or len(pictures) == _MAX_PICTURES:
            return pictures
        matches, sides = Matches(matches.edges.only(rest), progress), sides[rest]


def arrange(matches: Matches, grid: Grid | None, upright: bool, progress: Progress) -> Mosaic:
    """Fill the grid or, without one, the rectangle that suits the tiles best."""
    count = matches.tile_count
    frame, cells = frame_for(grid, count, upright), math.prod(grid) if grid else count
    beam_helps = cells <= count <= _MAX_BEAM_TILES and cells <= _BEAM_HELPS
    if beam_helps and grid and cells <= _BEAM_SUFFICES:
        return _search(matches, frame, upright)
    core, *patches = _sure_groups(matches, progress)
    rng, score = np.random.default_rng(0), partial(total_score, matches)

    def fill(each: Frame) -> Mosaic:
        progress("Filling", 0, 1)
        return grow(matches, dock(matches, each.trim(core), patches, each, 0), each, rng, TIE)

    starts = list(map(fill, [frame] if grid else _frames_that_hold(core, count, upright)))
    if beam_helps and not (grid and Attempt(matches, starts[0], frame, rng).is_sound):
        starts.insert(0, _search(matches, frame, upright))
    whole = refine(matches, min(starts, key=score), frame, rng, progress) if starts else {}
    if grid or len(frame.trim(core)) >= _CORE_FITS * len(core):
        return whole
    around = _frame_around(core, count)
    holed = refine(matches, fill(around), around, rng, progress)
    bonus = max(_WHOLE_BONUS, _WHOLE_BONUS_TILES / count)
    return whole if whole and score(whole) < score(holed) * (1 - bonus) else holed


def _frames_that_hold(core: Mosaic, count: int, upright: bool) -> list[Frame]:
    """Return the squarest frames with a cell for each tile. Each is tried, as blank areas would fill any."""
    shapes = [
        (rows, cols) for rows, cols in frame_for(None, count, upright).shapes if upright or rows <= cols
    ]
    frames = (frame_for(shape, count, upright) for shape in shapes)
    return [frame for frame in frames if len(frame.trim(core)) >= _CORE_MAY_FIT * len(core)][:_FRAMES_TRIED]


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
