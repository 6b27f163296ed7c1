"""A genetic algorithm for a frame whose seams are too weak to grow: it undoes whole strips that have slid.

A child grows from one piece, always adding the best-fitting piece, and prefers its parents' seams.
"""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.progress import Progress
from jigsaw_core.solution import STEPS, Grid
from jigsaw_solver.grid.beam import HOLE
from jigsaw_solver.grid.filling import UNSEEN, cell_scores, seams_in, turned_like
from jigsaw_solver.grid.refinement import leads
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.sides import partners_of, side_after, sides_of

_FEWEST, _MOST, _LONGEST = 16, 1200, 48  # pieces, and cells along a frame; the work grows with their squares
_WEAK = 0.3  # the share of seams that trail a rival
_POPULATION, _ELITE = 48, 4
_GENERATIONS, _PATIENCE, _LEAST_GAIN = 40, 4, 5.0
_SEAMS = 80  # that are measured for each side
_PARTNERS = 6  # that each side suggests, beside its parents' partners
# In nats: what a seam gains from one parent and from both, the gain of any seam, and the mutation.
_INHERITED, _AGREED, _PER_SEAM, _NOISE = 2.0, 4.0, 3.0, 3.0
_DIRECTIONS = np.arange(4)


@dataclass(frozen=True)
class _Crossover:
    """Four more sides than there are stand for an empty cell."""

    gains: Floats  # (sides, sides)
    partners: Indices  # (sides, _PARTNERS)
    barred: Floats  # (sides,) -inf where a side may not face up
    frames: tuple[Grid, ...]
    rng: np.random.Generator

    def children(self, parents: Indices) -> list[Indices]:
        """Grow one filling from each pair of parents, given as (children, sides, 2) partners."""
        count, empty, reach = len(parents), len(self.barred) - 4, max(self.frames[0])
        width, child = 2 * reach + 3, np.arange(count)
        steps = np.array(STEPS) @ [width, 1]
        cells, choices = np.full((2, count, width * width), empty)
        scores, barred = np.full(cells.shape, -np.inf, np.float32), np.tile(self.barred, (count, 1))
        low, high = np.full((2, count, 2), reach + 1)
        choices[:, width * width // 2] = self.rng.choice(np.flatnonzero(self.barred == 0), count)
        scores[:, width * width // 2] = 0
        while (growing := scores[child, at := scores.argmax(axis=1)] > -np.inf).any():
            top, scores[child, at] = choices[child, at], -np.inf
            cell = np.column_stack(np.divmod(at, width))
            span = np.maximum(high, cell) - np.minimum(low, cell)
            growing &= (span[:, None] < self.frames).all(axis=2).any(axis=1)
            is_free = barred[child, top] == 0
            put, again = np.flatnonzero(growing & is_free), np.flatnonzero(growing & ~is_free)
            cells[put, at[put]] = top[put]
            barred[put[:, None], side_after(top[put, None], _DIRECTIONS)] = -np.inf
            low[put], high[put] = np.minimum(low[put], cell[put]), np.maximum(high[put], cell[put])
            who, where = np.append(again, put.repeat(4)), np.append(at[again], at[put, None] + steps)
            is_open = cells[who, where] == empty
            who, where = who[is_open], where[is_open]
            facing = side_after(cells[who[:, None], where[:, None] + steps], _DIRECTIONS + 2)
            choices[who, where], scores[who, where] = self._best(facing, who, parents, barred)
        cells = np.where(cells == empty, HOLE, cells).reshape(count, width, width)
        shapes = np.array(self.frames)[((high - low)[:, None] < self.frames).all(axis=2).argmax(axis=1)]
        return [each[a:c, b:d] for each, (a, b), (c, d) in zip(cells, low, low + shapes, strict=True)]

    def _best(
        self, facing: Indices, who: Indices, parents: Indices, barred: Floats
    ) -> tuple[Indices, Floats]:
        """Choose a piece for each cell that has these (cells, 4) sides round it."""
        inherited, rows = parents[who[:, None], facing], np.arange(len(who))
        suggested = side_after(np.dstack([inherited, self.partners[facing]]), -_DIRECTIONS[:, None])
        tops = suggested.reshape(len(who), 4 * (_PARTNERS + 2))
        if len(spent := np.flatnonzero(barred[who[:, None], tops].max(axis=1) < 0)):
            everything = side_after(np.arange(len(self.barred)), _DIRECTIONS[:, None])
            fits = sum(self.gains[facing[spent, way]][:, everything[way]] for way in range(4))
            tops[spent, 0] = (fits + barred[who[spent]]).argmax(axis=1)
        sides = side_after(tops[:, None], _DIRECTIONS[:, None])
        first, second = (sides == inherited[..., parent, None] for parent in range(2))
        gains = (
            self.gains[facing[..., None], sides] + _INHERITED * (first | second) + _AGREED * (first & second)
        )
        scores = gains.sum(axis=1) + barred[who[:, None], tops] + _NOISE * self.rng.random(tops.shape)
        best = scores.argmax(axis=1)
        return tops[rows, best], scores[rows, best]


def is_worth_evolving(evidence: Evidence, cells: Indices) -> bool:
    fits = _FEWEST < evidence.side_count // 4 <= _MOST and max(cells.shape) <= _LONGEST
    lead = leads(evidence, seams_in(cells)[0])
    return fits and int((lead < 0).sum()) > _WEAK * len(lead)


def evolve(
    evidence: Evidence, start: Indices, frames: tuple[Grid, ...], rng: np.random.Generator, progress: Progress
) -> Indices:
    """Return the last generation of fillings, best first. The best is no worse than `start`."""
    count = evidence.side_count
    evidence.widen(np.arange(count), _SEAMS)
    table = np.full((count, count), UNSEEN, np.float32)
    table[*evidence.seams.T] = table[*evidence.seams.T[::-1]] = evidence.values
    crossover = _crossover(table, evidence.model.tops, frames, rng)
    population: list[Indices] = []
    records = []
    parents = np.full((_POPULATION, count + 4, 2), count)
    parents[::2, :, 0] = partners_of(seams_in(start)[0], count + 4, count)
    for done in range(_GENERATIONS):
        progress("Evolving", done, _GENERATIONS)
        population = population[:_ELITE] + crossover.children(parents)
        seams = [seams_in(each)[0] for each in population]
        fitness = np.array([table[*each.T].sum() for each in seams])
        order = np.argsort(-fitness, kind="stable")
        population = [population[at] for at in order]
        records.append(fitness[order[:_ELITE]].mean())
        if done >= _PATIENCE and records[-1] < records[-1 - _PATIENCE] + _LEAST_GAIN:
            break
        winners = rng.integers(len(population), size=(_POPULATION, 2, 2)).min(axis=2)
        parents = np.array([partners_of(seams[at], count + 4, count) for at in order])[winners].swapaxes(1, 2)
    # Left out until now, as its copies would take over the population.
    population = sorted([start, *population], key=lambda each: -cell_scores(evidence, each).sum())
    upright = evidence.model.tops is not None
    return np.array([each if upright else turned_like(each, population[0]) for each in population])


def _crossover(
    table: Floats, tops: Indices | None, frames: tuple[Grid, ...], rng: np.random.Generator
) -> _Crossover:
    count = len(table)
    # Sinkhorn scaling: a side that fits many others must not go before those that fit one.
    ratios, scales = np.exp(table.clip(max=40)), np.ones(count, np.float32)
    for _ in range(10):
        scales = np.sqrt(scales / (ratios @ scales + 0.05))
    shifts = np.log(scales / np.median(scales))
    gains = np.pad(table + shifts + shifts[:, None] + _PER_SEAM, (0, 4))
    partners = np.full((count + 4, _PARTNERS), count)
    partners[:count] = np.argpartition(-gains[:count, :count], _PARTNERS)[:, :_PARTNERS]
    barred = np.full(count + 4, -np.inf, np.float32)
    barred[sides_of(np.arange(count // 4)) if tops is None else tops] = 0
    return _Crossover(gains, partners, barred, frames, rng)
