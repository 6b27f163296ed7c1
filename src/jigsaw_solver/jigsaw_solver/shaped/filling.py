"""Finishing a puzzle on the strength of its frame: when the count is right, every piece goes somewhere."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.beam import EMPTY, Tray, fill_cells, rate_fillings
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.forest import Forest, Group, Seam
from jigsaw_solver.grid.indices import side_after, sides_of
from jigsaw_solver.matching.evidence import DAMAGED, MISFLAGGED, Evidence
from jigsaw_solver.shaped.draft import SURE
from jigsaw_solver.shaped.frames import frames_round
from jigsaw_solver.shaped.places import own_values, swap_gains

MAX_FREE = 150  # pieces; with more, a beam strays from the truth before it ends
BEAM_WORK = 2_000_000  # the beam's width times the square of the number of free pieces
MAX_WIDTH = 2000
MAX_FRAMES = 5
SEARCHES = 4
LEAST_WINS = 3
LEAST_AGREEMENT = 0.75  # the share of seams that must win so often; searches that differ more are guessing
CROWDED = 3.0  # nats of evidence that a seam shares with its look-alikes
SHAKE = 1.0  # the largest error that each search adds to a seam's evidence
LEAST_PARTNERS = 32  # looked at for each side
SEAMS_LOOKED_AT = 20_000  # or this many in all; a sketch tells little about a clear sky
UNSEEN = DAMAGED - 2  # the evidence for a seam too unlikely to have been looked at
HOLE = -8.0  # the log of the chance that a piece is missing while a stray makes up the count
MAX_FLAWS = 0.17  # a filling with more flaws than this for each cell refutes its frame
UNSEARCHED = 1e-4  # the weight of the fillings that no beam kept, against 1 for the best


@dataclass(frozen=True)
class _Filling:
    seams: frozenset[Seam]  # that the free pieces make
    score: float
    is_credible: bool
    is_exact: bool  # no hole and no piece over


def fill_frame(
    forest: Forest, anchor: Group, evidence: Evidence, grids: Sequence[Grid]
) -> tuple[dict[Seam, float], bool]:
    """Return the new seams, with their log odds, of the best filling round a group that may be empty.

    Also say whether it leaves no hole and no piece over.
    """
    count = len(forest.cell)
    if not 0 < count - len(anchor) <= MAX_FREE:
        return {}, False
    possible = islice(frames_round(forest, anchor, evidence.cues.maybe_straight, grids), MAX_FRAMES)
    frames = [frame for frame in possible if (frame == EMPTY).any()]
    if not frames:
        return {}, False
    # The further the count is from the frame's, the less it says that a given piece belongs.
    filler = _Filler(forest, anchor, evidence, min(HOLE + 2 * math.log1p(abs(frames[0].size - count)), -1))
    searches: list[list[_Filling]] = []
    for frame in frames:
        searches += filler.search(frame)
        winners = [fillings[0] for fillings in searches[-SEARCHES:]]
        if winners[0].is_exact and winners[0].is_credible and len({each.seams for each in winners}) == 1:
            break
    best = max((fillings[0] for fillings in searches), key=lambda filling: filling.score)
    return _shared_seams(best, searches, evidence), best.is_exact


def _shared_seams(best: _Filling, searches: list[list[_Filling]], evidence: Evidence) -> dict[Seam, float]:
    """Rate the best filling's seams by the weight of the fillings that lack them.

    A beam can lose the truth early and never know, so a seam must also have won in most of the searches.
    """
    wins = Counter(seam for fillings in searches if fillings[0].is_credible for seam in fillings[0].seams)
    shared = [seam for seam in sorted(best.seams) if wins[seam] >= LEAST_WINS]
    if not shared or len(shared) < LEAST_AGREEMENT * len(best.seams):
        return {}
    # In a crowd of look-alikes there are too many near ties for one dissenting search to be overruled.
    shared = [seam for seam in shared if wins[seam] >= SEARCHES or evidence.kinship(np.array(seam)) < CROWDED]
    unsure = _interchangeable(np.array(sorted(best.seams)), evidence)
    shared = [seam for seam in shared if unsure.isdisjoint(side >> 2 for side in seam)]
    if shared and not best.is_exact:
        shared = _without_misfit_pieces(shared, evidence)
    weights = {each.seams: math.exp(each.score - best.score) for fillings in searches for each in fillings}
    without = dict.fromkeys(best.seams, UNSEARCHED)
    for seams, weight in weights.items():
        for seam in best.seams - seams:
            without[seam] += weight
    total = sum(weights.values()) + UNSEARCHED
    return {seam: math.log((total - without[seam]) / without[seam]) for seam in shared}


def _interchangeable(seams: Indices, evidence: Evidence) -> set[int]:
    """Return the pieces in a crowd that could change places at little loss; a beam cannot hold every tie."""
    partner = np.full(evidence.side_count, -1)
    partner[seams] = seams[:, ::-1]
    enclosed = ((partner >= 0) | evidence.straight).reshape(-1, 4).all(axis=1)
    crowd = np.unique(seams[evidence.kinship(seams) >= CROWDED] >> 2)
    crowd = crowd[enclosed[crowd]]
    swaps = np.stack(np.meshgrid(crowd, sides_of(crowd)), axis=-1).reshape(-1, 2)
    swaps = swaps[swaps[:, 1] != 4 * swaps[:, 0]]
    gains = swap_gains(swaps, own_values(partner, evidence).sum(axis=1), partner, evidence)
    return set(swaps[gains > -SURE, 0].tolist())


def _without_misfit_pieces(seams: list[Seam], evidence: Evidence) -> list[Seam]:
    """Leave out the pieces that only an exact count could vouch for."""
    pieces = np.array(seams) >> 2
    support = np.bincount(pieces.ravel(), np.repeat(evidence.of(np.array(seams)), 2))
    degree = np.bincount(pieces.ravel())
    misfit = (support < 0) & (degree > 1)
    return [seam for seam, ends in zip(seams, pieces, strict=True) if not misfit[ends].any()]


class _Filler:
    """Runs the beam on the free pieces and the anchor's rim, renumbered in that order."""

    def __init__(self, forest: Forest, anchor: Group, evidence: Evidence, hole_score: float) -> None:
        self._count = len(forest.cell)
        free = np.setdiff1d(np.arange(self._count), list(anchor.values()))
        partner = Board(forest).partner
        is_open = (((partner < 0) | np.isin(partner >> 2, free)) & ~evidence.straight).reshape(-1, 4)
        rim = np.array([piece for piece in anchor.values() if is_open[piece].any()], np.intp)
        is_open[free] = True
        evidence.widen(np.flatnonzero(is_open), max(LEAST_PARTNERS, SEAMS_LOOKED_AT // int(is_open.sum())))
        self._sides = sides_of(np.concatenate([free, rim]))
        self._local = np.full(evidence.side_count, len(self._sides))
        self._local[self._sides] = np.arange(len(self._sides))
        border = np.pad(2 * MISFLAGGED * ~evidence.cues.maybe_straight[self._sides], (0, 4)).astype(
            np.float32
        )
        self._tray = Tray(self._seam_scores(evidence), border, len(free), hole_score)

    def search(self, frame: Indices) -> Iterator[list[_Filling]]:
        """Yield the fillings, best first, of searches from different corners on shaken evidence."""
        tray, rng = self._tray, np.random.default_rng(0)
        cells = np.where(frame == EMPTY, EMPTY, self._local[frame])
        width = min(BEAM_WORK // tray.free_count**2, MAX_WIDTH)
        for turns in range(SEARCHES):
            errors = rng.uniform(-SHAKE / 2, SHAKE / 2, tray.seams.shape).astype(np.float32)
            turned = np.rot90(np.where(cells == EMPTY, EMPTY, side_after(cells, turns)), turns)
            filled = fill_cells(replace(tray, seams=tray.seams + errors + errors.T), turned, width)
            yield self._describe(np.rot90(side_after(filled, -turns), -turns, (1, 2)), cells == EMPTY)

    def _describe(self, filled: Indices, chosen: Flags) -> list[_Filling]:
        terms, lost = rate_fillings(self._tray, filled, chosen), chosen.size - self._count
        holes = np.count_nonzero(filled[:, chosen] >= self._tray.hole, axis=1)
        flaws = np.count_nonzero(terms < DAMAGED / 2, axis=1) + holes - max(lost, 0)
        # A hole that the count foretells costs half as much as one with a stray to match; so does a stray.
        scores = terms.sum(axis=1) + self._tray.hole_score * (holes - lost / 2)
        return [
            _Filling(
                self._seams_in(filled[k]),
                scores[k],
                flaws[k] <= MAX_FLAWS * chosen.size,
                lost == holes[k] == 0,
            )
            for k in np.argsort(-scores)
        ]

    def _seam_scores(self, evidence: Evidence) -> Floats:
        inside = np.pad(MISFLAGGED * evidence.straight[self._sides], (0, 4)).astype(np.float32)
        scores = inside[:, None] + inside
        scores[:-4, :-4] += UNSEEN
        known = (self._local[evidence.seams] < len(self._sides)).all(axis=1)
        first, second = self._local[evidence.seams[known]].T
        scores[first, second] = scores[second, first] = evidence.values[known]
        return scores

    def _seams_in(self, filling: Indices) -> frozenset[Seam]:
        first = np.concatenate([side_after(filling[:, :-1], 1), side_after(filling[:-1], 2)], axis=None)
        second = np.concatenate([side_after(filling[:, 1:], 3), side_after(filling[1:], 0)], axis=None)
        ends = np.sort(np.column_stack([first, second]), axis=1)
        ends = ends[(ends[:, 0] < 4 * self._tray.free_count) & (ends[:, 1] < len(self._sides))]
        return frozenset(map(tuple, np.sort(self._sides[ends], axis=1).tolist()))
