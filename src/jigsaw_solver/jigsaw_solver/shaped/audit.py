"""Taking a draft apart again, down to the cores that hold whatever order they were joined in."""

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.grid.board import Board, seams_of
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.indices import side_after
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.matching.rivalry import against_rivals
from jigsaw_solver.shaped.draft import BEYOND_DOUBT, SURE, Draft, Rated
from jigsaw_solver.shaped.places import Challengers, own_values, swap_gains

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


def suspect_pieces(draft: Draft, evidence: Evidence, lag: float) -> set[int]:
    """Return the pieces on seams that lag their rivals most, by over `lag`, and those that lean on them."""
    partner = Board(draft.forest).partner
    rows = evidence.rows(seams_of(partner))
    leads = against_rivals(evidence.seams, evidence.values)[rows]
    worst = np.argsort(leads)[: min(np.count_nonzero(leads < -lag), MAX_SUSPECT_SEAMS)]
    suspect = np.isin(np.arange(len(partner) // 4), evidence.seams[rows[worst]] >> 2)
    joined = (partner >= 0).reshape(-1, 4)
    shaken = joined & suspect[partner >> 2].reshape(-1, 4)
    leaning = shaken.any(axis=1) & ((joined & ~shaken).sum(axis=1) < 2)
    return set(np.flatnonzero(suspect | leaning).tolist())


def _well_held(partner: Indices, evidence: Evidence) -> Flags:
    """Say for each side whether its seam has a sound loop at both ends, or a sure one and the border."""
    sides = np.arange(len(partner))
    values = np.where(partner < 0, -np.inf, own_values(partner, evidence).ravel())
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
    support, challengers = own_values(partner, evidence).sum(axis=1), Challengers.of(partner, evidence)
    # No piece can do better in a place than the best challenger of each of its sides, so most need no trial.
    ceiling = challengers.values.max(axis=1, initial=0).reshape(-1, 4).sum(axis=1)
    margins = support - np.maximum(ceiling, evidence.log_choices)
    contested = (margins < BEYOND_DOUBT) & (support - evidence.log_choices >= SURE)
    swaps = challengers.swaps(np.repeat(contested, 4)[:, None])
    against = evidence.log_choices - support
    np.logaddexp.at(against, swaps[:, 0], swap_gains(swaps, support, partner, evidence))
    return np.where(contested, -against, margins)
