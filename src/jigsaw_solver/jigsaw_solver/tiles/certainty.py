"""How sure the place of each tile on a finished mosaic is."""

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_solver.tiles.growth import cell_scores, sides_of
from jigsaw_solver.tiles.matches import Matches
from jigsaw_solver.tiles.mosaic import Mosaic, seams_of

_CLEARLY_RIGHT = -2.0  # a tile whose seams sum to less is compared with no other
_CHUNK_CELLS = 128


def tile_leads(matches: Matches, mosaic: Mosaic) -> Floats:
    """Return by how much each placed tile fits its cell better than any other turn or any tile in doubt."""
    seams = seams_of(mosaic)[1]
    own = np.bincount(seams.ravel() >> 2, matches.scores(seams).repeat(2), matches.tile_count)
    leads, weak = -own, np.flatnonzero(own > _CLEARLY_RIGHT)
    cells = [cell for cell, top in mosaic.items() if own[top >> 2] > _CLEARLY_RIGHT]
    for start in range(0, len(cells), _CHUNK_CELLS):
        chunk = cells[start : start + _CHUNK_CELLS]
        tops = np.array([mosaic[cell] for cell in chunk])
        scores = cell_scores(matches, mosaic, chunk, weak)
        scores[tops[:, None] == sides_of(weak)] = np.inf
        leads[tops >> 2] += scores.min(axis=1)
    return leads
