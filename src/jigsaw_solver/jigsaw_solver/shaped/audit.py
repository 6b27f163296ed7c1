"""Taking a draft apart again, down to the cores that hold whatever order they were joined in."""

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.grid.board import Board, seams_of
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.indices import rank_by_side, side_after
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.matching.rivalry import against_rivals
from jigsaw_solver.shaped.draft import SURE, Draft, Rated

CHALLENGERS = 6  # for each neighbouring side of a place in doubt
BEYOND_DOUBT = 2 * SURE
PEELINGS = 4  # a piece taken out leaves its neighbours less sure
MAX_SUSPECT_SEAMS = 30


def keep_cores(partner: Indices, evidence: Evidence) -> Draft:
    """Return a draft of the pieces that are sure of their place, held together by well-held seams."""
    partner = partner.copy()
    for _ in range(PEELINGS):
        margins = _piece_margins(partner, evidence)
        unsure = np.repeat(margins < SURE, 4) & (partner >= 0)
        if not unsure.any():
            break
        partner[partner[unsure]] = partner[unsure] = -1
    seams = seams_of(partner)
    forest = Forest(len(margins))
    for first, second in seams[_well_held(partner, evidence)[seams[:, 0]]].tolist():
        forest.join(first, second)
    kept = seams_of(Board(forest).partner)
    return Draft(forest, Rated(kept, margins[kept >> 2].min(axis=1)).likeliest_first())


def suspect_pieces(draft: Draft, evidence: Evidence) -> set[int]:
    """Return the pieces on the seams that lag furthest behind some other seam of their sides."""
    rows = evidence.rows(seams_of(Board(draft.forest).partner))
    leads = against_rivals(evidence.seams, evidence.values)[rows]
    worst = np.argsort(leads)[: min(np.count_nonzero(leads < 0), MAX_SUSPECT_SEAMS)]
    return set((evidence.seams[rows[worst]] >> 2).ravel().tolist())


def _well_held(partner: Indices, evidence: Evidence) -> Flags:
    """Say for each side whether its seam has a sound loop at both ends, or a sure one and the border."""
    sides = np.arange(len(partner))
    values = np.where(partner < 0, -np.inf, _seam_values(sides, partner, evidence))
    walk = [sides]
    for _ in range(3):
        walk.append(side_after(np.maximum(partner[walk[-1]], 0), -1))
    # The loop at a side's end would part at its two weakest seams.
    at_end = np.sort(values[np.array(walk)], axis=0)[:2].sum(axis=0) - evidence.log_choices
    at_start = at_end[partner]
    ends_at_border = evidence.straight[side_after(sides, 1)] & evidence.straight[walk[1]]
    by_border = ends_at_border & (at_start > SURE)
    return (values > 0) & ((np.minimum(at_end, at_start) > 0) | by_border | by_border[partner])


def _piece_margins(partner: Indices, evidence: Evidence) -> Floats:
    """Return each piece's log odds of being in its place, against being a stray or swapped with another."""
    sides = np.arange(len(partner))
    support = _support_in(sides[::4] >> 2, sides[::4], partner, evidence)
    ranked = rank_by_side(evidence.seams, -evidence.values, evidence.side_count, CHALLENGERS)[partner]
    challengers = evidence.seams[ranked].sum(axis=2) - partner[:, None]
    valid = (ranked >= 0) & (partner >= 0)[:, None] & (challengers != sides[:, None])
    # No piece can do better in a place than the best challenger of each of its sides, so most need no trial.
    ceiling = np.where(valid, evidence.values[ranked], 0).max(axis=1).reshape(-1, 4).sum(axis=1)
    margins = support - np.maximum(ceiling, evidence.log_choices)
    contested = (margins < BEYOND_DOUBT) & (support - evidence.log_choices >= SURE)
    side, column = np.nonzero(valid & np.repeat(contested, 4)[:, None])
    swaps = np.unique(np.column_stack([side >> 2, side_after(challengers[side, column], -side)]), axis=0)
    against = evidence.log_choices - support
    np.logaddexp.at(against, swaps[:, 0], _swap_gains(swaps, support, partner, evidence))
    return np.where(contested, -against, margins)


def _swap_gains(swaps: Indices, support: Floats, partner: Indices, evidence: Evidence) -> Floats:
    """Return the evidence gained by each (piece, challenger's side in place of its side 0) swap."""
    gains = _support_in(swaps[:, 0], swaps[:, 1], partner, evidence) - support[swaps[:, 0]]
    hopeful = (gains > -BEYOND_DOUBT) & (swaps[:, 0] != swaps[:, 1] >> 2)
    ousted, other = swaps[hopeful, 0], swaps[hopeful, 1] >> 2
    in_return = [_support_in(other, 4 * ousted + turn, partner, evidence) for turn in range(4)]
    gains[hopeful] += np.max(in_return, axis=0, initial=0) - np.maximum(support[other], 0)
    return gains


def _support_in(places: Indices, first_sides: Indices, partner: Indices, evidence: Evidence) -> Floats:
    """Return the evidence for other pieces in these pieces' places, with the given sides in side 0's."""
    sides, neighbours = side_after(first_sides[:, None], np.arange(4)), partner.reshape(-1, 4)[places]
    return _seam_values(sides, neighbours, evidence).sum(axis=1)


def _seam_values(sides: Indices, partners: Indices, evidence: Evidence) -> Floats:
    values, met = np.zeros(sides.shape), partners >= 0
    values[met] = evidence.of(np.column_stack([sides[met], partners[met]]))
    return values
