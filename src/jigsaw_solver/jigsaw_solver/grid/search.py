"""Assembling four-sided pieces: grow, learn from the sure seams, and fill the frame of a whole box."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.arrangement import GridArrangement
from jigsaw_solver.grid.beam import EMPTY, HOLE
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.evolution import evolve, is_worth_evolving
from jigsaw_solver.grid.filling import border_scores, cell_scores, complete
from jigsaw_solver.grid.frames import extent, holds, is_whole_box, likely_grids, ways_round
from jigsaw_solver.grid.margins import board_margins, filling_margins
from jigsaw_solver.grid.refinement import fill_frame, refine
from jigsaw_solver.matching.evidence import DAMAGED, Evidence
from jigsaw_solver.matching.model import SeamModel
from jigsaw_solver.search.growth import grow, repair
from jigsaw_solver.search.posterior import SURE
from jigsaw_solver.sides import piece_of
from jigsaw_solver.verdicts import NO_VERDICTS, Verdicts

_FEW_PIECES = 16  # for which a beam search tries nearly everything
_WORTH_LEARNING, _ELIMINATES = 0.5, 0.8  # shares of a filled frame's seams that are sure
_FEW_HOLES = 0.06  # of the cells, and one more, among which a look-alike still finds its own place
_AMONG_HOLES = 2.5  # in nats, what elimination is then discounted by
_CROSSED = 0.3  # of seams, the least share that a grid has in groups of more than one row
_PASSES = 3
_PROGRESS = 1.03  # the growth in seams that earns another pass
_FEW_SEAMS = 8  # too few to learn from
_MOSTLY = 0.8  # of a given grid's pieces, from which its frame is filled


@dataclass(frozen=True)
class GridSolution:
    evidence: Evidence
    board: Board  # the best guess
    margins: Floats  # the log odds of its seams
    cells: Indices | None = None  # the same as a filled frame, if it is one

    @cached_property
    def sure(self) -> Board:
        return self.board.split(self.margins >= SURE)

    @property
    def score(self) -> float:
        return float(self.evidence.of(self.board.seams).sum())

    @property
    def sure_share(self) -> float:
        """The share of seams that are sure, in which one doubtful piece does not sway a small frame."""
        is_twin = self.evidence.model.twins[piece_of(self.board.seams)].any(axis=1)
        return 1 - np.count_nonzero((self.margins < SURE) & ~is_twin) / (len(self.margins) + 4)

    def margins_of(self, seams: Indices) -> Floats:
        by_side = np.full(self.evidence.side_count, -np.inf)
        by_side[self.board.seams] = self.margins[:, None]
        return np.where(self.board.partner[seams[:, 0]] == seams[:, 1], by_side[seams[:, 0]], -np.inf)

    @property
    def is_settled(self) -> bool:
        board = self.sure
        return len(board.sizes) == 1 and math.prod(extent(board)) == len(board.group)


def assemble(
    model: SeamModel,
    grid: Grid | None,
    must_guess: bool,
    progress: Progress,
    verdicts: Verdicts = NO_VERDICTS,
) -> GridSolution:
    """With `must_guess`, a given grid is filled even where the pieces do not bear that out."""
    progress("Matching", 0, 1)
    evidence = Evidence(model, is_whole_box(model, grid), verdicts)
    if (
        grid
        and math.prod(grid) <= evidence.side_count // 4 <= _FEW_PIECES
        and (small := _beam_only(evidence, grid))
    ):
        return small
    least = -np.inf if must_guess else SURE / 2  # the log odds of the seams that are learnt from
    loose = GridArrangement.loose(evidence)
    grown = _grow(loose.merged(verdicts.earlier_seams) or loose)
    grown = _learning(grown, lambda last, better: _grow(GridArrangement(better, last.sure)), least)
    upright, count = model.tops is not None, len(grown.board.group)
    is_given = grid is not None and holds(ways_round(grid, upright), grown.sure)
    if is_given and grid:
        grids = [grid] if must_guess or count >= _MOSTLY * math.prod(grid) else []
    else:
        grids = [] if _only_rows(grown.sure) else likely_grids(model, grown.sure, grown.board)
    if not grids or (grown.is_settled and sorted(extent(grown.sure)) in map(sorted, grids)):
        return grown
    progress("Filling the frame", 0, 1)
    evidence, rng = grown.evidence, np.random.default_rng(0)

    def fill(evidence: Evidence, fillings: Indices) -> GridSolution:
        frames = ways_round(fillings.shape[1:], upright)
        cells, tried = refine(GridArrangement(evidence, grown.sure, frames), fillings, rng, progress)
        return GridSolution(evidence, *filling_margins(evidence, cells, tried), cells)

    starts = [fill_frame(GridArrangement(evidence, grown.sure, ways_round(g, upright)), rng) for g in grids]
    first, *others = sorted(starts, key=lambda each: -cell_scores(evidence, each[0]).sum())
    filled = fill(evidence, first)
    for start in others if filled.score < grown.score else ():
        rival = fill(evidence, start)
        filled = max(filled, rival, key=lambda each: cell_scores(evidence, np.asarray(each.cells)).sum())
    # A wrong frame, as round two boxes or half of one, forces more misfits than one damaged piece does.
    if filled.score - grown.score < 4 * DAMAGED and not (must_guess and is_given):
        return grown
    if must_guess and is_worth_evolving(evidence, cells := np.asarray(filled.cells)):
        filled = fill(evidence, evolve(evidence, cells, ways_round(cells.shape, upright), rng, progress))
    if filled.sure_share > _WORTH_LEARNING and len(filled.sure.seams) > _PROGRESS * len(grown.sure.seams):
        filled = _learning(filled, lambda last, better: fill(better, np.array([last.cells])), least)
    filled = _tempered(filled, grown)
    return filled if must_guess or len(filled.sure.seams) >= len(grown.sure.seams) else grown


def refilled(filled: GridSolution, model: SeamModel) -> GridSolution:
    """Try a filled frame again with a better model."""
    assert filled.cells is not None
    seams, rng = filled.sure.seams, np.random.default_rng(0)
    evidence = filled.evidence.remeasured(model.adapted(seams), seams)
    cells, tried = refine(
        GridArrangement(evidence, filled.sure, (filled.cells.shape,)), filled.cells[None], rng, no_progress
    )
    return _tempered(GridSolution(evidence, *filling_margins(evidence, cells, tried), cells), filled)


def _only_rows(board: Board) -> bool:
    """Say whether many pieces join, but seldom in two directions, as in a cut with no grid."""
    crossed = (board.extents.min(axis=1) > 1)[board.group[piece_of(board.seams[:, 0])]]
    return len(crossed) > 2 * _FEW_SEAMS and crossed.mean() < _CROSSED


def _tempered(filled: GridSolution, earlier: GridSolution) -> GridSolution:
    """Elimination is only as good as the rest of the frame. With many holes or doubts, seams hold alone."""
    holes = np.asarray(filled.cells) == HOLE
    eliminates = filled.sure_share >= _ELIMINATES and holes.sum() <= 1 + _FEW_HOLES * holes.size
    if eliminates and not holes.any():
        return filled
    alone = board_margins(filled.evidence, filled.board, filled.sure_share)
    alone = np.maximum(alone, earlier.margins_of(filled.board.seams))
    if eliminates:
        alone = np.maximum(alone, filled.margins - _AMONG_HOLES)
    return replace(filled, margins=np.minimum(filled.margins, alone))


def _beam_only(evidence: Evidence, grid: Grid) -> GridSolution | None:
    """Fill a small frame at once. None unless all is sure, and nothing suggests a puzzle that goes on."""
    cells, *tried = complete(evidence, np.full(grid, EMPTY), np.random.default_rng(0))
    board, margins = filling_margins(evidence, cells, tried[:1])
    outer = np.flatnonzero(board.is_open & (board.group == 0).repeat(4))
    if not len(margins) or margins.min() < SURE or border_scores(evidence)[outer].any():
        return None
    partners = evidence.best_by_side(board.is_open[evidence.seams].all(axis=1))[outer]
    goes_on = np.count_nonzero(partners > np.median(evidence.of(board.seams))) >= min(grid)
    return None if goes_on else GridSolution(evidence, board, margins, cells)


def _grow(start: GridArrangement) -> GridSolution:
    board = repair(grow(start)).board
    return GridSolution(start.evidence, board, board_margins(start.evidence, board))


def _learning(
    outcome: GridSolution, again: Callable[[GridSolution, Evidence], GridSolution], least: float
) -> GridSolution:
    """Learn from the likely seams and try again, for as long as that makes more of them."""
    known = _FEW_SEAMS
    for _ in range(_PASSES):
        evidence, likely = outcome.evidence, outcome.board.seams[outcome.margins > least]
        if outcome.is_settled or len(likely) < _PROGRESS * known:
            break
        if (model := evidence.model.adapted(likely)) is evidence.model:
            evidence.learn(likely)
        else:
            evidence = evidence.remeasured(model, likely)
        outcome, known = again(outcome, evidence), len(likely)
    return outcome
