"""How sure a finished mosaic is of each tile's place, and of being one picture."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Image
from jigsaw_solver.grid.indices import sides_of
from jigsaw_solver.grid.mosaic import Mosaic, connected_parts, lines_across, mosaic_seams, neighbours
from jigsaw_solver.tiles.growth import cell_scores
from jigsaw_solver.tiles.matches import TIE, Matches
from jigsaw_solver.tiles.refinement import total_score

SURE_LEAD = 0.3

_BEYOND_NOISE = 1.0  # a lead
_CLEARLY_RIGHT = -2.0  # a tile whose seams sum to less is compared with no other
_CHUNK_CELLS = 128
_FALSE_LINE = 0.8  # three seams in four score worse along a line where two pictures meet
_MIN_LINE = 4  # seams


def tile_leads(matches: Matches, mosaic: Mosaic) -> Floats:
    """Return by how much each placed tile fits its cell better than any other turn or any tile in doubt."""
    seams = mosaic_seams(mosaic)[1]
    own = np.zeros(matches.tile_count)
    np.add.at(own, seams >> 2, matches.scores(seams)[:, None])
    leads, weak = -own, np.flatnonzero(own > _CLEARLY_RIGHT)  # tiles that lie elsewhere count as weak
    cells = [cell for cell, top in mosaic.items() if own[top >> 2] > _CLEARLY_RIGHT]
    for start in range(0, len(cells), _CHUNK_CELLS):
        chunk = cells[start : start + _CHUNK_CELLS]
        tops = np.array([mosaic[cell] for cell in chunk])
        scores = cell_scores(matches, mosaic, chunk, weak)
        scores[tops[:, None] == sides_of(weak)] = np.inf
        leads[tops >> 2] += scores.min(axis=1)
    return leads


def doubtful_tiles(images: Sequence[Image], mosaic: Mosaic, leads: Floats) -> set[int]:
    """Return the tiles with close rivals, and islands of tiles that are no surer than noise can seem."""

    def is_interchangeable(tile: int) -> bool:
        # Which of several one-colour tiles lies where cannot be seen, and so cannot be wrong.
        return leads[tile] >= -TIE and (images[tile] == images[tile][0, 0]).all()

    tiles = {cell: top >> 2 for cell, top in mosaic.items()}
    sure = (cell for cell, tile in tiles.items() if leads[tile] >= SURE_LEAD or is_interchangeable(tile))
    doubtful = set(tiles.values())
    for body in connected_parts(sure, neighbours):
        members = [tiles[cell] for cell in body]
        if len(body) == len(mosaic) or (len(body) > 1 and leads[members].max() > _BEYOND_NOISE):
            doubtful.difference_update(members)
    return doubtful


def best_picture(matches: Matches, mosaic: Mosaic) -> Mosaic:
    """Cut a mosaic along each straight line that the picture does not cross, and keep the better side."""
    cells, seams = mosaic_seams(mosaic)
    scores = matches.scores(seams)
    for axis in (1, 1j):
        for line, crossing in lines_across(cells, axis):
            if len(crossing) >= _MIN_LINE and np.percentile(scores[crossing], 25) > _FALSE_LINE:
                before = {cell: top for cell, top in mosaic.items() if (cell / axis).real < line}
                beyond = {cell: top for cell, top in mosaic.items() if cell not in before}
                better = min(before, beyond, key=partial(total_score, matches))
                return _without_spurs(best_picture(matches, better))
    return mosaic


def _without_spurs(mosaic: Mosaic) -> Mosaic:
    """Drop the tiles that hang by one seam, which in a mixed heap may be another picture's."""
    held = {cell: top for cell, top in mosaic.items() if sum(near in mosaic for near in neighbours(cell)) > 1}
    return held or mosaic
