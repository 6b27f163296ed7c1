"""Improving a filled frame by large neighbourhood search: undo the doubtful parts, and build them again."""

from dataclasses import replace

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.progress import Progress
from jigsaw_solver.grid.arrangement import GridArrangement
from jigsaw_solver.grid.beam import EMPTY
from jigsaw_solver.grid.exchanges import exchanged
from jigsaw_solver.grid.filling import (
    MAX_POOL,
    board_of,
    cell_scores,
    complete,
    independent_changes,
    seams_in,
    turned_like,
)
from jigsaw_solver.grid.packing import packed
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.search.growth import grow
from jigsaw_solver.sides import partners_of, piece_of

_PAIRS = 20_000  # of open sides, that are looked at before a frame is filled
_LONG_SHOT = -3.0  # the log odds of the last merges that are made, since every piece needs a place
_ROUNDS, _PATIENCE = 40, 6
_LEAST_GAIN = 2.0
_SUSPECT = 1.0  # the lead over its best rival below which a seam is built again
# Each round draws from these ranges, so that no two fail in the same way.
_FIRM_LEADS = (-3.0, 2.0)
_REACHES = (0, 1, 1, 2, 3)  # cells cleared around a suspect seam
_PENALTIES = (0.0, 0.0, 0.5, 1.5)  # on the present seams, which brings out the close alternatives


def fill_frame(arrangement: GridArrangement, rng: np.random.Generator) -> Indices:
    """Return fillings of one of the arrangement's frames, best first."""
    sides = arrangement.seekers
    arrangement.evidence.widen(sides, _PAIRS // (len(sides) + 1) + 1)
    arrangement = grow(grow(arrangement), _LONG_SHOT)
    return complete(arrangement.evidence, packed(arrangement, rng), rng)


def leads(evidence: Evidence, seams: Indices) -> Floats:
    """Return by how much each of a filling's seams beats the best other seam of either side, and chance."""
    values, partner = evidence.of(seams), partners_of(seams, evidence.side_count)
    rivals = evidence.best_by_side(partner[evidence.seams[:, 0]] != evidence.seams[:, 1])
    return values - rivals[seams].max(axis=1).clip(min=0)


def refine(
    arrangement: GridArrangement, fillings: Indices, rng: np.random.Generator, progress: Progress
) -> tuple[Indices, list[Indices]]:
    """Return the best filling found from the first of these, and all the others that were tried."""
    evidence, (best, *tried), idle = arrangement.evidence, fillings, 0
    for done in range(_ROUNDS):
        seams, ends = seams_in(best)
        lead = leads(evidence, seams)
        if idle == _PATIENCE or not (lead < _SUSPECT).any():
            break
        progress("Refining", done, _ROUNDS)
        if done % 2:
            firm = seams[lead > rng.uniform(*_FIRM_LEADS)]
            trial = turned_like(fill_frame(_fragments(arrangement, best, firm), rng)[0], best)
        else:
            cleared = np.where(_around_suspects(best.shape, ends, lead, rng) | (best < 0), EMPTY, best)
            trial = complete(evidence, cleared, rng, seams, rng.choice(_PENALTIES))[0]
        gains = independent_changes(evidence, best, trial)
        better = np.where(gains > 0, trial, best)
        gain = cell_scores(evidence, better).sum() - cell_scores(evidence, best).sum()
        tried += [trial, best] if gain > 0 else [trial]
        best, idle = better, 0 if gain > _LEAST_GAIN else idle + 1
    return exchanged(evidence, best), [*tried, best]


def _fragments(arrangement: GridArrangement, cells: Indices, firm: Indices) -> GridArrangement:
    """Keep the parts of a filling that firm seams hold together, with two or more on each piece."""
    count = len(arrangement.board.group)
    board, held = board_of(cells, count), np.bincount(piece_of(firm).ravel(), minlength=count) > 1
    if arrangement.evidence.model.tops is not None:
        board.top[:] = arrangement.evidence.model.tops
    kept = np.isin(board.seams[:, 0], firm) & held[piece_of(board.seams)].all(axis=1)
    return replace(arrangement, board=board.split(kept))


def _around_suspects(shape: tuple[int, ...], ends: Indices, lead: Floats, rng: np.random.Generator) -> Flags:
    """Choose cells round the suspect seams, the worse the likelier, as many as one beam search fills."""
    reach, suspects = rng.choice(_REACHES), np.flatnonzero(lead < _SUSPECT)
    order = suspects[np.argsort(lead[suspects] + 2 * rng.gumbel(size=len(suspects)))]
    rank = np.full(shape, len(order), np.float32)
    rank.flat[ends[order[::-1]].ravel()] = np.repeat(np.arange(len(order))[::-1], 2)
    rank = cv2.erode(rank, np.ones((2 * reach + 1,) * 2, np.uint8))
    most = min(int(MAX_POOL * rng.uniform(0.15, 0.6)), rank.size - 1)
    return (
        rank < len(order) if most == rank.size - 1 else rank < max(np.partition(rank.ravel(), most)[most], 1)
    )
