"""Each piece's place on the box, where that is sure."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from jigsaw_core.geometry import Points, apply_homography
from jigsaw_core.pieces import Image
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Grid
from jigsaw_vision.box.matching import LEAST_CORRELATION, Match, Plane, affine_terms
from jigsaw_vision.box.patches import Laid, Patch, split_group
from jigsaw_vision.box.views import SQUARE, Sighting, View, fit_view, guess_views, rectify

_LEAST_DETAIL = 1.0  # Lab units a coarse pixel
_PROBES, _JUDGES = 5, 20  # how many patches try a view, and then judge it
_SURE_SHARE = 0.4
_BLIND_EVIDENCE = 2.5  # among many scales, one patch may look sure by chance
_SEEDS = 6  # patches of a group that are searched for, at most
_MOST_DRIFT = 0.4  # piece sizes between where a patch is expected and where it aligns
_SAME_PLACE = 0.5

Groups = Sequence[Sequence[Laid]]


class Locator:
    """A group is a lone piece or some that are surely joined, square to the axes if cut to a grid."""

    def __init__(
        self, photo: Image, groups: Groups, grid: Grid | None = None, progress: Progress = no_progress
    ) -> None:
        """Find the picture in a BGR photo, by these groups' print."""
        self._progress, self._size = (
            progress,
            median([piece.size for group in groups for piece, _ in group] or [1]),
        )
        self._patches: dict[frozenset[int], list[Patch]] = {}
        patches = [patch for group in groups for patch in self._split(group) if patch.detail > _LEAST_DETAIL]
        view = _find_view(
            photo, sorted(patches, key=lambda patch: -patch.detail * len(patch.laid)), grid, progress
        )
        self._rectified = view and rectify(photo, view)

    def locate(self, groups: Groups) -> dict[int, Points]:
        """Return the corners of pieces in the photo's pixels, by id. A wrong picture gives none."""
        if not self._rectified:
            return {}
        plane, to_plane = self._rectified
        places: dict[Patch, Match] = {}
        for done, group in enumerate(groups):
            self._progress("Placing pieces on the box", done, len(groups))
            places |= _locate_group(self._split(group), plane)
        corners = {
            piece.id: match.apply(patch.points_of(pose, piece.corners))
            for patch, match in places.items()
            for piece, pose in patch.laid
        }
        to_photo = np.linalg.inv(to_plane)
        return {piece: apply_homography(to_photo, corners[piece]) for piece in _uncontested(corners)}

    def _split(self, group: Sequence[Laid]) -> list[Patch]:
        """Return a group's patches, the most detailed first."""
        key = frozenset(piece.id for piece, _ in group)
        if key not in self._patches:
            patches = split_group(group, self._size) if all(piece.face for piece, _ in group) else []
            self._patches[key] = sorted(patches, key=lambda patch: -patch.detail)
        return self._patches[key]


def _find_view(photo: Image, ranked: Sequence[Patch], grid: Grid | None, progress: Progress) -> View | None:
    """Return the first view in which, once it is fitted to them, enough of the detailed patches are sure."""
    if not ranked:
        return None
    # The most detailed patches may all lie under one logo, so sample the better half.
    judges = ranked[:: max(len(ranked) // (2 * _JUDGES), 1)][:_JUDGES]
    probes = judges[:: max(len(judges) // (2 * _PROBES), 1)][:_PROBES]
    for view in guess_views(photo, judges, grid):
        progress("Finding the box's picture", 0, 1)
        # A cheap trial comes first, as most guesses are wrong.
        for patches, stretching in ((probes, not view.is_blind), (judges, True)):
            sightings, evidence = _sight(patches, photo, view, stretching)
            if len(sightings) < _SURE_SHARE * len(patches):
                break
            view = fit_view(sightings, view)
        else:
            if evidence > _BLIND_EVIDENCE or not view.is_blind:
                return view
    return None


def _sight(
    patches: Sequence[Patch], photo: Image, view: View, stretching: bool
) -> tuple[list[Sighting], float]:
    """Return the sure patches, surest first, and the sum of their log margins."""
    plane, to_plane = rectify(photo, view)
    found = [(plane.find(patch, stretching), patch) for patch in patches]
    sure = sorted((each for each in found if each[0].is_sure), key=lambda each: each[0].ratio)
    to_photo = np.linalg.inv(to_plane)
    sightings = [(patch, apply_homography(to_photo, match.apply(SQUARE))) for match, patch in sure]
    return sightings, -sum(math.log(match.ratio) for match, _ in sure)


def _locate_group(patches: Sequence[Patch], plane: Plane) -> dict[Patch, Match]:
    """Find one patch, and spread from it. The rest of the group must then agree with the picture too."""
    detailed = [patch for patch in patches if patch.detail > _LEAST_DETAIL]
    for seed in detailed[:_SEEDS]:
        if (match := plane.find(seed)).is_sure:
            places = _spread(seed, match, patches, plane)
            agreeing = [places[patch].correlation > LEAST_CORRELATION for patch in detailed]
            if np.average(agreeing, weights=[patch.detail for patch in detailed]) >= 0.5:
                return places
    return {}


def _spread(seed: Patch, match: Match, patches: Sequence[Patch], plane: Plane) -> dict[Patch, Match]:
    """Expect each patch where the nearest aligned ones put it, so that no error of the view adds up."""
    places, in_group, on_plane = {seed: match}, seed.centre + SQUARE, match.apply(SQUARE)
    for patch in sorted(patches, key=lambda patch: abs(patch.centre - seed.centre))[1:]:
        weights = 1 / (1 + np.abs(in_group - patch.centre)) ** 2
        terms = affine_terms(in_group - patch.centre) * weights[:, None]
        expected = np.linalg.lstsq(terms, on_plane * weights, None)[0]
        places[patch] = Match(expected, 0.0)
        if patch.detail > _LEAST_DETAIL:
            aligned = plane.align(patch, expected)
            if aligned.correlation > LEAST_CORRELATION and abs(aligned.motion[0] - expected[0]) < _MOST_DRIFT:
                places[patch] = aligned
                in_group = np.append(in_group, patch.centre + SQUARE)
                on_plane = np.append(on_plane, aligned.apply(SQUARE))
    return places


def _uncontested(corners: dict[int, Points]) -> list[int]:
    """Return the pieces whose place no other claims."""
    centres = np.array([each.mean() for each in corners.values()])
    return [
        piece
        for piece, at in zip(corners, centres, strict=True)
        if (abs(centres - at) < _SAME_PLACE).sum() == 1
    ]
