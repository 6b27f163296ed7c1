"""Groups on a grid, as the search sees them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.loops import Beliefs
from jigsaw_solver.grid.merges import try_merges
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.search.growth import Merges
from jigsaw_solver.search.posterior import merge_cost
from jigsaw_solver.sides import piece_of, rank_by_side

_PLAUSIBLE = 0.0  # the least evidence for a seam that may suggest a merge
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
        """Rate the merges that the likeliest open seams suggest, by all the seams that each would make."""
        evidence, is_open = self.evidence, self.board.is_open
        rows = np.flatnonzero((evidence.values > _PLAUSIBLE) & is_open[evidence.seams[:, 0]])
        if not len(rows := rows[is_open[evidence.seams[rows, 1]]]):
            return
        seams, values = evidence.seams[rows], evidence.values[rows]
        beliefs = Beliefs(self.board, seams, values - merge_cost(seams, values, len(self.seekers)))
        best = rank_by_side(seams, -beliefs.chances, evidence.side_count, _SUGGESTIONS)
        trials = try_merges(self.board, seams[np.unique(best[best >= 0])], evidence.straight, self.frames)
        seams, merge, count = trials.seams, trials.merge, len(trials.overruns)
        if count:
            scores = np.bincount(merge, evidence.of(seams)) + _OVERRUN * trials.overruns
            cost = merge_cost(seams, scores[merge], len(self.seekers))
            scores += np.bincount(merge, beliefs.context(seams))
            yield Merges(seams[np.searchsorted(merge, np.arange(count))], scores - cost, seams, merge)
