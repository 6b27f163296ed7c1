"""The order in which a person lays the pieces."""

import heapq
from collections.abc import Collection, Mapping

import cv2
import numpy as np

from jigsaw_core.geometry import Points, apply_homography, as_pairs
from jigsaw_core.pieces import Reject
from jigsaw_core.solution import Assembly, Placement, Solution, neighbours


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


def built_part_order(solution: Solution) -> list[int]:
    """Order the pieces that go into a built section, each the nearest to all that is laid by then."""
    order: list[int] = []
    for photo in dict.fromkeys(spot.photo for spot in solution.goes_at.values()):
        spots = {piece: spot for piece, spot in solution.goes_at.items() if spot.photo == photo}
        ids, centres = list(spots), np.array([spot.centre for spot in spots.values()])
        sections = [each for each in solution.findings.sections if each.photo == photo]
        edges = np.concatenate([_edges_in_photo(each) for each in sections] or [centres[:1]])
        distances = np.array([np.abs(edges - centre).min() for centre in centres])
        waiting = np.ones(len(ids), bool)
        while waiting.any():
            nearest = np.where(waiting, distances, np.inf).argmin()
            order.append(ids[nearest])
            waiting[nearest] = False
            corners = np.array(spots[ids[nearest]].corners or [centres[nearest]])
            middles = (corners + np.roll(corners, 1)) / 2
            distances = np.minimum(distances, np.abs(centres[:, None] - middles).min(axis=1))
    return order


def _edges_in_photo(section: Reject) -> Points:
    view = cv2.findHomography(as_pairs(section.outline), as_pairs(section.photo_outline))[0]
    return apply_homography(view, np.concatenate([section.outline, *section.holes]))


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
