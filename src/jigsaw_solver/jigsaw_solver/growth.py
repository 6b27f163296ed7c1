"""Joining groups whose odds beat every rival's: closed loops first, then merges round after round."""

from dataclasses import dataclass, field

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_solver.board import Board
from jigsaw_solver.evidence import MISFLAGGED, Evidence
from jigsaw_solver.forest import Forest, Seam
from jigsaw_solver.loops import Indices, find_loops
from jigsaw_solver.odds import rank_by_side
from jigsaw_solver.rivalry import against_rivals, posterior_log_odds

SURE = 4.6  # log odds of 99 to 1
PLAUSIBLE = -2.0  # the least evidence for a seam that may suggest a merge
SUGGESTIONS = 8  # for each side
BOLD_SHARE = 0.25  # of the unsure merges, the best share that is risked in one round


@dataclass
class Draft:
    """A solution in the making."""

    forest: Forest
    log_odds: dict[Seam, float] = field(default_factory=dict)  # of each seam made, the lower side first

    def join_agreed(self, seams: Indices, log_odds: Floats) -> bool:
        """Make the seams, likeliest first, but none that would bring about a seam outside the list."""
        order = np.argsort(-log_odds, kind="stable")
        listed = zip(np.sort(seams[order], axis=1).tolist(), log_odds[order].tolist(), strict=True)
        agreed: dict[Seam, float] = {}
        for (low, high), odds in listed:
            agreed.setdefault((low, high), odds)
        before = len(self.log_odds)
        for seam, odds in agreed.items():
            made = [(min(contact), max(contact)) for contact in self.forest.contacts(*seam) or ()]
            if made and all(contact in agreed for contact in made):
                self.forest.join(*seam)
                self.log_odds |= dict.fromkeys(made, odds)
        return len(self.log_odds) > before


@dataclass(frozen=True)
class Grower:
    evidence: Evidence
    grid: tuple[int, int] | None

    def grow(self, draft: Draft) -> None:
        """Make every join that is sure."""
        while True:
            while draft.join_agreed(*_at_least(SURE, *self.rate_merges(Board(draft.forest)))):
                pass
            if not self.close_loops(draft, SURE):
                return

    def gamble(self, draft: Draft, rng: np.random.Generator, daring: float) -> None:
        """Go on past the sure joins, a few of the best at a time. `daring` is the noise on their odds."""
        self.close_loops(draft, 1.0)
        while True:
            seams, log_odds = self.rate_merges(Board(draft.forest), rng, daring)
            seams, log_odds = _at_least(-3.0, seams, log_odds)
            unsure = log_odds[log_odds < SURE]
            bar = (
                SURE
                if 2 * len(unsure) < len(log_odds) or not len(unsure)
                else np.quantile(unsure, 1 - BOLD_SHARE)
            )
            if not draft.join_agreed(
                *_at_least(
                    min(bar, max(log_odds.max(initial=-9) - 1e-9, -9)) if bar < SURE else bar, seams, log_odds
                )
            ):
                return

    def close_loops(self, draft: Draft, bar: float) -> bool:
        """Join the 2×2 loops whose log odds against other loops at the same corners reach the bar."""
        board = Board(draft.forest)
        suggested = self._suggestions(board)
        made = board.seams()
        made = made[board.is_open.reshape(-1, 4).any(axis=1)[made >> 2].all(axis=1)]
        seams = np.concatenate([suggested, made])
        loops = find_loops(seams)
        is_new = loops < len(suggested)
        loops, is_new = loops[is_new.sum(axis=1) >= 3], is_new[is_new.sum(axis=1) >= 3]
        values = self.evidence.of(seams)
        choices = np.log(max((board.is_open & ~self.evidence.straight).sum(), 2))
        scores = ((values[loops] - choices) * is_new).sum(axis=1) + choices
        # A seam is as good as its best loop, and competes with the other seams of its sides.
        support = np.full(len(seams), -np.inf)
        np.maximum.at(support, loops[is_new], np.broadcast_to(scores[:, None], loops.shape)[is_new])
        used = np.flatnonzero(np.isfinite(support))
        log_odds = np.full(len(seams), np.inf)
        log_odds[used] = against_rivals(seams[used], np.maximum(support, values - choices)[used])
        loop_odds = np.minimum(log_odds[loops].min(axis=1), scores)
        return draft.join_agreed(*_at_least(bar, seams[loops].reshape(-1, 2), np.repeat(loop_odds, 4)))

    def rate_merges(
        self, board: Board, rng: np.random.Generator | None = None, daring: float = 0.0
    ) -> tuple[Indices, Floats]:
        """Return the seams of every possible merge, each with its merge's log odds."""
        merges = board.merges(self._suggestions(board), self.evidence.straight, self.grid)
        count = len(merges.trespass)
        scores = (
            np.bincount(merges.merge, self.evidence.of(merges.seams), count) + MISFLAGGED * merges.trespass
        )
        if rng is not None:
            scores += daring * rng.normal(size=count)
        open_count = max((board.is_open & ~self.evidence.straight).sum(), 2)
        log_odds = posterior_log_odds(merges.seams, scores[merges.merge], open_count)
        weakest = np.full(count, np.inf)
        np.minimum.at(weakest, merges.merge, log_odds)
        return merges.seams, weakest[merges.merge]

    def _suggestions(self, board: Board) -> Indices:
        evidence = self.evidence
        rows = np.flatnonzero((evidence.values > PLAUSIBLE) & board.is_open[evidence.seams].all(axis=1))
        best = rank_by_side(evidence.seams[rows], -evidence.values[rows], evidence.side_count, SUGGESTIONS)
        return evidence.seams[rows[np.unique(best[best >= 0])]]


def _at_least(bar: float, seams: Indices, log_odds: Floats) -> tuple[Indices, Floats]:
    return seams[log_odds >= bar], log_odds[log_odds >= bar]
