"""Belief propagation over open seams: a side has one partner, and four seams close a loop at each junction.

Four wrong matches rarely close a loop, so this tells true seams from chance where no single seam is sure.
"""

import numpy as np
from scipy import sparse

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.grid.board import Board
from jigsaw_solver.sides import side_after

_ROUNDS, _MATCHING_ROUNDS = 3, 3
_NEGLIGIBLE = 0.01  # a seam's probability
_UNSEEN = 0.03  # the chance that a true loop has a seam that is no candidate
_RIVALS_WEIGHT = 0.5  # merges are also set against each other afterwards


class Beliefs:
    def __init__(self, board: Board, seams: Indices, log_odds: Floats) -> None:
        """Propagate between candidate seams, which have these log odds on their own."""
        self._board, self._choices, count = board, len(np.unique(seams)), len(board.partner)
        # Crossing a seam and turning to the previous side walks round a junction; four such steps come home.
        (start, crossed), made = _both_ways(seams), np.flatnonzero(~board.is_open)
        steps = np.append(start, made), side_after(np.append(crossed, board.partner[made]), -1)
        odds, support = np.tile(np.exp(log_odds.clip(max=25)), 2), np.zeros(len(start))
        for _ in range(_ROUNDS):
            # What a junction said of a seam is not told back to it, so each way is weighed by the other end.
            chances = _matched(start, crossed, odds * np.exp(np.roll(support, len(seams))))[0]
            chances = np.append(chances * (chances > _NEGLIGIBLE), np.ones(len(made)))
            step = sparse.csr_matrix((chances, steps), (count, count), np.float32)
            step.eliminate_zeros()
            self._walks = step @ (step @ step)
            self._walks.sum_duplicates()  # which sorts it, for a quick look-up
            self._broken = (1 - self._walks @ np.ones(count)).clip(min=0)
            support = (support + self._at_junctions(start, crossed)) / 2
        chances, offers = _matched(start, crossed, odds * np.exp(support + np.roll(support, len(seams))))
        self.chances = chances[: len(seams)]
        self._offers = sparse.csr_matrix((offers, (start, crossed)), (count, count))

    def context(self, seams: Indices) -> Floats:
        """Return what its open junctions add to each seam's evidence, less what its rivals take away."""
        partner, (start, crossed) = self._board.partner, _both_ways(seams)
        # Where two made seams lie at a junction, the merge's own seams close its loop.
        ahead, behind = partner[side_after(start, 1)], partner[side_after(crossed, -1)]
        made = (ahead >= 0) * (1 + (partner[side_after(ahead, 1)] >= 0))
        made += (behind >= 0) * (1 + (partner[side_after(behind, -1)] >= 0))
        rivals = np.ravel(self._offers.sum(axis=1))[start] - np.ravel(self._offers[start, crossed])
        ends = self._at_junctions(start, crossed) * (made < 2) - _RIVALS_WEIGHT * np.log1p(rivals.clip(min=0))
        return ends.reshape(2, -1).sum(axis=0)

    def _at_junctions(self, start: Indices, crossed: Indices) -> Floats:
        after = side_after(crossed, -1)
        return np.log(_UNSEEN + self._broken[after] + self._choices * np.ravel(self._walks[after, start]))


def _both_ways(seams: Indices) -> Indices:
    return np.concatenate([seams, seams[:, ::-1]]).T


def _matched(first: Indices, second: Indices, odds: Floats) -> tuple[Floats, Floats]:
    """Return each pair's probability when no side has two partners, and its odds for its first side."""
    rivals = np.ones((2, len(odds)))
    for _ in range(_MATCHING_ROUNDS):
        for end, sides in enumerate((first, second)):
            offers = odds / rivals[1 - end]
            rivals[end] = 1 + (np.bincount(sides, offers)[sides] - offers).clip(min=0)
    return odds / (odds + rivals.prod(axis=0)), odds / rivals[1]
