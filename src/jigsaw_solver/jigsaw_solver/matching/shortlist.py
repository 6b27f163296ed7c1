"""Each side's cheapest partners, found without comparing every pair in a large puzzle."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.sides import piece_of

Rows = TypeVar("Rows", Indices, Floats)
Table = Callable[[Indices, Indices], Floats]  # the cost of each of some sides against each of some others

_BUCKET_SIZE = 256
_BUCKETS_SEARCHED = 16
_FEW = 12  # up to this many, repeated `argmin` is quicker than `argpartition`
_CHUNK_ROWS = 512


def chunks(rows: Rows) -> list[Rows]:
    """Split an array into at least one part, each small enough for its work to stay in the cache."""
    return [rows[start : start + _CHUNK_ROWS] for start in range(0, max(len(rows), 1), _CHUNK_ROWS)]


def shortlist(table: Table, wanted: Floats, offered: Floats, sides: Indices, count: int) -> Indices:
    """Return seams from each of `sides` to its `count` cheapest partners among them.

    A side's row of `wanted` is near its partner's row of `offered`, which narrows the search among many.
    """
    if len(sides) <= count:
        partners = np.tile(sides, (len(sides), 1))
    elif len(sides) <= 2 * _BUCKET_SIZE * _BUCKETS_SEARCHED:
        partners = sides[
            np.concatenate([_cheapest(table(chunk, sides), count)[0] for chunk in chunks(sides)])
        ]
    else:
        partners = _search_buckets(table, wanted[sides], offered[sides], sides, count)
    seams = np.column_stack([np.repeat(sides, partners.shape[1]), partners.ravel()])
    return seams[piece_of(seams[:, 0]) != piece_of(seams[:, 1])]


def _cheapest(costs: Floats, count: int) -> tuple[Indices, Floats]:
    """Return the columns and values of each row's lowest costs, spoiling `costs`."""
    if _FEW < count < costs.shape[1]:
        columns = np.argpartition(costs, count)[:, :count]
        return columns, np.take_along_axis(costs, columns, axis=1)
    rows = np.arange(len(costs))
    columns = np.empty((len(costs), count), np.intp)
    values = np.empty(columns.shape, costs.dtype)
    for rank in range(count):
        columns[:, rank] = best = costs.argmin(axis=1)
        values[:, rank] = costs[rows, best]
        costs[rows, best] = np.inf
    return columns, values


def _search_buckets(table: Table, wanted: Floats, offered: Floats, sides: Indices, count: int) -> Indices:
    """Sort sides into buckets of like ones, and compare each side with the buckets nearest what it wants."""
    buckets = _split(offered, np.arange(len(sides)))
    centres = np.array([offered[bucket].mean(axis=0) for bucket in buckets])
    searched = _nearest(wanted, centres).ravel()
    visits = np.split(np.argsort(searched), np.bincount(searched, minlength=len(buckets)).cumsum()[:-1])
    kept = count // 4 + 2  # of each bucket
    partners = np.empty((len(searched), kept), np.intp)
    costs = np.empty(partners.shape, np.float32)
    for bucket, visit in zip(buckets, visits, strict=True):
        for chunk in chunks(visit):
            columns, costs[chunk] = _cheapest(table(sides[chunk // _BUCKETS_SEARCHED], sides[bucket]), kept)
            partners[chunk] = sides[bucket][columns]
    columns = _cheapest(costs.reshape(len(sides), -1), count)[0]
    return np.take_along_axis(partners.reshape(len(sides), -1), columns, axis=1)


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
    return np.concatenate([_cheapest(distance, _BUCKETS_SEARCHED)[0] for distance in distances])
