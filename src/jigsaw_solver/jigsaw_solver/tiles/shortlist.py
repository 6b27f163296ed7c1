"""Each side's cheapest partners, found without comparing every pair in a large puzzle."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.progress import Progress, no_progress

Rows = TypeVar("Rows", Indices, Floats)
Table = Callable[[Indices, Indices], Floats]

_BUCKET_SIZE = 256
_BUCKETS_SEARCHED = 16
_FEW = 16  # up to this many, repeated `argmin` is quicker than `argpartition`
_CHUNK_ROWS = 512


def chunks(rows: Rows) -> list[Rows]:
    """Split an array into at least one part, each small enough for its tables to stay in the cache."""
    return [rows[start : start + _CHUNK_ROWS] for start in range(0, max(len(rows), 1), _CHUNK_ROWS)]


def cheapest(costs: Floats, count: int) -> tuple[Indices, Floats]:
    """Return the columns and values of each row's lowest costs, in rising order, spoiling `costs`."""
    if _FEW < count < costs.shape[1]:
        columns = np.argpartition(costs, count)[:, :count]
        ranks, values = cheapest(np.take_along_axis(costs, columns, axis=1), count)
        return np.take_along_axis(columns, ranks, axis=1), values
    rows = np.arange(len(costs))
    columns = np.empty((len(costs), count), np.intp)
    values = np.empty(columns.shape, costs.dtype)
    for rank in range(count):
        columns[:, rank] = best = costs.argmin(axis=1)
        values[:, rank] = costs[rows, best]
        costs[rows, best] = np.inf
    return columns, values


def shortlist(
    table: Table, colours: Floats, sides: Indices, count: int, progress: Progress = no_progress
) -> tuple[Indices, Floats]:
    """Return the `count` cheapest partners among `sides` of each, and their costs.

    `colours` is every side's (length, 3) outer row.
    """
    if len(sides) <= 2 * _BUCKET_SIZE * _BUCKETS_SEARCHED:
        found = [cheapest(table(chunk, sides), count) for chunk in chunks(sides)]
        columns, costs = map(np.concatenate, zip(*found, strict=True))
        return sides[columns], costs
    return _search_buckets(table, colours, sides, count, progress)


def _search_buckets(
    table: Table, colours: Floats, sides: Indices, count: int, progress: Progress
) -> tuple[Indices, Floats]:
    """Sort sides into buckets of like colours, and compare each with the buckets nearest its mirror image."""
    shown = colours[sides].reshape(len(sides), -1)
    buckets = _split(shown, np.arange(len(sides)))
    centres = np.array([shown[bucket].mean(axis=0) for bucket in buckets])
    searched = _nearest(colours[sides, ::-1].reshape(len(sides), -1), centres).ravel()
    visits = np.split(np.argsort(searched), np.bincount(searched, minlength=len(buckets)).cumsum()[:-1])
    kept = count // 4 + 3  # of each bucket
    partners = np.empty((len(searched), kept), np.intp)
    costs = np.empty(partners.shape, np.float32)
    for done, (bucket, visit) in enumerate(zip(buckets, visits, strict=True)):
        progress("Matching tiles", done, len(buckets))
        for chunk in chunks(visit):
            found = table(sides[chunk // _BUCKETS_SEARCHED], sides[bucket])
            columns, costs[chunk] = cheapest(found, kept)
            partners[chunk] = sides[bucket][columns]
    columns, costs = cheapest(costs.reshape(len(sides), -1), count)
    return np.take_along_axis(partners.reshape(len(sides), -1), columns, axis=1), costs


def _split(points: Floats, members: Indices) -> list[Indices]:
    """Halve a set of points along its longest axis until the parts are small."""
    if len(members) <= _BUCKET_SIZE:
        return [members]
    sample = points[members[:: len(members) // _BUCKET_SIZE]]
    axis = np.linalg.eigh(np.cov(sample.T))[1][:, -1].astype(points.dtype)
    halves = np.array_split(members[np.argsort(points[members] @ axis)], 2)
    return [bucket for half in halves for bucket in _split(points, half)]


def _nearest(points: Floats, centres: Floats) -> Indices:
    distances = ((centres**2).sum(axis=1) - 2 * chunk @ centres.T for chunk in chunks(points))
    return np.concatenate([cheapest(distance, _BUCKETS_SEARCHED)[0] for distance in distances])
