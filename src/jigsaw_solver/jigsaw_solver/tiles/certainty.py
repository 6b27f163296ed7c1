"""How sure a finished mosaic is of each tile's place, and of being one picture."""

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_solver.tiles.growth import cell_scores, sides_of
from jigsaw_solver.tiles.matches import Matches
from jigsaw_solver.tiles.mosaic import Mosaic, lines_across, seams_of

_CLEARLY_RIGHT = -2.0  # a tile whose seams sum to less is compared with no other
_CHUNK_CELLS = 128
_FALSE_LINE = 0.8  # three seams in four score worse along a line where two pictures meet
_MIN_LINE = 4  # seams


def tile_leads(matches: Matches, mosaic: Mosaic) -> Floats:
    """Return by how much each placed tile fits its cell better than any other turn or any tile in doubt."""
    seams = seams_of(mosaic)[1]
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


def separate_pictures(matches: Matches, mosaic: Mosaic) -> list[Mosaic]:
    """Cut a mosaic along every straight line that the picture does not cross. The largest part is first."""
    cells, seams = seams_of(mosaic)
    scores = matches.scores(seams)
    for axis in (1, 1j):
        for line, crossing in lines_across(cells, axis):
            if len(crossing) >= _MIN_LINE and np.percentile(scores[crossing], 25) > _FALSE_LINE:
                before = {cell: top for cell, top in mosaic.items() if (cell / axis).real < line}
                beyond = {cell: top for cell, top in mosaic.items() if cell not in before}
                parts = separate_pictures(matches, before) + separate_pictures(matches, beyond)
                return sorted(parts, key=len, reverse=True)
    return [mosaic]
