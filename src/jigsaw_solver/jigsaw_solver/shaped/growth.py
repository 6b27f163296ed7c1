"""Joining groups whose odds beat every rival's, by merges and by closed loops, round after round."""

from dataclasses import dataclass, replace

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.board import Board, seams_of
from jigsaw_solver.grid.indices import rank_by_side
from jigsaw_solver.grid.loops import find_loops
from jigsaw_solver.matching.evidence import MISFLAGGED, Evidence
from jigsaw_solver.matching.rivalry import against_rivals, posterior_log_odds
from jigsaw_solver.shaped.draft import SURE, Draft, Rated
from jigsaw_solver.shaped.merges import find_merges

LIKELY = 1.0  # the log odds at which a gamble closes a loop
LONG_SHOT = -3.0  # and makes a merge
BOLD_SHARE = 0.25  # of the possible merges, the best share that is risked in one round
SHAKE = 1.5  # the largest error added to a seam's evidence in a gamble
PLAUSIBLE = -2.0  # the least evidence for a seam that may suggest a merge
SUGGESTIONS = 8  # for each side


@dataclass(frozen=True)
class Grower:
    evidence: Evidence
    grid: Grid | None
    phases: Floats | None = None  # (sides,) random numbers, from which each seam's error follows

    def grow(self, draft: Draft) -> None:
        """Make every join that is sure."""
        while True:
            board = Board(draft.forest)
            if not (
                draft.join_from(SURE, self.rate_merges(board))
                or draft.join_from(SURE, self.rate_loops(board))
            ):
                return

    def gamble(self, start: Draft, rng: np.random.Generator) -> Draft:
        """Go on past the sure joins, a few of the best at a time, on evidence shaken by random errors."""
        draft = start.copy()
        shaken = replace(self, phases=rng.uniform(0, 1000, self.evidence.side_count))
        draft.join_from(LIKELY, shaken.rate_loops(Board(draft.forest)))
        while len((rated := shaken.rate_merges(Board(draft.forest)).at_least(LONG_SHOT)).seams):
            draft.join_from(min(SURE, float(np.quantile(rated.log_odds, 1 - BOLD_SHARE))), rated)
        return draft

    def rate_merges(self, board: Board) -> Rated:
        """Return the seams of every possible merge, each with its merge's log odds."""
        merges = find_merges(board, self._suggestions(board), self.evidence.straight, self.grid)
        merge, count = merges.merge, len(merges.trespass)
        repeated = 1 - 1 / np.bincount(merge)[merge]
        values = self._values(merges.seams) - repeated * self.evidence.kinship(merges.seams)
        scores = np.bincount(merge, values, count) + MISFLAGGED * merges.trespass
        weakest = np.full(count, np.inf)
        np.minimum.at(
            weakest, merge, posterior_log_odds(merges.seams, scores[merge], self._open_count(board))
        )
        return Rated(merges.seams, weakest[merge])

    def rate_loops(self, board: Board) -> Rated:
        """Return the seams of each 2×2 loop of three or four groups, with the loop's log odds."""
        suggested, made = self._suggestions(board), seams_of(board.partner)
        on_rim = board.is_open.reshape(-1, 4).sum(axis=1) > 0
        seams = np.concatenate([suggested, made[on_rim[made >> 2].all(axis=1)]])
        loops = find_loops(seams)
        loops = loops[(loops < len(suggested)).sum(axis=1) >= 3]
        is_new, choices = loops < len(suggested), np.log(self._open_count(board))
        alone = self._values(seams) - choices
        # The seam that closes a loop is no choice, so its evidence comes free.
        gains = alone[loops] * is_new
        scores = gains.sum(axis=1) + choices - self.evidence.kinship(seams)[loops].mean(axis=1)
        # A seam is as good as its best loop, and competes with the other seams of its sides.
        support = alone.copy()
        np.maximum.at(support, loops, scores[:, None])
        log_odds = np.append(against_rivals(suggested, support[: len(suggested)]), np.full(len(made), np.inf))
        # A loop must also beat the best two halves that it could be cut into.
        halves = np.sort(np.where(is_new, np.maximum(gains, 0), np.inf), axis=1)[:, 2:]
        uncut = scores - np.where(np.isfinite(halves), halves, 0).sum(axis=1)
        return Rated(
            seams[loops].reshape(-1, 2), np.repeat(np.minimum(log_odds[loops].min(axis=1), uncut), 4)
        )

    def _values(self, seams: Indices) -> Floats:
        values = self.evidence.of(seams)
        return values if self.phases is None else values + SHAKE * np.sin(self.phases[seams].prod(axis=1))

    def _open_count(self, board: Board) -> int:
        return max(int((board.is_open & ~self.evidence.straight).sum()), 2)

    def _suggestions(self, board: Board) -> Indices:
        evidence = self.evidence
        rows = np.flatnonzero((evidence.values > PLAUSIBLE) & board.is_open[evidence.seams].all(axis=1))
        best = rank_by_side(evidence.seams[rows], -evidence.values[rows], evidence.side_count, SUGGESTIONS)
        return evidence.seams[rows[np.unique(best[best >= 0])]]
