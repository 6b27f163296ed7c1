"""The ways to tell pieces from what is behind them: by a silhouette, or against a backdrop."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol

import cv2
import numpy as np

from jigsaw_core.pieces import Image
from jigsaw_vision.outlines.curves import perimeter
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.backdrop import Backdrop, find_backdrops
from jigsaw_vision.segmentation.choosing import Candidate, choose, rate, without_smudges
from jigsaw_vision.segmentation.edges import seek_edges, trace_faces, trace_silhouettes
from jigsaw_vision.segmentation.masks import ContrastMaps
from jigsaw_vision.segmentation.regions import Reading, Region

_SURVEY_SIDE = 600
_COARSEST_SURVEY = 3
_LEAST_SIDE = 16  # pixels
_NEAR_EXTREME = 12  # grey levels from pure black or white
_MIDTONE_SHARE = 0.002
_PATTERN_SIDES, _PATTERN_WINDOW = (2200, 800), 7  # pixels of the picture, and of the median on it
# Photos of real pieces give -30 to 5, and the blotches of most pictures 15 to 40.
_COST_WEIGHT, _MOST_DOUBT, _MOST_DOUBT_AMONG_BLOTCHES = 4.0, 20.0, 8.0
_BATCH = 100  # outlines traced at a time, to bound memory


class Scene(Protocol):
    pyramid: Pyramid

    def glance(self, level: int) -> Reading:
        """Return a reading that is good enough to tell the pieces' size."""

    def readings(self, level: int) -> list[Reading]: ...

    def trace(self, regions: Sequence[Region], level: int, size: float) -> list[Candidate]:
        """Keep one of the regions in each place, and move its outline onto the piece's edge."""

    def vouches_for(self, traced: Sequence[Candidate], promising: bool) -> bool:
        """Say whether these are pieces rather than blotches. Unless the masks were promising, ask more."""


class Silhouette:
    """A black-and-white picture, or a transparency channel."""

    def __init__(self, pyramid: Pyramid, bright: bool) -> None:
        self.pyramid, self._bright = pyramid, bright

    def glance(self, level: int) -> Reading:
        side = cv2.THRESH_BINARY if self._bright else cv2.THRESH_BINARY_INV
        return Reading(cv2.threshold(self.pyramid[level], 127, 1, side)[1], level, hair=0.035, solid=True)

    def readings(self, level: int) -> list[Reading]:
        return [self.glance(level)]

    def trace(self, regions: Sequence[Region], level: int, size: float) -> list[Candidate]:
        # The likeliest cut of each clump comes first.
        chosen = choose(
            [Candidate(region, region.outline, region.corners, rank) for rank, region in enumerate(regions)],
            size,
        )
        traced = []
        for batch in _batches(chosen):
            rough = np.array([each.outline for each in batch])
            for each, outline in zip(
                batch, trace_silhouettes(self.pyramid, rough, size, self._bright), strict=True
            ):
                traced.append(each.nudged_to(outline))
        return traced

    def vouches_for(self, traced: Sequence[Candidate], promising: bool) -> bool:
        return True  # every edge of a silhouette is clear


class OnBackdrop:
    """Masks are read from `plain`, which is the photo itself unless its backdrop has a pattern."""

    def __init__(self, pyramid: Pyramid, plain: Pyramid, backdrop: Backdrop) -> None:
        self.pyramid, self._plain, self.backdrop = pyramid, plain, backdrop
        self._maps: dict[int, ContrastMaps] = {}

    def glance(self, level: int) -> Reading:
        return self._contrast(level).glance()

    def readings(self, level: int) -> list[Reading]:
        return self._contrast(level).readings()

    def trace(self, regions: Sequence[Region], level: int, size: float) -> list[Candidate]:
        candidates = []
        usual_length = float(np.median([perimeter(each.outline) for each in regions] or [0]))
        for batch in _batches(regions):
            found = seek_edges(self.pyramid, self.backdrop, np.array([each.outline for each in batch]), size)
            for region, points, doubts in zip(batch, *found, strict=True):
                candidates.append(
                    rate(
                        region, points, doubts, self._contrast(level).worth(points, size), size, usual_length
                    )
                )
        traced: list[Candidate] = []
        for chosen in _batches(without_smudges(choose(candidates, size))):
            outlines = trace_faces(
                self.pyramid, self.backdrop, np.array([each.outline for each in chosen]), size
            )
            traced += map(Candidate.moved_to, chosen, outlines)
        return traced

    def vouches_for(self, traced: Sequence[Candidate], promising: bool) -> bool:
        doubts = [each.flaws + _COST_WEIGHT * each.corners.cost for each in traced if each.corners]
        return bool(np.median(doubts) < (_MOST_DOUBT if promising else _MOST_DOUBT_AMONG_BLOTCHES))

    def _contrast(self, level: int) -> ContrastMaps:
        if level not in self._maps:
            self._maps[level] = ContrastMaps.measure(self._plain[level], level, self.backdrop)
        return self._maps[level]


def _batches(items: Sequence) -> list[Sequence]:
    count = -(-len(items) // _BATCH)
    return [items[len(items) * index // count : len(items) * (index + 1) // count] for index in range(count)]


def survey_level(pyramid: Pyramid) -> int:
    return min(pyramid.level_within(_SURVEY_SIDE), _COARSEST_SURVEY)


def silhouettes(image: Image) -> list[Scene]:
    """Return both readings of a black-and-white picture, the likelier first; none for any other."""
    if image.ndim != 2:
        return []
    pyramid = Pyramid(image)
    survey = pyramid[survey_level(pyramid)]
    midtones = cv2.inRange(survey, _NEAR_EXTREME, 255 - _NEAR_EXTREME)
    if cv2.countNonZero(cv2.erode(midtones, np.ones((4, 4), np.uint8))) > _MIDTONE_SHARE * survey.size:
        return []
    border = np.concatenate([survey[0], survey[-1], survey[:, 0], survey[:, -1]])
    if border.min() > 127 or border.max() <= 127:
        return [Silhouette(pyramid, bright=bool(border[0] <= 127))]
    on_black = bool(border.mean() < 170)
    return [Silhouette(pyramid, on_black), Silhouette(pyramid, not on_black)]


def backdrop_scenes(pyramid: Pyramid) -> Iterator[Scene]:
    if min(pyramid.photo.shape[:2]) < _LEAST_SIDE:
        return iter(())
    return (OnBackdrop(pyramid, pyramid, backdrop) for backdrop in find_backdrops(pyramid))


def patterned_scenes(pyramid: Pyramid) -> Iterator[Scene]:
    """Yield the photo with ever thicker lines wiped off its backdrop, such as a cutting mat's grid."""
    for level in sorted(set(map(pyramid.level_within, _PATTERN_SIDES))):
        wiped = cv2.medianBlur(pyramid[level], _PATTERN_WINDOW)
        plain = Pyramid(cv2.resize(wiped, pyramid.photo.shape[1::-1]))
        yield from (OnBackdrop(pyramid, plain, backdrop) for backdrop in islice(find_backdrops(plain), 1))
