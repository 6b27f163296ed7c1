"""The nearest alternatives to an arrangement: one piece turned, replaced, or traded with another."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.solution import STEPS
from jigsaw_solver.grid.beam import HOLE
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.filling import board_of, border_scores
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.sides import piece_of, side_after

OUTSIDE = -2  # a cell beyond the frame
_CLOSE = 4.0  # a rival seam this near the present one suggests an exchange
_MAX_EXCHANGES = 12  # for each cell
_HOPELESS = 12.0  # a piece that fits a cell this much worse is no alternative
_ROUNDS = 6


@dataclass(frozen=True)
class Exchanges:
    """Cells are flat indices. One past the last stands for wherever a loose piece is."""

    cells: Indices  # (n, 2) the cell that is refilled, and the one that its new piece comes from
    tops: Indices  # (n, 2) what each then holds
    losses: Floats
    eviction_losses: Floats  # the same, if the piece that gives way is left loose
    evicts: Floats  # 1 where that leaves one more piece loose
    shortfalls: Floats  # how much worse the new piece fits the cell
    cell_of: Indices  # by piece

    def margins(self, cost: float) -> Floats:
        """Return each piece's least loss, when leaving a piece loose gains `cost`."""
        margins, crowds = np.full(
            (2, max(self.cell_of.max(), self.cells.max(initial=0)) + 1), [[np.inf], [-np.inf]]
        )
        losses = np.minimum(self.losses, self.eviction_losses - cost * self.evicts)
        np.minimum.at(margins, self.cells.ravel(), np.repeat(losses, 2))
        # A place that many pieces would fit may be that of a missing piece, however well its seams agree.
        np.logaddexp.at(crowds, self.cells[:, 0], -self.shortfalls)
        return np.minimum(margins, np.log(4 * len(self.cell_of)) - crowds - cost)[self.cell_of]


def exchanged(evidence: Evidence, cells: Indices) -> Indices:
    """Make the exchanges that improve a filled frame."""
    padded = np.pad(cells, 1, constant_values=OUTSIDE)
    around = np.array([(0, 0), *STEPS]) @ [padded.shape[1], 1]
    for _ in range(_ROUNDS):
        found = find_exchanges(evidence, padded, board_of(padded, evidence.side_count // 4))
        better = np.argsort(found.losses)[: np.count_nonzero(found.losses < -0.1)]
        touched: set[int] = set()
        for pair, tops in zip(found.cells[better], found.tops[better], strict=True):
            inside = pair < padded.size
            if touched.isdisjoint(changed := [*pair[inside], ~piece_of(tops[0])]):
                padded.flat[pair[inside]] = tops[inside]
                touched.update([*changed, *(pair[inside, None] + around).ravel()])
        if not touched:
            break
    return padded[1:-1, 1:-1]


def find_exchanges(evidence: Evidence, padded: Indices, board: Board) -> Exchanges:
    """Rate the exchanges that rival seams suggest, among cells that have a margin all round."""
    steps, flat = np.array(STEPS) @ [padded.shape[1], 1], np.append(padded, OUTSIDE)
    filled, nowhere = np.flatnonzero(flat >= 0), padded.size
    cell_of = np.full(len(board.group), nowhere)
    cell_of[piece_of(flat[filled])] = filled
    border = border_scores(evidence)

    def score(at: Indices, top: Indices, other_at: Indices, other_top: Indices) -> Floats:
        """Score a piece in a cell while another cell changes too. They share a seam between them."""
        near = (at[:, None] + steps).clip(max=nowhere)
        shared = near == other_at[:, None]
        beside = np.where(shared, other_top[:, None], flat[near])
        sides = side_after(top[:, None], np.arange(4))
        present = (top[:, None] >= 0) & (at[:, None] != nowhere)
        scores, meets = border[sides] * (beside == OUTSIDE) * present, (beside >= 0) & present
        seams = np.column_stack([sides[meets], side_after(beside, np.arange(4) + 2)[meets]])
        scores[meets] = evidence.of(seams) / (1 + shared[meets])
        return scores.sum(axis=1)

    own = np.full(evidence.side_count, 0.0)
    own[board.seams] = evidence.of(board.seams)[:, None]
    both = np.concatenate([evidence.seams, evidence.seams[:, ::-1]])
    lead = np.tile(evidence.values, 2) - own[both[:, 0]]
    close = np.flatnonzero((lead > -_CLOSE) & (cell_of[piece_of(both[:, 0])] != nowhere))
    close = close[np.argsort(-lead[close])]
    (side, rival), leads = both[close].T, lead[close]
    at, top = cell_of[piece_of(side)] + steps[board.facing[side]], side_after(rival, 2 - board.facing[side])
    keys, best, votes = np.unique(at * evidence.side_count + top, return_index=True, return_counts=True)
    at, top = np.divmod(keys, evidence.side_count)
    # To fit an enclosed cell, a piece must be a rival on several of its sides, or the best on one.
    neighbours = (flat[(at[:, None] + steps).clip(max=nowhere)] >= 0).sum(axis=1)
    useful = (flat[at] != OUTSIDE) & (flat[at] != top) & ((2 * votes >= neighbours) | (leads[best] > 0))
    order = np.flatnonzero(useful)[np.lexsort((best[useful], -votes[useful], at[useful]))]
    order = order[np.arange(len(order)) - np.searchsorted(at[order], at[order]) < _MAX_EXCHANGES]
    at, top = at[order], top[order]

    source = cell_of[piece_of(top)]
    source[(source == at) | (board.sizes[board.group[piece_of(top)]] == 1)] = nowhere
    fits = score(at, top, source, np.full(len(at), HOLE))
    near = score(at, flat[at], source, flat[source]) - fits < _HOPELESS
    at, top, source, fits = at[near], top[near], source[near], fits[near]
    present, tops = flat[at], evidence.model.tops
    before = score(at, present, source, flat[source]) + score(source, flat[source], at, present)
    ways = [side_after(present, turns) for turns in range(4)] if tops is None else [present]
    moved = [np.where(present == HOLE, HOLE, way) for way in ways]
    after = np.array([score(at, top, source, way) + score(source, way, at, top) for way in moved])
    back = np.choose(after.argmax(axis=0), moved)
    return Exchanges(
        np.column_stack([at, source]),
        np.column_stack([top, back]),
        before - after.max(axis=0),
        before - fits,
        1.0 * ((present != HOLE) & (flat[source] >= 0)),
        score(at, present, source, flat[source]) - fits,
        cell_of,
    )
