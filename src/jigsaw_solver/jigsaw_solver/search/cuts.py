"""How firmly each join holds: the least evidence that is lost by taking apart anything that includes it."""

import heapq
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from jigsaw_core.geometry import Floats, Indices
from jigsaw_solver.sides import components

_SAME_FLOW = 1e-11
_FIRM = 25.0  # a margin that need not be known exactly


def cut_margins(pairs: Indices, values: Floats, cost: float) -> Floats:
    """Return a margin for each seam between (n, 2) pieces, when setting a part free gains `cost`.

    The pieces are clustered, best held first. The alternatives are to set one cluster free, or to undo a
    chain of merges up to some cluster and set all those parts free.
    """
    if not len(pairs):
        return np.zeros(0)
    count = int(pairs.max()) + 1
    # By cluster: the seams and their total to each neighbour, and the total to all.
    links: list[dict[int, tuple[float, list[int]]]] = [{} for _ in range(count)]
    for seam, ((first, second), value) in enumerate(zip(pairs.tolist(), values.tolist(), strict=True)):
        links[first][second] = links[second][first] = value, [seam]
    rims = np.bincount(pairs.ravel(), np.repeat(values, 2), count)
    margins, cut = rims[pairs].min(axis=1) - cost, rims.tolist()
    queue = [(-value, *pair) for pair, value in zip(pairs.tolist(), values.tolist(), strict=True)]
    heapq.heapify(queue)
    latest, slack, parents = [-1] * count, [0.0] * count, []
    steps: list[tuple[float, float, list[int]]] = []
    while queue:
        key, host, guest = heapq.heappop(queue)
        if guest not in links[host] or links[host][guest][0] != -key:
            continue
        if len(links[host]) < len(links[guest]):
            host, guest = guest, host
        total, seams = links[host].pop(guest)
        del links[guest][host]
        for other, (value, more) in links[guest].items():
            del links[other][guest]
            before, known = links[host].get(other, (0.0, []))
            links[host][other] = links[other][host] = before + value, known + more
            heapq.heappush(queue, (-(before + value), host, other))
        links[guest] = {}
        cut[host] += cut[guest] - 2 * total
        if links[host] and cut[host] - cost < _FIRM:
            rim = list(chain.from_iterable(more for _, more in links[host].values()))
            margins[rim] = np.minimum(margins[rim], cut[host] - cost)
        # Merges inside the two that lost evidence are undone for nothing along with this one.
        gain = total - cost + slack[host] + slack[guest]
        slack[host] = min(gain, 0)
        parents += [(child, len(steps)) for child in (latest[host], latest[guest]) if child >= 0]
        latest[host] = len(steps)
        steps.append((gain, cut[host] - cost if links[host] else 0.0, seams))
    parent, undoing = dict(parents), [0.0] * len(steps)
    for step, (gain, freeing, seams) in reversed(list(enumerate(steps))):
        above = undoing[parent[step]] - min(gain, 0) if step in parent else np.inf
        undoing[step] = gain + min(freeing, above)
        if undoing[step] < _FIRM:
            margins[seams] = np.minimum(margins[seams], undoing[step])
    return np.minimum(margins, np.minimum(_narrow_cuts(pairs, values) - cost, _FIRM))


def _narrow_cuts(pairs: Indices, values: Floats) -> Floats:
    """Return the evidence of the weakest cut of one or two seams through each seam, which clusters can hide.

    A random circulation has no flow along a bridge, and equal flows along two seams that make a cut.
    """
    count, seams = int(pairs.max()) + 1, np.arange(len(pairs))
    incidence = sparse.csc_matrix((np.tile([1.0, -1], len(pairs)), (seams.repeat(2), pairs.ravel())))
    grounded = sparse.diags(1.0 * (components(count, pairs) == np.arange(count)))
    drive = np.random.default_rng(0).normal(size=len(pairs))
    flows = np.abs(
        drive - incidence @ spsolve((incidence.T @ incidence + grounded).tocsc(), incidence.T @ drive)
    )
    order = np.argsort(flows)
    kinds = np.cumsum(np.diff(flows[order], prepend=0) > _SAME_FLOW)
    order = order[np.lexsort((values[order], kinds))]
    weakest = np.searchsorted(kinds, kinds)
    other = np.where(weakest == seams, seams + 1, weakest)
    partners = np.where(np.append(kinds, -1)[other] == kinds, values[order].take(other, mode="clip"), np.inf)
    return (values[order] + np.where(kinds > 0, partners, 0))[np.argsort(order)]


def less_rivals(margins: Floats, holders: Indices, gains: Floats) -> Floats:
    """Allow for rivals, which have these gains once the (n, 2) seams at their ends, if any, are cut."""
    held, best = np.append(margins.clip(min=0), 0), np.zeros(len(margins) + 1)
    np.maximum.at(best, holders.ravel(), (gains[:, None] - held[holders[:, ::-1]]).ravel())
    return margins - best[:-1]
