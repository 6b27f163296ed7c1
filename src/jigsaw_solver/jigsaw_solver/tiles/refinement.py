"""Improving a filled frame by trying moves, and keeping whatever lowers its score."""

from itertools import cycle

import numpy as np

from jigsaw_core.progress import Progress
from jigsaw_solver.grid.forest import DIRECTIONS
from jigsaw_solver.grid.mosaic import Mosaic, connected_parts, mosaic_seams, neighbours
from jigsaw_solver.tiles.frame import Frame
from jigsaw_solver.tiles.matches import TIE, Matches
from jigsaw_solver.tiles.moves import Attempt

_MOVES = (Attempt.rebuild, Attempt.reframe, Attempt.mend, Attempt.rebuild, Attempt.mend, Attempt.anneal)
_ROUNDS = 4 * len(_MOVES)
_PATIENCE = 2 * len(_MOVES)  # moves in a row that gain nothing
_EFFORT_A_TILE = 50_000  # ends the work on a picture that is mostly blank or noise


def total_score(matches: Matches, mosaic: Mosaic) -> float:
    return float(matches.scores(mosaic_seams(mosaic)[1]).sum())


def refine(
    matches: Matches, mosaic: Mosaic, frame: Frame, rng: np.random.Generator, progress: Progress
) -> Mosaic:
    best, idle = Attempt(matches, mosaic, frame, rng), 0
    effort_limit = matches.effort + _EFFORT_A_TILE * matches.tile_count
    for done, move in zip(range(_ROUNDS), cycle(_MOVES)):
        if idle == _PATIENCE or matches.effort > effort_limit or best.is_sound:
            break
        progress("Refining", done, _ROUNDS)
        proposed = move(best)
        if proposed.keys() == best.mosaic.keys():
            proposed = _best_of_both(matches, best.mosaic, proposed)
        trial = best if proposed == best.mosaic else Attempt(matches, proposed, frame, rng)
        best, idle = (trial, 0) if trial.total < best.total - TIE else (best, idle + 1)
    return best.mosaic


def _best_of_both(matches: Matches, old: Mosaic, new: Mosaic) -> Mosaic:
    """Adopt each change that lowers the score. Changes are independent unless they touch or trade tiles."""
    old_cell, new_cell = ({top >> 2: cell for cell, top in mosaic.items()} for mosaic in (old, new))

    def linked(cell: complex) -> list[complex]:
        traded = [old_cell.get(new[cell] >> 2, cell), new_cell.get(old[cell] >> 2, cell)]
        return traded + neighbours(cell)

    best = dict(old)
    for change in connected_parts((cell for cell in old if old[cell] != new[cell]), linked):
        around = {cell + step for cell in change for step in (0, *DIRECTIONS)} & old.keys()
        before, after = (
            total_score(matches, {cell: mosaic[cell] for cell in around}) for mosaic in (old, new)
        )
        if after < before:
            best.update((cell, new[cell]) for cell in change)
    return best
