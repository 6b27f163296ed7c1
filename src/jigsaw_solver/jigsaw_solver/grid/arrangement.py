"""Groups on a grid, as the search sees them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.loops import find_loops
from jigsaw_solver.grid.merges import try_merges
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.search.growth import Merges
from jigsaw_solver.search.posterior import merge_cost
from jigsaw_solver.sides import piece_of, rank_by_side

_PLAUSIBLE = -2.0  # the least evidence for a seam that may suggest a merge
_SUGGESTIONS = 6  # for each side
_MORE_PARTNERS = 12
_WORTH_WIDENING = 0.8  # the share of open sides that is left, since they were last searched
_OVERRUN = -4.0  # the evidence against reaching beyond one straight side


@dataclass(frozen=True)
class GridArrangement:
    evidence: Evidence
    board: Board
    frames: tuple[Grid, ...] = ()  # a group must fit one of them
    searched: float = np.inf  # how many sides were open when their partners were last looked for

    @classmethod
    def loose(cls, evidence: Evidence) -> "GridArrangement":
        count = evidence.side_count
        return cls(evidence, Board.loose(count // 4, evidence.model.tops), searched=count)

    @property
    def pairs(self) -> Indices:
        return piece_of(self.board.seams)

    @property
    def values(self) -> Floats:
        return self.evidence.of(self.board.seams)

    @cached_property
    def seekers(self) -> Indices:
        """The open sides that should have a partner."""
        return np.flatnonzero(self.board.is_open & ~self.evidence.straight)

    def merges(self) -> Iterator[Merges]:
        if len(self.board.sizes) > 1:
            yield from self._rate()
            if len(self.seekers) < _WORTH_WIDENING * self.searched:
                self.evidence.widen(self.seekers, _MORE_PARTNERS)
                object.__setattr__(self, "searched", len(self.seekers))
                yield from self._rate()

    def merged(self, seams: Indices) -> "GridArrangement | None":
        board = self.board.joined(seams, self.frames)
        return replace(self, board=board) if board else None

    def split(self, kept: Flags) -> "GridArrangement":
        return replace(self, board=self.board.split(kept))

    def score(self, other: "GridArrangement") -> float:
        groups = len(self.board.sizes) - len(other.board.sizes)
        return float(self.values.sum() - other.values.sum() + groups * np.log(len(self.seekers) + 1))

    def _rate(self) -> Iterator[Merges]:
        """Rate merges by the seams that they make, and then also by the 2×2 loops that they would begin."""
        evidence, suggested = self.evidence, self._suggestions()
        trials = try_merges(self.board, suggested, evidence.straight, self.frames)
        seams, merge, count = trials.seams, trials.merge, len(trials.overruns)
        scores = np.bincount(merge, evidence.of(seams), count) + _OVERRUN * trials.overruns
        cost = merge_cost(seams, scores[merge], len(self.seekers))
        merges = Merges(seams[np.searchsorted(merge, np.arange(count))], scores - cost, seams, merge)
        yield merges
        support = np.zeros(count)
        np.maximum.at(support, merge, self._loop_gains(suggested, seams, cost))
        if support.any():
            yield replace(merges, gains=merges.gains + support)

    def _suggestions(self) -> Indices:
        evidence, is_open = self.evidence, self.board.is_open
        rows = np.flatnonzero((evidence.values > _PLAUSIBLE) & is_open[evidence.seams[:, 0]])
        rows = rows[is_open[evidence.seams[rows, 1]]]
        best = rank_by_side(evidence.seams[rows], -evidence.values[rows], evidence.side_count, _SUGGESTIONS)
        return evidence.seams[rows[np.unique(best[best >= 0])]]

    def _loop_gains(self, suggested: Indices, wanted: Indices, cost: float) -> Floats:
        """Return what each wanted seam's best loop of three or four groups gains after that seam is made."""
        on_rim = (
            np.bincount(piece_of(np.flatnonzero(self.board.is_open)), minlength=len(self.board.group)) > 0
        )
        seams = np.concatenate([suggested, self.board.seams[on_rim[self.pairs].all(axis=1)]])
        loops = find_loops(seams)
        loops = loops[(loops < len(suggested)).sum(axis=1) >= 3]
        is_new = loops < len(suggested)
        gains = (self.evidence.of(seams)[loops] - cost) * is_new
        # The seam that closes a loop is no choice. Without a seam, all but the weakest other could be made.
        least = np.sort(np.where(is_new, gains, np.inf), axis=1)
        weakest = np.where(gains == least[:, :1], least[:, 1:2], least[:, :1])
        losses = np.minimum(gains, 0)
        extra = cost + losses.sum(axis=1, keepdims=True) - losses + np.maximum(weakest, 0)
        best = np.zeros(len(seams) + 1)
        np.maximum.at(best, loops.ravel(), extra.ravel())
        keys, sought = (np.sort(each) @ [self.evidence.side_count, 1] for each in (suggested, wanted))
        order = np.append(np.argsort(keys), -1)
        at = order[np.searchsorted(keys[order[:-1]], sought)]
        return np.where(np.append(keys, -1)[at] == sought, best[at], 0)
