"""The best outline for each piece, among those that the readings of a photo gave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jigsaw_core.geometry import Floats, Points, contains
from jigsaw_vision.outlines.corners import Corners, find_corners
from jigsaw_vision.outlines.curves import perimeter, respace, shifted, tidy, turning
from jigsaw_vision.segmentation.regions import Region

_SAME_PIECE = 0.45  # of a piece's breadth, between centres
_KINK_ARM = 3  # points
_KINK_WEIGHT, _WORTH_WEIGHT = 0.17, 7.0  # against the corner cost, as fitted to photos of known pieces
_ODD_FLAWS, _MOST_FLAWS = 28.0, 15.0  # beyond the photo's usual, and in all
_HAIR_WEIGHT = 12.0  # for each breadth
_SECOND_BEST = 6.0  # about what a tab taken from the neighbour would earn
_LONG = 1.12  # of the usual outline's length
_SPOILT = 1.5  # rise in corner cost
_CORNER_REACH = np.arange(-9, 10)  # points around a corner, where a kink is no flaw


@dataclass(frozen=True, eq=False)
class Candidate:
    region: Region
    outline: Points
    corners: Corners | None
    flaws: float

    def nudged_to(self, outline: Points) -> "Candidate":
        """Take an outline so near that the corners stay where they are."""
        assert self.corners is not None
        indices = np.sort(np.abs(outline - self.outline[self.corners.indices, None]).argmin(axis=1))
        return replace(self, outline=outline, corners=replace(self.corners, indices=indices))

    def moved_to(self, outline: Points) -> "Candidate":
        """Take a more exact outline, unless that has spoilt its corners."""
        corners = find_corners(outline)
        if corners and self.corners and corners.cost < self.corners.cost + _SPOILT:
            return replace(self, outline=outline, corners=corners)
        return self


def rate(
    region: Region, points: Points, doubts: Floats, worth: float, size: float, usual_length: float
) -> Candidate:
    """Weigh a traced outline's corners and kinks, the doubt along it, and the worth of what it encloses."""
    outline = tidy(respace(points))
    corners = find_corners(outline)
    if corners is None:
        return Candidate(region, outline, None, np.inf)
    bends = turning(outline, _KINK_ARM)
    kinks = np.abs(bends - (shifted(bends, 2 * _KINK_ARM) + shifted(bends, -2 * _KINK_ARM)) / 2)
    kinks[(corners.indices[:, None] + _CORNER_REACH) % len(kinks)] = 0
    lengths = np.abs(shifted(points, 1) - points)
    evidence = float(doubts @ lengths) / size - _WORTH_WEIGHT * worth
    # Two pieces in one outline must not earn twice as much as each alone.
    evidence /= max(1, lengths.sum() / (_LONG * usual_length)) ** 1.5
    hairs = (lengths.sum() - perimeter(outline)) / size
    form = (
        corners.cost * (2 if region.touching else 1)
        + _KINK_WEIGHT * kinks.sum()
        + _HAIR_WEIGHT * hairs
        + _SECOND_BEST * region.second_best
    )
    return Candidate(region, outline, corners, form + evidence)


def choose(candidates: Sequence[Candidate], size: float) -> list[Candidate]:
    """Return the candidates that overlap no better one, from the top of the photo down."""
    chosen: list[Candidate] = []
    centres = np.empty(0, complex)
    for candidate in sorted(candidates, key=lambda each: each.flaws):
        near = np.flatnonzero(np.abs(centres - candidate.region.centre) < 1.5 * size)
        if candidate.corners and not any(_overlap(chosen[i], candidate, size) for i in near):
            chosen.append(candidate)
            centres = np.append(centres, candidate.region.centre)
    return [chosen[index] for index in np.lexsort((centres.real, centres.imag))]


def without_smudges(chosen: list[Candidate]) -> list[Candidate]:
    """Drop the stains and shadows that happen to have corners. A clear piece's flaws are far below zero."""
    usual = np.median([each.flaws for each in chosen]) if chosen else 0
    return [each for each in chosen if each.flaws < np.clip(usual + _ODD_FLAWS, 0, _MOST_FLAWS)]


def _overlap(first: Candidate, second: Candidate, size: float) -> bool:
    here, there = first.region.centre, second.region.centre
    if abs(here - there) < _SAME_PIECE * size:
        return True
    return bool(contains(first.outline, there) or contains(second.outline, here))
