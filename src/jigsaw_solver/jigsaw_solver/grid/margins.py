"""How sure each join on a grid is: its margin over the best alternative that lacks it."""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.grid.beam import HOLE
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.exchanges import OUTSIDE, find_exchanges
from jigsaw_solver.grid.filling import board_of, independent_changes, neighbouring_cells, seams_in
from jigsaw_solver.grid.refinement import leads
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.search.cuts import cut_margins, less_rivals
from jigsaw_solver.sides import partners_of, piece_of

_STRAY = 0.002  # the chance that a stray stands in for a missing piece
_LONE_HOLE = 0.05
# In nats, fitted to the parts of real boxes in benchmarks/subsets.py and the skies in benchmarks/solver.py.
_PRIOR_OFFSET, _EXCHANGE_OFFSET = -0.6, 1.0
_USUAL_COST, _USUAL_RUNNER_UP, _USUAL_LOOK_ALIKE = 10.0, -5.0, -1.5
_PER_COST, _PER_LOOK_ALIKE, _PER_FEWNESS, _FEW_SEAMS = 0.9, 1.5, 3.5, 30
_PER_RUNNER_UP, _PER_DEVIATION, _DEVIATIONS = 1.0, 2.3, (-2, 3)
_UNSHARED, _PER_BORDER = 3.4, 4.0
_LEAD_ASKED = (0.02, 0.2, 0.4), (-1.0, 1.0, 3.0)  # by the share of tiles that trail
_MISSING_WEIGHT = 10.0  # that discount is whole once a tenth of the partners are missing


def board_margins(evidence: Evidence, board: Board, trusted: float = 1.0) -> Floats:
    """Return the log odds of each seam, when pieces may be missing and a share of seams is trusted."""
    seams, count = board.seams, len(board.group)
    if not len(seams):
        return np.zeros(0)
    values = evidence.of(seams)  # first, as it may add to the seams that are known
    border = 4 * np.sqrt(count) if evidence.model.hides_border else evidence.straight.sum()
    present = min(2 * max(trusted * len(seams), 1) / max(4 * count - border, 1), 1)
    cost = float(np.log(count * (1 - present) / present + len(board.sizes))) + _PRIOR_OFFSET
    holders, missing = np.full(evidence.side_count, -1), min(_MISSING_WEIGHT * (1 - present), 1)
    holders[seams] = np.arange(len(seams))[:, None]
    others = board.partner[evidence.seams[:, 0]] != evidence.seams[:, 1]
    runners_up = evidence.best_by_side(others) - evidence.log_choices
    # Where the true piece is missing, a look-alike is unopposed. Sides that stay open show how well one fits.
    open_sides = board.is_open & ~evidence.straight
    look_alikes = np.quantile(np.append(runners_up[open_sides], -np.inf), 0.9, method="higher")
    caution = _PER_COST * (cost - _USUAL_COST) + _PER_FEWNESS * np.log1p(_FEW_SEAMS / len(seams))
    caution += _PER_LOOK_ALIKE * np.clip(look_alikes - _USUAL_LOOK_ALIKE, 0, 5)
    # It seldom fits as well as the typical true seam does, and its sides often have close rivals.
    misfits = evidence.misfits(seams)
    doubts = _PER_DEVIATION * np.clip((misfits - np.median(misfits)) / (misfits.std() + 0.5), *_DEVIATIONS)
    doubts += _PER_RUNNER_UP * (runners_up[seams].mean(axis=1) - _USUAL_RUNNER_UP).clip(min=0)
    # That the border runs on is no help against one from the border, where a die varies least.
    doubts += _PER_BORDER * evidence.model.log_prior(seams).clip(min=0) * evidence.straight.any()
    # A person's word or the box's picture rules it out.
    doubts[evidence.verdicts.log_ratios(piece_of(seams)) > 0] = -max(caution, 0)
    # It comes from a like part of the die and the print, so each seam after its first counts for less.
    shared = max(cost - _UNSHARED, 0) / 2
    cuts = cut_margins(
        piece_of(seams), values - missing * (doubts + shared), cost + missing * (caution - shared)
    )
    rivals = others & (evidence.values > cost)
    margins = less_rivals(cuts, holders[evidence.seams[rivals]], evidence.values[rivals] - cost)
    exchanges = find_exchanges(evidence, _side_by_side(board), board).margins(cost + _EXCHANGE_OFFSET)
    return np.minimum(margins, exchanges[piece_of(seams)].min(axis=1))


def filling_margins(evidence: Evidence, cells: Indices, tried: Sequence[Indices]) -> tuple[Board, Floats]:
    """Return a filled frame as a board, and the log odds of each of its seams if the frame is right."""
    board, places = board_of(cells, evidence.side_count // 4), _other_places(cells)
    exchanges = find_exchanges(evidence, np.pad(cells, 1, constant_values=OUTSIDE), board)
    by_side = np.repeat(exchanges.margins(np.log(places)), 4)
    seams, ends = seams_in(cells)
    for other in tried:
        partner = partners_of(seams_in(other)[0], evidence.side_count)
        lost = partner[seams[:, 0]] != seams[:, 1]
        if lost.any():
            losses = np.where(cells == other, np.inf, -independent_changes(evidence, cells, other))
            np.minimum.at(by_side, seams[lost, 0], losses.ravel()[ends[lost]].min(axis=1))
    margins = cut_margins(piece_of(board.seams), evidence.of(board.seams), np.log(places))
    return board, np.minimum(margins, by_side[board.seams].min(axis=1))


def outranked(evidence: Evidence, board: Board) -> Flags:
    """Say which tiles' seams are no better than their rivals, as in a smooth area that slid as a whole.

    No nearby alternative shows such a slide. The more tiles trail their rivals, the larger the lead asked.
    """
    ends, count = piece_of(board.seams).ravel(), len(board.group)
    lead = np.bincount(ends, leads(evidence, board.seams).repeat(2), count) / 4
    trailing = np.mean((lead < 0) & ~evidence.model.twins)
    return lead < np.interp(trailing, *_LEAD_ASKED)


def _other_places(cells: Indices) -> float:
    """Return the prior odds that a piece belongs where no exchange tries it, such as among holes."""
    holes, pairs = (cells < 0).ravel(), neighbouring_cells(cells.shape)[0]
    return float(_STRAY + _LONE_HOLE * holes.sum() + 4 * holes[pairs].all(axis=1).sum())


def _side_by_side(board: Board) -> Indices:
    """Lay all the groups in one array of cells, with holes between them."""
    at, widths = (board.cell - board.corners[board.group]).conj() + 2 + 2j, board.extents[:, 1] + 2
    rows, cols = at.imag.astype(np.intp), at.real.astype(np.intp)
    cells = np.full((rows.max() + 3, widths.sum() + 2), HOLE)
    cells[rows, cols + (widths.cumsum() - widths)[board.group]] = board.top
    return cells
