"""Seam costs measured against chance."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.progress import Progress, no_progress
from jigsaw_solver.tiles.costs import FORBIDDEN, model_seams
from jigsaw_solver.tiles.edges import Edges
from jigsaw_solver.tiles.shortlist import chunks, shortlist

TIE = 0.02  # scores this close are as good as equal

_CANDIDATES = 7  # for each side, at first
_RUNNERS_UP = slice(1, 4)  # the ranks whose costs show what chance offers a side
_MAX_STORED_SIDES = 8192  # up to here, the whole table of costs is kept
_UNSTORED_EFFORT = 3  # of computing a score, against 1 for looking it up and using it


@dataclass(frozen=True)
class Candidates:
    seams: Indices  # (n, 2)
    scores: Floats
    last: Floats  # by side, the score of the worst partner that was listed

    def weigh(self, seams: Indices, scores: Floats) -> Floats:
        """Return by how much seams beat the worst listed partners of their sides."""
        return (self.last[seams[:, 0]] + self.last[seams[:, 1]]) / 2 - scores


class Matches:
    """Scores of seams: the cost less that of the two sides' runners-up, so below 0 is better than chance.

    Raw costs would favour smooth sides, which fit anything smooth.
    """

    def __init__(self, edges: Edges, progress: Progress = no_progress) -> None:
        self.edges = edges
        self.tile_count = len(edges.strips) // 4
        self.effort = 0  # scores tabulated so far, a measure of time that is the same on every machine
        self._costs, self._stored = model_seams(edges), None
        sides = np.arange(len(edges.strips))
        if len(sides) <= _MAX_STORED_SIDES:
            self._stored = np.empty((len(sides), len(sides)), np.float32)
            for chunk in chunks(sides):
                self._stored[chunk] = self._costs.table(chunk, sides)
        partners, costs = shortlist(self._cost_table, edges.strips[:, 0], sides, _CANDIDATES, progress)
        self._chance = _chance_costs(costs) / 2
        scores = costs - self._chance[partners] - self._chance[:, None]
        self.best = scores.min(axis=1)  # by side
        self.candidates = self._list(sides, partners, scores)

    def table(self, first: Indices, second: Indices) -> Floats:
        self.effort += len(first) * len(second) * (_UNSTORED_EFFORT if self._stored is None else 1)
        scores = self._cost_table(first, second)
        scores -= self._chance[first, None]
        scores -= self._chance[second]
        return scores

    def scores(self, seams: Indices) -> Floats:
        if self._stored is None:
            costs = np.concatenate([self._costs.pairs(*chunk.T) for chunk in chunks(seams)])
        else:
            costs = self._stored[seams[:, 0], seams[:, 1]]
        return costs - self._chance[seams[:, 0]] - self._chance[seams[:, 1]]

    def candidates_among(self, sides: Indices, count: int) -> Candidates:
        """Return the likeliest seams between some of the sides, about `count` for each."""
        return self._list(sides, *shortlist(self.table, self.edges.strips[:, 0], sides, count))

    def _cost_table(self, first: Indices, second: Indices) -> Floats:
        if self._stored is None:
            return self._costs.table(first, second)
        return self._stored[first].take(second, axis=1)

    def _list(self, sides: Indices, partners: Indices, scores: Floats) -> Candidates:
        last = np.zeros(4 * self.tile_count, np.float32)
        last[sides] = np.where(scores < FORBIDDEN / 2, scores, -FORBIDDEN).max(axis=1)
        # Ties with the last candidate are dropped, or a blank area would offer millions of seams and loops.
        rows, ranks = np.nonzero(scores < last[sides, None] - TIE)
        seams = np.sort(np.column_stack([sides[rows], partners[rows, ranks]]), axis=1)
        distinct = np.unique(seams @ [len(last), 1], return_index=True)[1]
        return Candidates(seams[distinct], scores[rows, ranks][distinct], last)


def _chance_costs(costs: Floats) -> Floats:
    """Average each side's runners-up. Among very few tiles, the worst possible partner stands in for them."""
    possible = costs < FORBIDDEN
    worst = np.where(possible, costs, costs[:, :1]).max(axis=1, keepdims=True)
    return np.where(possible, costs, worst)[:, _RUNNERS_UP].mean(axis=1) * possible[:, 0]
