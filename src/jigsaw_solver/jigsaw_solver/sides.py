"""Array arithmetic on sides and seams. A side is numbered 4 × piece + k, clockwise; a seam is two sides."""

from typing import TypeVar

import numpy as np

from jigsaw_core.geometry import Floats, Indices

Sides = TypeVar("Sides", int, Indices)


def piece_of(sides: Sides) -> Sides:
    return sides >> 2


def side_after(sides: Sides, steps: int | Sides) -> Sides:
    """Return the side that is some steps further clockwise round the same piece."""
    return sides & ~3 | (sides + steps) & 3


def seams_of(partner: Indices) -> Indices:
    """Return each seam once, the lower side first, given each side's partner or -1."""
    lower = np.flatnonzero(partner > np.arange(len(partner)))
    return np.column_stack([lower, partner[lower]])


def partners_of(seams: Indices, side_count: int, absent: int = -1) -> Indices:
    """Return each side's partner in these seams."""
    partners = np.full(side_count, absent)
    partners[seams] = seams[:, ::-1]
    return partners


def components(count: int, links: Indices) -> Indices:
    """Label `count` things alike where (n, 2) links connect them, by the lowest of each part."""
    labels = np.arange(count)
    while len(ends := labels[links[labels[links[:, 0]] != labels[links[:, 1]]]]):
        np.minimum.at(labels, ends.max(axis=1), ends.min(axis=1))
        while (labels != (roots := labels[labels])).any():
            labels = roots
    return labels


def rank_by_side(seams: Indices, costs: Floats, side_count: int, depth: int) -> Indices:
    """Return the (sides, depth) rows of `seams` that cost each side least, padded with -1."""
    cheapest = np.argsort(costs)
    sides = seams[cheapest].ravel()
    order = np.argsort(sides * len(sides) + np.arange(len(sides)))
    sides = sides[order]
    counts = np.bincount(sides, minlength=side_count)
    rank = np.arange(len(sides)) - (counts.cumsum() - counts)[sides]
    kept = rank < depth
    ranked = np.full((side_count, depth), -1)
    ranked[sides[kept], rank[kept]] = cheapest[order[kept] >> 1]
    return ranked


def equal_pairs(left: Indices, right: Indices) -> tuple[Indices, Indices]:
    """Return all index pairs (i, j) with left[i] == right[j]."""
    order = np.argsort(right, kind="stable")
    begin = np.searchsorted(right[order], left, "left")
    counts = np.searchsorted(right[order], left, "right") - begin
    rows = np.repeat(np.arange(len(left)), counts)
    return rows, order[np.arange(len(rows)) + (begin - counts.cumsum() + counts)[rows]]


def sides_of(pieces: Indices) -> Indices:
    return (4 * pieces[:, None] + np.arange(4)).ravel()
