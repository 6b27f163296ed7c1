"""The search for the best-supported assembly: grow, gamble, audit, learn, and again."""

import math

import numpy as np

from jigsaw_core.geometry import Indices
from jigsaw_core.progress import Progress
from jigsaw_core.solution import Grid
from jigsaw_solver.grid.assembly import extent
from jigsaw_solver.grid.board import Board, seams_of
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.shaped.audit import keep_cores, suspect_pieces
from jigsaw_solver.shaped.draft import SURE, Draft
from jigsaw_solver.shaped.filling import MAX_FREE, fill_frame
from jigsaw_solver.shaped.frames import exact_grids, frames_round, likely_grids
from jigsaw_solver.shaped.growth import Grower
from jigsaw_solver.shaped.impostors import without_impostors

FIRST_PARTNERS = 6  # looked at for each side
WIDER_SEAMS = 20_000  # looked at among the sides that are left open
MOST_PARTNERS = 24
MAX_ATTEMPTS = 12
PATIENCE = 2  # attempts that may fail to improve
LEAST_GAIN = 1.0
LEAST_EXAMPLES = 8  # of true seams, to learn from
FLUKE_SHARE = 0.05  # joins for each piece
ANCHOR_SHARE = 0.4  # of the pieces; a smaller group is not built on
MOST_PIECES = 0.75  # a group with this share of the pieces is too large to fit a frame by chance


def search(grower: Grower, progress: Progress) -> Draft:
    """Return a draft that holds only sure joins."""
    evidence, rng = grower.evidence, np.random.default_rng(0)
    best = Draft(Forest(evidence.side_count // 4))
    progress("Matching sides", 0, 1)
    evidence.widen(np.arange(evidence.side_count), FIRST_PARTNERS)
    if not len(evidence.seams):
        return best
    # Rough outlines can make part of a real border look bowed.
    grids = likely_grids(evidence.straight, grower.grid) or likely_grids(
        evidence.cues.maybe_straight, grower.grid
    )
    evidence.learn_unaided(whole_box=bool(grids))
    progress("Matching sides", 1, 1)
    grower.grow(best)
    failures = 0
    for attempt in range(MAX_ATTEMPTS):
        progress("Assembling", attempt, MAX_ATTEMPTS)
        draft = _attempt(best, grower, rng)
        gain = _worth(draft, evidence) - _worth(best, evidence)
        failures = 0 if gain > LEAST_GAIN else failures + 1
        if attempt == 0 or gain > 0:
            best = draft
        if failures > PATIENCE or not len(_open_sides(best, evidence)):
            break
    all_there = _is_all_there(best, evidence, grids)  # asked first, as a filling fits even a mistaken frame
    filled, is_exact = _finish_whole_box(best, grower, grids or exact_grids(evidence.straight))
    if grids or is_exact:
        best = filled
    if not (all_there or is_exact):
        best = without_impostors(best, grower)
    progress("Assembling", MAX_ATTEMPTS, MAX_ATTEMPTS)
    return best


def _is_all_there(draft: Draft, evidence: Evidence, grids: list[Grid]) -> bool:
    """Say whether the pieces make one rectangle, or most lie in a frame that lacks at most one piece."""
    count, anchor = len(draft.forest.cell), draft.forest.groups()[0]
    if len(anchor) == count == math.prod(extent(anchor)[1:]):
        return True
    full = [(rows, cols) for rows, cols in grids if rows * cols <= count + 1]
    frames = frames_round(draft.forest, anchor, evidence.cues.maybe_straight, full)
    return len(anchor) >= MOST_PIECES * count and next(frames, None) is not None


def _finish_whole_box(draft: Draft, grower: Grower, grids: list[Grid]) -> tuple[Draft, bool]:
    """Return the draft with its frame filled, and whether that took exactly the pieces that there are."""
    count = len(draft.forest.cell)
    draft, is_exact = _finish_in_frame(draft, grower, grids, suspect_pieces(draft, grower.evidence, 0))
    if len(draft.forest.groups()[0]) >= ANCHOR_SHARE * count:
        # A mistake of the first filling shows as a misfit, and this smaller search can afford to mend it.
        misfits = suspect_pieces(draft, grower.evidence, SURE)
        return _finish_in_frame(draft, grower, grids, misfits)[0], is_exact
    # Every side has its partner here, so if hardly any stands out, those that do are flukes.
    return draft if len(draft.log_odds) > FLUKE_SHARE * count else Draft(Forest(count)), False


def _finish_in_frame(
    draft: Draft, grower: Grower, grids: list[Grid], suspects: set[int]
) -> tuple[Draft, bool]:
    """Fill the frame round the largest group less its suspects, or afresh if that is too little."""
    count = len(draft.forest.cell)
    anchor = {cell: piece for cell, piece in draft.forest.groups()[0].items() if piece not in suspects}
    if ANCHOR_SHARE * count > len(anchor) and count <= MAX_FREE:
        anchor = {}
    found, is_exact = fill_frame(draft.forest, anchor, grower.evidence, grids)
    sure = {seam: log_odds for seam, log_odds in found.items() if log_odds >= SURE}
    if not sure:
        return draft, False
    kept = set(anchor.values())
    held = {seam: odds for seam, odds in draft.log_odds.items() if {seam[0] >> 2, seam[1] >> 2} <= kept}
    filled = Draft(Forest(count))
    filled.join_agreed(held | sure)
    grower.grow(filled)
    return filled, is_exact


def _attempt(best: Draft, grower: Grower, rng: np.random.Generator) -> Draft:
    """Gamble twice on shaken evidence and build on what both agree about, which chance rarely repeats."""
    evidence = grower.evidence
    sides = _open_sides(best, evidence)
    evidence.widen(sides, int(np.clip(WIDER_SEAMS // max(len(sides), 1), FIRST_PARTNERS, MOST_PARTNERS)))
    first, second = (Board(grower.gamble(best, rng).forest).partner for _ in range(2))
    agreed = np.where(first == second, first, -1)
    cores = keep_cores(agreed, evidence)
    if len(cores.log_odds) >= LEAST_EXAMPLES:
        # The cores alone are the best-fitting seams, and would teach too high a standard.
        seams, neighbours = seams_of(agreed), (agreed >= 0).reshape(-1, 4).sum(axis=1)
        evidence.learn(seams[(neighbours[seams >> 2] > 1).all(axis=1)])
    grower.grow(cores)
    return cores


def _open_sides(draft: Draft, evidence: Evidence) -> Indices:
    return np.flatnonzero(Board(draft.forest).is_open & ~evidence.straight)


def _worth(draft: Draft, evidence: Evidence) -> float:
    """Return the evidence for a draft's seams, less the price of each choice that it made."""
    board = Board(draft.forest)
    choices = len(board.group) - len(board.sizes)
    return float(evidence.of(seams_of(board.partner)).sum()) - choices * evidence.log_choices / 2
