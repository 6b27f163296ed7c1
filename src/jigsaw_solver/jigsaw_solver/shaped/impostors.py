"""Taking out pieces that stand in for a missing look-alike.

Such a piece has no rival for its place, since the right one is absent. It gives itself away by breaking the
border, or by fitting as well against the sides that it leaves open where it truly belongs.
"""

import numpy as np

from jigsaw_core.geometry import Flags, Indices
from jigsaw_solver.grid.assembly import extent
from jigsaw_solver.grid.board import Board, seams_of
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.loops import find_loops
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.shaped.draft import SURE, Draft
from jigsaw_solver.shaped.growth import Grower

OUTBID = 3.0  # nats by which an open side must beat one seam to put its piece in doubt
STRAIGHT_RIM = 0.85  # the least share of a whole puzzle's rim; a few of its sides may be misread


def without_impostors(draft: Draft, grower: Grower) -> Draft:
    """Leave suspect pieces loose, and keep the seams that may have leant on them only if still sure."""
    board, evidence = Board(draft.forest), grower.evidence
    seams = seams_of(board.partner)
    unfinished = ~_in_whole_puzzle(draft.forest, board.is_open, evidence.straight)
    bidders = board.is_open & ~evidence.straight & np.repeat(unfinished, 4)
    suspect = _wanted_elsewhere(board.partner, bidders, evidence)
    suspect[seams[evidence.border_breaks(seams) > 0] >> 2] = True
    suspect &= unfinished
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


def _wanted_elsewhere(partner: Indices, bidders: Flags, evidence: Evidence) -> Flags:
    """Say for each piece whether open sides outbid one of its seams, or nearly match them all together."""
    seams, values, bids = seams_of(partner), np.zeros(len(partner)), np.zeros(len(partner))
    values[seams] = evidence.of(seams)[:, None]
    np.maximum.at(bids, evidence.seams, evidence.values[:, None] * bidders[evidence.seams[:, ::-1]])
    bids[partner < 0] = 0
    outbid = (bids > np.maximum(values, 0) + OUTBID).reshape(-1, 4).any(axis=1)
    rivalry = np.where(partner < 0, 0, np.maximum(bids, bids[partner])).reshape(-1, 4).sum(axis=1)
    return outbid | ((rivalry > 0) & (values.reshape(-1, 4).sum(axis=1) - rivalry < SURE))


def _unshaken(board: Board, suspect: Flags) -> Indices:
    """Return the seams of groups with no suspect, and those in closed loops clear of suspects' neighbours."""
    seams = seams_of(board.partner)
    shaken = suspect.copy()
    shaken[seams[suspect[seams >> 2].any(axis=1)] >> 2] = True
    seams = seams[~shaken[seams >> 2].any(axis=1)]
    held = ~np.isin(board.group[seams[:, 0] >> 2], board.group[suspect])
    held[find_loops(seams)] = True
    return seams[held]
