"""Growing groups of tiles from joins that other joins confirm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.grid.board import Board, motions
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.loops import find_loops
from jigsaw_solver.tiles.matches import Candidates, Matches


class Stage(NamedTuple):
    depth: int  # candidates for each open side
    votes: int  # seams that must agree on a merge
    lead: float  # by which a merge's support must beat every rival's


# Each stage is bolder than the last, and has fewer open sides to confuse.
STAGES = (Stage(7, 2, 0.3), Stage(16, 2, 0.3), Stage(16, 1, 1.0), Stage(16, 1, 0.6), Stage(32, 1, 0.4))

_PLAUSIBLE = 0.4  # a seam that scores worse than this closes no loop
_LOOP_LEAD = 1.0


def join_loops(matches: Matches, forest: Forest) -> None:
    """Join the 2×2 loops in which every seam has more support than any rival for either of its sides."""
    weights = _PLAUSIBLE - matches.candidates.scores
    seams, weights = matches.candidates.seams[weights > 0], weights[weights > 0]
    loops = find_loops(seams)
    # A seam borders two loops, told apart by which of its tiles leads on round the loop.
    following = seams[np.roll(loops, -1, axis=1)] >> 2
    hand = (seams[loops, :1] >> 2 == following).any(axis=2).astype(np.intp)
    support = np.zeros((len(seams), 2), np.float32)
    np.maximum.at(support, (loops, hand), weights[loops].sum(axis=1, keepdims=True))
    leads = _leads(seams, support.sum(axis=1))[loops].min(axis=1)
    order = np.argsort(-leads)[: np.count_nonzero(leads > _LOOP_LEAD)]
    for first, second in seams[loops[order].ravel()].tolist():
        forest.join(first, second)


def merge_groups(matches: Matches, forest: Forest, stages: Sequence[Stage] = STAGES) -> None:
    """Merge groups, and single tiles, wherever one way to put two together is clearly best supported."""
    board = Board(forest)
    for stage in stages:
        candidates = matches.candidates_among(np.flatnonzero(board.is_open), stage.depth)
        while _merge(matches, forest, candidates, _clear_winners(board, candidates, stage)):
            board = Board(forest)


def _clear_winners(board: Board, candidates: Candidates, stage: Stage) -> Indices:
    """Return one seam of each merge that the stage accepts, the clearest first."""
    groups = board.group[candidates.seams >> 2]
    live = board.is_open[candidates.seams].all(axis=1) & (groups[:, 0] != groups[:, 1])
    weights = candidates.weigh(candidates.seams, candidates.scores)
    live &= weights > 0
    seams = np.take_along_axis(candidates.seams[live], groups[live].argsort(axis=1), axis=1)
    _, examples, merge, votes = np.unique(
        _merge_keys(board, seams), return_index=True, return_inverse=True, return_counts=True
    )
    support, leads = np.bincount(merge, weights[live]).astype(float), np.full(len(votes), np.inf)
    np.minimum.at(leads, merge, _leads(seams, support[merge]))
    chosen = np.flatnonzero((votes >= stage.votes) & (leads > stage.lead))
    return seams[examples[chosen[np.argsort(-leads[chosen])]]]


def _merge_keys(board: Board, seams: Indices) -> Indices:
    """Number seams alike where they would put the same two groups together in the same way."""
    cells, facing, groups = board.cell[seams >> 2], board.facing[seams], board.group[seams >> 2]
    turns, shifts = motions(cells[:, 0], facing[:, 0], cells[:, 1], facing[:, 1])
    parts = (*groups.T, turns, *(part - part.min(initial=0) for part in (shifts.real, shifts.imag)))
    indices = np.array(parts, np.intp)
    return np.ravel_multi_index(tuple(indices), indices.max(axis=1, initial=0) + 1)


def _merge(matches: Matches, forest: Forest, candidates: Candidates, seams: Indices) -> bool:
    """Make the merges whose seams, listed or not, are good on the whole. Say whether there were any."""
    merged = False
    for first, second in seams.tolist():
        if contacts := forest.contacts(first, second):
            made = np.array(contacts)
            if len(made) == 1 or candidates.weigh(made, matches.scores(made)).sum() > 0:
                merged |= forest.join(first, second)
    return merged


def _leads(seams: Indices, support: Floats) -> Floats:
    """Return by how much each seam's support exceeds that of every other seam on either of its sides."""
    sides, values = seams.ravel(), support.repeat(2)
    best, second = np.zeros((2, sides.max(initial=0) + 1), values.dtype)
    np.maximum.at(best, sides, values)
    is_best = values == best[sides]
    tied = np.bincount(sides, is_best)[sides] > 1
    np.maximum.at(second, sides, values * (tied | ~is_best))
    return (values - np.where(is_best, second[sides], best[sides])).reshape(-1, 2).min(axis=1)
