"""Filling a frame outwards from a core, surest cell first."""

import heapq
from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.grid.forest import DIRECTIONS
from jigsaw_solver.grid.indices import sides_of
from jigsaw_solver.grid.mosaic import Mosaic, sides_around, spare_tiles
from jigsaw_solver.tiles.frame import Frame
from jigsaw_solver.tiles.matches import Matches
from jigsaw_solver.tiles.shortlist import cheapest

_OPTIONS_KEPT = 6  # for each cell, so that losing one tile to another cell needs no new search
_WAVE_SHARE = 8  # one waiting cell in this many is filled before the new neighbours are searched
_NEUTRAL = 0.5  # the score of "none of these", with which a cell's best tile also competes
_CHUNK_SCORES = 2_000_000


def cell_scores(matches: Matches, mosaic: Mosaic, cells: Sequence[complex], tiles: Indices) -> Floats:
    """Return the (cells, 4 × tiles) score against each cell's neighbours of each tile in each turn."""
    touching = [(row, *contact) for row, cell in enumerate(cells) for contact in sides_around(mosaic, cell)]
    rows, directions, sides = np.array(touching, np.intp).reshape(-1, 3).T
    table = matches.table(sides, sides_of(tiles)).reshape(len(sides), len(tiles), 4)
    scores = np.zeros((len(cells), len(tiles), 4), np.float32)
    for direction in range(4):
        chosen = directions == direction
        scores[rows[chosen]] += np.roll(table[chosen], -direction, axis=2)
    return scores.reshape(len(cells), -1)


def grow(matches: Matches, core: Mosaic, frame: Frame, rng: np.random.Generator, noise: float) -> Mosaic:
    """Add tiles until none is left or the frame is full.

    Scores are shaken by up to `noise`, which breaks ties and lets repeated calls explore.
    """
    return _Growth(matches, core, frame, rng, noise).run()


class _Growth:
    def __init__(
        self, matches: Matches, core: Mosaic, frame: Frame, rng: np.random.Generator, noise: float
    ) -> None:
        self.matches, self.frame, self.rng, self.noise = matches, frame.covering(core), rng, noise
        self.mosaic = dict(core)
        self.free = spare_tiles(core, matches.tile_count)
        self.options: dict[complex, list[tuple[float, int]]] = {}  # (score, top side), best first
        self.queue: list[tuple[float, float, float]] = []  # doubt, x, y
        self.stale = {cell + step for cell in core for step in DIRECTIONS} - core.keys()

    def run(self) -> Mosaic:
        while self.free and (self.stale or self.queue):
            self._search_stale_cells()
            quota = len(self.options) // _WAVE_SHARE + 1
            while quota and self.queue and self.free:
                doubt, x, y = heapq.heappop(self.queue)
                quota -= self._try_cell(complex(x, y), doubt)
        return self.mosaic

    def _search_stale_cells(self) -> None:
        cells = [cell for cell in self.stale if self.frame.admits(cell)]
        self.stale.clear()
        tiles = np.fromiter(self.free, np.intp)
        tops, step = sides_of(tiles), _CHUNK_SCORES // (4 * len(tiles)) + 1
        for start in range(0, len(cells), step):
            chunk = cells[start : start + step]
            scores = cell_scores(self.matches, self.mosaic, chunk, tiles)
            scores += self.noise * self.rng.random(scores.shape, np.float32)
            columns, best = cheapest(scores, min(_OPTIONS_KEPT, len(tops)))
            for cell, values, choices in zip(chunk, best.tolist(), tops[columns].tolist(), strict=True):
                self._enqueue(cell, list(zip(values, choices, strict=True)))

    def _enqueue(self, cell: complex, options: list[tuple[float, int]]) -> None:
        self.options[cell] = options
        heapq.heappush(self.queue, (_doubt(options), cell.real, cell.imag))

    def _try_cell(self, cell: complex, doubt: float) -> bool:
        """Fill a cell if its entry in the queue still holds. Say whether that calls for a new search."""
        options = self.options.get(cell)
        if options is None or _doubt(options) != doubt:
            return False
        del self.options[cell]
        if not self.frame.admits(cell):
            return False
        if options[0][1] >> 2 in self.free:
            self._place(cell, options[0][1])
            return True
        remaining = [option for option in options if option[1] >> 2 in self.free]
        if len(remaining) > 1:
            self._enqueue(cell, remaining)
            return False
        self.stale.add(cell)
        return True

    def _place(self, cell: complex, top: int) -> None:
        self.mosaic[cell] = top
        self.frame = self.frame.covering([cell])
        self.free.remove(top >> 2)
        for step in DIRECTIONS:
            if cell + step not in self.mosaic:
                self.options.pop(cell + step, None)
                self.stale.add(cell + step)


def _doubt(options: list[tuple[float, int]]) -> float:
    return options[0][0] - min(options[1][0], _NEUTRAL)
