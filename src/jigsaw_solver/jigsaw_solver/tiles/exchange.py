"""Letting doubtful tiles trade places, many at once."""

from collections.abc import Sequence

import numpy as np

from jigsaw_solver.grid.mosaic import Mosaic, neighbours, spare_tiles
from jigsaw_solver.tiles.growth import cell_scores
from jigsaw_solver.tiles.matches import Matches

_MAX_CELLS = 600  # in one assignment


def exchange(
    matches: Matches,
    mosaic: Mosaic,
    cells: Sequence[complex],
    heats: Sequence[float],
    rng: np.random.Generator,
) -> Mosaic:
    """Anneal: for each heat, reassign the tiles of some cells optimally, under scores shaken by that much.

    The cells of one sweep never touch, so each one's score is independent of what the others receive.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and a clean puzzle never needs it

    mosaic = dict(mosaic)
    spare = list(spare_tiles(mosaic, matches.tile_count))
    for heat in heats:
        chosen = _apart(cells, rng)
        tiles = np.array([mosaic[cell] >> 2 for cell in chosen] + spare)
        scores = cell_scores(matches, mosaic, chosen, tiles).reshape(len(chosen), -1, 4)
        scores += heat * rng.random(scores.shape, np.float32)
        rows, columns = linear_sum_assignment(np.minimum.reduce(list(scores.transpose(2, 0, 1))))
        tops = 4 * tiles[columns] + scores[rows, columns].argmin(axis=1)
        mosaic.update(zip(chosen, tops.tolist(), strict=True))
        spare = np.delete(tiles, columns).tolist()
    return mosaic


def _apart(cells: Sequence[complex], rng: np.random.Generator) -> list[complex]:
    chosen: list[complex] = []
    blocked: set[complex] = set()
    for index in rng.permutation(len(cells)).tolist():
        if (cell := cells[index]) not in blocked:
            chosen.append(cell)
            blocked.update(neighbours(cell))
    return chosen[:_MAX_CELLS]
