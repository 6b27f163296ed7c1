"""How well pieces suit the places that others have in a draft, given each side's partner or -1."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_solver.grid.indices import rank_by_side, side_after
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.shaped.draft import BEYOND_DOUBT

CHALLENGERS = 6  # for each neighbouring side of a place


@dataclass(frozen=True)
class Challengers:
    """For each side, the others that its partner likes best."""

    sides: Indices  # (sides, CHALLENGERS)
    values: Floats  # their evidence against that partner; -inf where there is none

    @classmethod
    def of(cls, partner: Indices, evidence: Evidence) -> "Challengers":
        ranked = rank_by_side(evidence.seams, -evidence.values, evidence.side_count, CHALLENGERS)[partner]
        sides = evidence.seams[ranked].sum(axis=2) - partner[:, None]
        valid = (ranked >= 0) & (partner >= 0)[:, None] & (sides != np.arange(len(partner))[:, None])
        return cls(sides, np.where(valid, evidence.values[ranked], -np.inf))

    def swaps(self, chosen: Flags) -> Indices:
        """Return the distinct (piece, challenger's side in place of its side 0) rows of the chosen ones."""
        side, column = np.nonzero(chosen & np.isfinite(self.values))
        return np.unique(np.column_stack([side >> 2, side_after(self.sides[side, column], -side)]), axis=0)


def own_values(partner: Indices, evidence: Evidence) -> Floats:
    """Return the (pieces, 4) evidence of each piece's seams, 0 where a side is open."""
    return _seam_values(np.arange(len(partner)), partner, evidence).reshape(-1, 4)


def support_in(places: Indices, first_sides: Indices, partner: Indices, evidence: Evidence) -> Floats:
    """Return the evidence for other pieces in these pieces' places, with the given sides in side 0's."""
    sides, neighbours = side_after(first_sides[:, None], np.arange(4)), partner.reshape(-1, 4)[places]
    return _seam_values(sides, neighbours, evidence).sum(axis=1)


def swap_gains(swaps: Indices, support: Floats, partner: Indices, evidence: Evidence) -> Floats:
    """Return the evidence gained by each (piece, challenger's side in place of its side 0) swap."""
    gains = _support_swapped(swaps[:, 0], swaps[:, 1], partner, evidence) - support[swaps[:, 0]]
    hopeful = (gains > -BEYOND_DOUBT) & (swaps[:, 0] != swaps[:, 1] >> 2)
    ousted, other = swaps[hopeful, 0], swaps[hopeful, 1] >> 2
    in_return = [_support_swapped(other, 4 * ousted + turn, partner, evidence) for turn in range(4)]
    gains[hopeful] += np.max(in_return, axis=0, initial=0) - np.maximum(support[other], 0)
    return gains


def _support_swapped(places: Indices, first_sides: Indices, partner: Indices, evidence: Evidence) -> Floats:
    """Return `support_in` for a swap, in which a neighbour meets the ousted piece by that one's best side."""
    sides, neighbours = side_after(first_sides[:, None], np.arange(4)), partner.reshape(-1, 4)[places]
    shared = neighbours >> 2 == sides >> 2
    values = _seam_values(sides, np.where(shared, -1, neighbours), evidence)
    ousted = 4 * places[np.nonzero(shared)[0]]
    meetings = [_seam_values(sides[shared], ousted + turn, evidence) for turn in range(4)]
    values[shared] = np.max(meetings, axis=0)
    return values.sum(axis=1)


def _seam_values(sides: Indices, partners: Indices, evidence: Evidence) -> Floats:
    values, met = np.zeros(sides.shape), partners >= 0
    values[met] = evidence.of(np.column_stack([sides[met], partners[met]]))
    return values
