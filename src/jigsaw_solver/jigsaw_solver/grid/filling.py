"""A filled frame: a (rows, cols) array of the side that faces up in each cell, or HOLE."""

from typing import Any

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.grid.beam import EMPTY, HOLE, Pool, fill_cells, filling_order
from jigsaw_solver.grid.board import Board
from jigsaw_solver.matching.evidence import DAMAGED, Evidence
from jigsaw_solver.sides import components, piece_of, side_after, sides_of

_EDGES: tuple[Any, ...] = np.s_[0], np.s_[:, -1], np.s_[-1], np.s_[:, 0]
MAX_POOL = 400  # pieces in one beam search
_OFF_BORDER = -4.0  # the evidence against a side that is not straight lying on the border
UNSEEN = DAMAGED - 1  # stands for a seam that is on neither side's shortlist
_PAIRS_LOOKED_AT, _LEAST_PARTNERS = 8_000, 12
_EXTENSIONS, _MAX_WIDTH = 6_000_000, 300  # over one beam search, and at one cell


def board_of(cells: Indices, count: int) -> Board:
    """Return the filling as one group, and the other pieces as loose ones."""
    rows, cols = np.nonzero(cells >= 0)
    group, cell, top = np.arange(1, count + 1), np.zeros(count, complex), 4 * np.arange(count)
    placed = piece_of(cells[rows, cols])
    group[placed], cell[placed], top[placed] = 0, cols - 1j * rows, cells[rows, cols]
    return Board(group, cell, top)


def neighbouring_cells(shape: tuple[int, ...]) -> tuple[Indices, Indices]:
    """Return each pair of neighbours as flat indices, and the direction from the first to the second."""
    index = np.arange(shape[0] * shape[1]).reshape(shape)
    across, down = np.dstack([index[:, :-1], index[:, 1:]]), np.dstack([index[:-1], index[1:]])
    pairs = np.concatenate([across.reshape(-1, 2), down.reshape(-1, 2)])
    return pairs, np.repeat([1, 2], [across.size // 2, down.size // 2])


def seams_in(cells: Indices) -> tuple[Indices, Indices]:
    """Return the seams of a filling, and their cells as flat indices."""
    pairs, directions = neighbouring_cells(cells.shape)
    made = (cells.ravel()[pairs] >= 0).all(axis=1)
    return side_after(cells.ravel()[pairs[made]], directions[made, None] + np.array([0, 2])), pairs[made]


def border_scores(evidence: Evidence) -> Floats:
    return _OFF_BORDER * ~evidence.straight * evidence.straight.any()


def cell_scores(evidence: Evidence, cells: Indices) -> Floats:
    """Share the objective among the cells: half of each of their seams, and their border."""
    seams, pairs = seams_in(cells)
    scores = np.bincount(pairs.ravel(), np.repeat(evidence.of(seams), 2) / 2, cells.size)
    shares, border = scores.astype(float).reshape(cells.shape), border_scores(evidence)
    for direction, edge in enumerate(_EDGES):
        shares[edge] += border[side_after(cells[edge], direction)] * (cells[edge] >= 0)
    return shares.ravel()


def complete(
    evidence: Evidence,
    cells: Indices,
    rng: np.random.Generator,
    avoided: Indices | None = None,
    penalty: float = 0,
) -> Indices:
    """Return fillings of the EMPTY cells, best first. Seams that are to be avoided count `penalty` less."""
    fillings = cells[None]
    while order := filling_order(fillings[0] != EMPTY, MAX_POOL, rng):
        cells, at = fillings[0], tuple(np.transpose(order))
        free = np.setdiff1d(np.arange(evidence.side_count // 4), piece_of(cells))
        holes = max(int(np.count_nonzero(cells == EMPTY)) - len(free), 0)
        beside, facing = _surroundings(cells, at)
        if len(free) > MAX_POOL:
            free = _likeliest(evidence, free, facing)
        pieces = np.concatenate([free, piece_of(cells[beside])])
        table = _table(evidence, pieces, np.concatenate([sides_of(free), facing]), avoided, penalty)
        local = np.where(cells == EMPTY, EMPTY, HOLE)
        local[beside] = 4 * np.arange(len(free), len(pieces)) + cells[beside] % 4
        tops = evidence.model.tops
        options = np.arange(4 * len(free)) if tops is None else 4 * np.arange(len(free)) + tops[free] % 4
        pool = Pool(table, border_scores(evidence)[sides_of(pieces)], options, holes)
        width = min(_EXTENSIONS // (len(order) * (len(options) + 1)), _MAX_WIDTH)
        chosen = fill_cells(pool, local, order, width)[: 1 if len(order) == MAX_POOL else None]
        fillings = np.repeat(cells[None], min(len(chosen), 4), axis=0)
        fillings[:, at[0], at[1]] = np.append(sides_of(pieces), HOLE)[chosen[: len(fillings)]]
    return fillings


def turned_like(cells: Indices, model: Indices) -> Indices:
    """Return a filling turned to agree best with another, and as it is if its shape cannot."""
    turned = (np.rot90(np.where(cells < 0, cells, side_after(cells, turns)), turns) for turns in range(4))
    alike = [each for each in turned if each.shape == model.shape]
    return max(alike, key=lambda each: np.count_nonzero(each == model), default=cells)


def independent_changes(evidence: Evidence, old: Indices, new: Indices) -> Floats:
    """Return the gain of the change that each cell is in. Changes neither touch nor trade pieces."""
    changed: Flags = (old != new).ravel()
    pairs = neighbouring_cells(old.shape)[0]
    # The cell that each piece had. Loose pieces and holes share one more, as each is taken only once.
    had = np.full(evidence.side_count // 4 + 1, old.size)
    had[piece_of(old.ravel())], had[-1] = np.arange(old.size), old.size
    sources = np.column_stack([np.arange(old.size), had[piece_of(new.ravel())]])
    emptied = np.column_stack([np.flatnonzero(old.ravel() < 0), np.full(np.count_nonzero(old < 0), old.size)])
    links = [pairs[changed[pairs].all(axis=1)], sources[changed], emptied[changed[emptied[:, 0]]]]
    labels = components(old.size + 1, np.concatenate(links))
    gains, border = np.zeros(old.size + 1), border_scores(evidence)
    for sign, cells in ((-1, old), (1, new)):
        seams, ends = seams_in(cells)
        ends, seams = ends[(touched := changed[ends].any(axis=1))], seams[touched]
        owners = np.where(changed[ends[:, 0]], ends[:, 0], ends[:, 1])
        gains += sign * np.bincount(labels[owners], evidence.of(seams), len(gains))
        for direction, edge in enumerate(_EDGES):
            scores = border[side_after(cells[edge], direction)] * (cells[edge] >= 0)
            gains += sign * np.bincount(labels[:-1].reshape(old.shape)[edge], scores, len(gains))
    return gains[labels[:-1]].reshape(old.shape)


def _surroundings(cells: Indices, at: tuple[Indices, ...]) -> tuple[Flags, Indices]:
    """Return the filled cells beside some empty ones, and the sides that they turn to them."""
    wanted = np.zeros(np.add(cells.shape, 2), bool)
    wanted[1:-1, 1:-1][at] = True
    faces = np.array([wanted[:-2, 1:-1], wanted[1:-1, 2:], wanted[2:, 1:-1], wanted[1:-1, :-2]]) & (
        cells >= 0
    )
    directions, rows, cols = np.nonzero(faces)
    return faces.any(axis=0), side_after(cells[rows, cols], directions)


def _likeliest(evidence: Evidence, free: Indices, facing: Indices) -> Indices:
    best = evidence.best_by_side(np.isin(evidence.seams, facing).any(axis=1)).reshape(-1, 4).max(axis=1)
    return free[np.argsort(-best[free], kind="stable")[:MAX_POOL]]


def _table(
    evidence: Evidence, pieces: Indices, open_sides: Indices, avoided: Indices | None, penalty: float
) -> Floats:
    evidence.widen(open_sides, max(_PAIRS_LOOKED_AT // (len(open_sides) + 1), _LEAST_PARTNERS))
    local = np.full(evidence.side_count, -1)
    local[sides_of(pieces)] = np.arange(4 * len(pieces))
    table = np.full((4 * len(pieces) + 1,) * 2, UNSEEN, np.float32)
    first, second = local[evidence.seams].T
    table[first, second] = table[second, first] = evidence.values
    if avoided is not None:
        first, second = local[avoided].T
        table[first, second] = table[second, first] = table[first, second] - penalty
    return table[:-1, :-1]
