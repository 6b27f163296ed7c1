"""Taking a draft apart again, down to the cores that hold whatever order they were joined in."""

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_solver.board import Board
from jigsaw_solver.evidence import Evidence
from jigsaw_solver.forest import Forest
from jigsaw_solver.growth import SURE, Draft
from jigsaw_solver.loops import Indices, previous_side
from jigsaw_solver.odds import rank_by_side

CHALLENGERS = 6  # for each neighbouring side of a place in doubt
PEELINGS = 4


def keep_cores(draft: Draft, evidence: Evidence) -> Draft:
    """Return a draft of the pieces that are sure of their place, held together by seams with closed ends."""
    board = Board(draft.forest)
    partner = board.partner.copy()
    for _ in range(PEELINGS):
        margins = _piece_margins(partner, evidence)
        unsure = np.repeat(margins < SURE, 4) & (partner >= 0)
        if not unsure.any():
            break
        partner[partner[unsure]] = partner[unsure] = -1
    seams = board.seams()
    seams = seams[partner[seams[:, 0]] >= 0]
    cores = Draft(Forest(len(margins)))
    for first, second in seams[_ends_closed(partner, evidence)[seams].all(axis=1)].tolist():
        cores.forest.join(first, second)
    kept = Board(cores.forest).seams()
    cores.log_odds = dict(
        zip(map(tuple, kept.tolist()), margins[kept >> 2].min(axis=1).tolist(), strict=True)
    )
    return cores


def _ends_closed(partner: Indices, evidence: Evidence) -> Floats:
    """Say for each side whether the junction at its end is closed, by the border or by a loop that fits."""
    sides = np.arange(len(partner))
    values = _seam_values(sides, partner, evidence)
    walk, total, weakest, whole = sides, np.zeros(len(sides)), np.full(len(sides), np.inf), partner >= 0
    for _ in range(4):
        whole &= partner[walk] >= 0
        total, weakest = total + values[walk], np.minimum(weakest, values[walk])
        walk = previous_side(np.maximum(partner[walk], 0))
    border = (
        evidence.straight[previous_side(sides ^ 2)] & evidence.straight[previous_side(np.maximum(partner, 0))]
    )
    return (values > 0) & (border | whole & (total > 2 * evidence.log_choices))


def _piece_margins(partner: Indices, evidence: Evidence) -> Floats:
    """Return each piece's log odds of being in its place, against being a stray or swapped with another."""
    sides = np.arange(len(partner))
    values = _seam_values(sides, partner, evidence)
    support = values.reshape(-1, 4).sum(axis=1)
    ranked = rank_by_side(evidence.seams, -evidence.values, evidence.side_count, CHALLENGERS)[partner]
    challengers = evidence.seams[ranked].sum(axis=2) - partner[:, None]
    valid = (ranked >= 0) & (partner >= 0)[:, None] & (challengers != sides[:, None])
    # No piece can do better in a place than the best challenger of each of its sides.
    ceiling = np.where(valid, evidence.values[ranked], 0).max(axis=1).reshape(-1, 4).sum(axis=1)
    margins = support - np.maximum(ceiling, evidence.log_choices)
    contested = (margins < 2 * SURE) & (support - evidence.log_choices >= SURE)
    side, column = np.nonzero(valid & np.repeat(contested, 4)[:, None])
    rival = challengers[side, column]
    place, aligned = np.unique(np.column_stack([side >> 2, rival & ~3 | (rival - side) & 3]), axis=0).T
    gains = _support_in(place, aligned, partner, evidence) - support[place]
    hopeful = gains > -2 * SURE
    place, aligned, gains = place[hopeful], aligned[hopeful], gains[hopeful]
    other = aligned >> 2
    in_return = np.max([_support_in(other, 4 * place + turn, partner, evidence) for turn in range(4)], axis=0)
    gains += np.where(other == place, 0, np.maximum(in_return, 0) - np.maximum(support[other], 0))
    against = np.bincount(place, np.exp(np.minimum(gains, 50)), len(support))
    alone = np.exp(np.minimum(evidence.log_choices - support, 50))
    return np.where(contested, -np.log(against + alone + 1e-30), margins)


def _support_in(places: Indices, first_sides: Indices, partner: Indices, evidence: Evidence) -> Floats:
    """Return the evidence for other pieces in these pieces' places, with the given sides in side 0's."""
    around = np.arange(4)
    sides = first_sides[:, None] & ~3 | (first_sides[:, None] + around) & 3
    return (
        _seam_values(sides.ravel(), partner[4 * places[:, None] + around].ravel(), evidence)
        .reshape(-1, 4)
        .sum(axis=1)
    )


def _seam_values(sides: Indices, partners: Indices, evidence: Evidence) -> Floats:
    values, met = np.zeros(len(sides)), partners >= 0
    values[met] = evidence.of(np.column_stack([sides[met], partners[met]]))
    return values
