"""The search for the best-supported assembly: grow, gamble, audit, learn, and again."""

import copy

import numpy as np

from jigsaw_core.progress import Progress
from jigsaw_solver.audit import keep_cores
from jigsaw_solver.board import Board
from jigsaw_solver.evidence import Evidence
from jigsaw_solver.forest import Forest
from jigsaw_solver.growth import SURE, Draft, Grower

FIRST_PARTNERS = 6  # looked at for each side
WIDER_SEAMS = 20_000  # looked at among the sides that are left open
MOST_PARTNERS = 24
MAX_ATTEMPTS = 12
PATIENCE = 2  # attempts that may fail to improve
LEAST_EXAMPLES = 8
DARING = 1.0


def search(grower: Grower, progress: Progress) -> Draft:
    """Return a draft that holds only sure joins."""
    evidence, rng = grower.evidence, np.random.default_rng(0)
    best = Draft(Forest(evidence.side_count // 4))
    progress("match", 0, 1)
    evidence.widen(np.arange(evidence.side_count), FIRST_PARTNERS)
    if not len(evidence.seams):
        return best
    evidence.learn_unaided()
    progress("match", 1, 1)
    grower.close_loops(best, SURE)
    grower.grow(best)
    failures = 0
    for attempt in range(MAX_ATTEMPTS):
        progress("assemble", attempt, MAX_ATTEMPTS)
        draft = _attempt(copy.deepcopy(best), grower, rng, DARING * failures)
        gain = _worth(draft, evidence) - _worth(best, evidence)
        failures = 0 if gain > 1 else failures + 1
        if attempt == 0 or gain > 0:
            best = draft
        if failures > PATIENCE or not len(_open_sides(best, evidence)):
            break
    progress("assemble", MAX_ATTEMPTS, MAX_ATTEMPTS)
    return best


def _attempt(draft: Draft, grower: Grower, rng: np.random.Generator, daring: float) -> Draft:
    evidence = grower.evidence
    sides = _open_sides(draft, evidence)
    evidence.widen(sides, int(np.clip(WIDER_SEAMS // max(len(sides), 1), FIRST_PARTNERS, MOST_PARTNERS)))
    grower.gamble(draft, rng, daring)
    cores = keep_cores(draft, evidence)
    if len(cores.log_odds) >= LEAST_EXAMPLES:
        evidence.learn(np.array(list(cores.log_odds)))
    grower.grow(cores)
    return cores


def _open_sides(draft: Draft, evidence: Evidence) -> np.ndarray:
    return np.flatnonzero(Board(draft.forest).is_open & ~evidence.straight)


def _worth(draft: Draft, evidence: Evidence) -> float:
    """Return the evidence for a draft's seams, less the price of each choice that it made."""
    board = Board(draft.forest)
    return (
        float(evidence.of(board.seams()).sum())
        - (len(board.group) - len(board.sizes)) * evidence.log_choices / 2
    )
