"""Taking out pieces that stand in for a missing look-alike.

Such a piece has no rival for its place, since the right one is absent. It gives itself away by fitting as
well against the sides that it leaves open where it truly belongs, by having look-alikes of its own, or by a
shape and print that repeat from cell to cell.
"""

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.grid.assembly import extent
from jigsaw_solver.grid.board import Board, seams_of
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.indices import side_after
from jigsaw_solver.grid.loops import find_loops
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.shaped.draft import SURE, Draft
from jigsaw_solver.shaped.growth import Grower
from jigsaw_solver.shaped.places import Challengers, own_values, support_in

OUTBID = 3.0  # nats by which an open side must beat one seam to put its piece in doubt
FAR_BETTER = 10.0  # nats by which a seam beats its piece's fit to itself, to need no such test
REPEATED_SHARE = 0.4  # of what a runner-up earns beyond its best seam
STRAIGHT_RIM = 0.85  # the least share of a whole puzzle's rim; a few of its sides may be misread


def without_impostors(draft: Draft, grower: Grower) -> Draft:
    """Leave suspect pieces loose, and keep the seams that may have leant on them only if still sure."""
    board, evidence = Board(draft.forest), grower.evidence
    seams = seams_of(board.partner)
    unfinished = ~_in_whole_puzzle(draft.forest, board.is_open, evidence.straight)
    bidders = board.is_open & ~evidence.straight & np.repeat(unfinished, 4)
    values = own_values(board.partner, evidence)
    suspect = unfinished & (
        _wanted_elsewhere(board.partner, values, bidders, evidence)
        | _has_look_alike(board.partner, values, evidence)
        | _may_be_shifted(board, values, evidence)
    )
    if not suspect.any():
        return draft
    kept = Draft(Forest(len(suspect)))
    kept.join_agreed(
        {(low, high): draft.log_odds[low, high] for low, high in _unshaken(board, suspect).tolist()}
    )
    innocent = set(map(tuple, seams[~suspect[seams >> 2].any(axis=1)].tolist()))
    while True:
        sure = grower.rate_merges(Board(kept.forest)).at_least(SURE).likeliest_first()
        if not kept.join_agreed({seam: log_odds for seam, log_odds in sure.items() if seam in innocent}):
            return kept


def _in_whole_puzzle(forest: Forest, is_open: Flags, straight: Flags) -> Flags:
    """Say for each piece whether its group is a full rectangle with a border, from which none is missing."""
    whole = np.zeros(len(forest.cell), bool)
    for group in forest.groups():
        pieces, (_, rows, cols) = list(group.values()), extent(group)
        rim = straight.reshape(-1, 4)[pieces][is_open.reshape(-1, 4)[pieces]]
        whole[pieces] = len(group) == rows * cols and rim.mean() > STRAIGHT_RIM
    return whole


def _wanted_elsewhere(partner: Indices, values: Floats, bidders: Flags, evidence: Evidence) -> Flags:
    """Say for each piece whether open sides outbid one of its seams, or nearly match them all together."""
    bids = np.zeros(len(partner))
    np.maximum.at(bids, evidence.seams, evidence.values[:, None] * bidders[evidence.seams[:, ::-1]])
    bids[partner < 0] = 0
    outbid = (bids.reshape(-1, 4) > np.maximum(values, 0) + OUTBID).any(axis=1)
    rivalry = np.where(partner < 0, 0, np.maximum(bids, bids[partner])).reshape(-1, 4).sum(axis=1)
    return outbid | ((rivalry > 0) & (values.sum(axis=1) - rivalry < SURE))


def _has_look_alike(partner: Indices, values: Floats, evidence: Evidence) -> Flags:
    """Say for each piece whether another suits its place nearly as well, even one that lies elsewhere.

    Where chance gives one such fit it may give two. Where runners-up fit on several seams at once, as in a
    sky, the seams all fit for one reason, so a larger lead is needed there and next to there.
    """
    challengers, runner_up = Challengers.of(partner, evidence), np.zeros(len(values))
    places, first_sides = challengers.swaps(challengers.values > 0).T
    support = support_in(places, first_sides, partner, evidence) * (places != first_sides >> 2)
    np.maximum.at(runner_up, places, support)
    repeated = np.maximum(runner_up - challengers.values.reshape(len(values), -1).max(axis=1, initial=0), 0)
    beside = np.where(partner < 0, 0, repeated[partner >> 2]).reshape(-1, 4).max(axis=1)
    needed = SURE + REPEATED_SHARE * np.maximum(repeated, beside)
    return (runner_up > 0) & (values.sum(axis=1) - runner_up < needed)


def _may_be_shifted(board: Board, values: Floats, evidence: Evidence) -> Flags:
    """Say for each piece whether it would fit beside its own copy, on a side where nothing pins it."""
    inner = ~evidence.straight
    sides = np.flatnonzero(board.is_open & inner & np.repeat(values.any(axis=1), 4))
    sides = sides[inner[side_after(sides, 2)]]
    least = np.maximum(values.max(axis=1) - FAR_BETTER, 0)
    repeats = evidence.against_opposite(sides) > least[sides >> 2]
    return np.bincount(sides >> 2, repeats, len(values)) > 0


def _unshaken(board: Board, suspect: Flags) -> Indices:
    """Return the seams of groups with no suspect, and those in closed loops clear of suspects' neighbours."""
    seams = seams_of(board.partner)
    shaken = suspect.copy()
    shaken[seams[suspect[seams >> 2].any(axis=1)] >> 2] = True
    seams = seams[~shaken[seams >> 2].any(axis=1)]
    held = ~np.isin(board.group[seams[:, 0] >> 2], board.group[suspect])
    held[find_loops(seams)] = True
    return seams[held]
