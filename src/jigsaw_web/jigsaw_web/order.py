"""The order in which a person lays the pieces."""

import heapq
from collections.abc import Collection, Mapping

from jigsaw_core.solution import Assembly, Placement, neighbours


def touching(assembly: Assembly) -> dict[int, set[int]]:
    """Return each piece's neighbours, by id."""
    at_cell = assembly.by_cell
    beside = {
        placed.piece.id: {
            at_cell[cell].piece.id for cell in neighbours(placed.row, placed.col) if cell in at_cell
        }
        for placed in assembly.placements
    }
    for first, second in (join.pieces for join in assembly.joins):
        beside[first].add(second)
        beside[second].add(first)
    return beside


def laying_order(assembly: Assembly, beside: Mapping[int, Collection[int]]) -> list[Placement]:
    """Go in reading order, but take only pieces that touch one already laid."""

    def reading_order(placed: Placement) -> tuple[float, float]:
        centre = placed.pose.apply(placed.piece.grip)
        return (placed.row, placed.col) if assembly.has_grid else (-centre.imag, centre.real)

    ranked = sorted(assembly.placements, key=reading_order)
    ranks = {placed.piece.id: rank for rank, placed in enumerate(ranked)}
    laid: dict[int, Placement] = {}
    for start in range(len(ranked)):
        waiting = [start]
        while waiting:
            rank = heapq.heappop(waiting)
            if rank not in laid:
                laid[rank] = ranked[rank]
                for other in beside[ranked[rank].piece.id]:
                    heapq.heappush(waiting, ranks[other])
    return list(laid.values())
