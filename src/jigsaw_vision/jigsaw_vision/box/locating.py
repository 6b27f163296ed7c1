"""Each piece's place on the box, where that is sure."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import median

import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.geometry import Floats, Points, apply_homography, as_pairs
from jigsaw_core.pieces import Image
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Grid
from jigsaw_vision.box.matching import LEAST_CORRELATION, Match, Plane, affine_terms
from jigsaw_vision.box.patches import Laid, Patch, split_group
from jigsaw_vision.box.views import SQUARE, BoxView, Sighting, fit_view, guess_views, rectify, whole_photo

_LEAST_DETAIL = 1.0  # Lab units a coarse pixel
_PROBES, _JUDGES = 5, 20  # how many patches try a view, and then judge it
_SURE_SHARE = 0.4
_BLIND_EVIDENCE = 2.5  # among many scales, one patch may look sure by chance
_SEEDS = 6  # patches of a group that are searched for, at most
_MOST_DRIFT = 0.4  # piece sizes between where a patch is expected and where it aligns
_MOST_SKEW = 0.12  # once the view is known, only a look-alike needs more
_SAME_PLACE = 0.5
_NEARLY_ALL = 0.9  # of a group; in a pair, both

Groups = Sequence[Sequence[Laid]]
Places = Mapping[int, Points]  # by id, a piece's corners in the photo's pixels


class Locator:
    """A group is a lone piece or some that are surely joined, square to the axes if cut to a grid."""

    def __init__(
        self,
        photo: Image,
        groups: Groups,
        known: Places,
        grid: Grid | None = None,
        progress: Progress = no_progress,
    ) -> None:
        """The picture is found in a BGR photo by these groups' known places, or else by their print."""
        self._photo, self._groups, self._known = photo, groups, known
        self._grid, self._progress = grid, progress
        self._size = median([piece.size for group in groups for piece, _ in group] or [1])
        self._patches: dict[frozenset[int], list[Patch]] = {}

    def locate(self, groups: Groups, known: Places) -> dict[int, Points]:
        """Return the known places, and those of the groups' other pieces. A wrong picture gives none."""
        groups = [group for group in groups if any(piece.id not in known for piece, _ in group)]
        if not groups or not self._rectified:
            return dict(known)
        plane, to_plane = self._rectified
        to_photo, corners = np.linalg.inv(to_plane), dict(known)
        for done, group in enumerate(groups):
            self._progress("Placing pieces on the box", done, len(groups))
            patches = self._split(group)
            anchors = _known_matches(patches, known, to_plane)
            places = _spread(anchors, patches, plane) if anchors else _search(patches, plane)
            if patches and not places and len(group) > 1:
                # Pieces from different photos may differ in exposure, which spoils a patch of several.
                places = _search(split_group(group, self._size, across=1), plane, _NEARLY_ALL)
            for patch in places.keys() - anchors:
                for piece, pose in patch.laid:
                    on_plane = places[patch].apply(patch.points_of(pose, piece.corners))
                    corners[piece.id] = apply_homography(to_photo, on_plane)
        centres = apply_homography(to_plane, np.array([each.mean() for each in corners.values()], complex))
        claims = KDTree(as_pairs(centres)).query_ball_point(
            as_pairs(centres), _SAME_PLACE, return_length=True
        )
        return {piece: corners[piece] for piece, count in zip(corners, claims, strict=True) if count == 1}

    @cached_property
    def _rectified(self) -> tuple[Plane, Floats] | None:
        patches = [patch for group in self._groups for patch in self._split(group)]
        known = _known_matches(patches, self._known, np.eye(3))
        if some := list(known)[:: len(known) // _JUDGES + 1]:
            sightings = [(patch, known[patch].apply(SQUARE)) for patch in some]
            view = fit_view(sightings, whole_photo(self._photo))
        elif found := _find_view(self._photo, _detailed(patches), self._grid, self._progress):
            view, sightings = found
        else:
            return None
        plane, to_plane = rectify(self._photo, view)
        plane.calibrate(
            {
                patch: _fit_motion(SQUARE, apply_homography(to_plane, square))
                for patch, square in sightings
                if patch.detail > _LEAST_DETAIL
            }
        )
        return plane, to_plane

    def _split(self, group: Sequence[Laid]) -> list[Patch]:
        key = frozenset(piece.id for piece, _ in group)
        if key not in self._patches:
            self._patches[key] = (
                split_group(group, self._size) if all(piece.face for piece, _ in group) else []
            )
        return self._patches[key]


def _detailed(patches: Sequence[Patch]) -> list[Patch]:
    """Return the patches that can be searched for, the most telling first."""
    detailed = (patch for patch in patches if patch.detail > _LEAST_DETAIL)
    return sorted(detailed, key=lambda patch: -patch.detail * len(patch.laid))


def _known_matches(patches: Sequence[Patch], known: Places, from_photo: Floats) -> dict[Patch, Match]:
    matches = {}
    for patch in patches:
        if all(piece.id in known for piece, _ in patch.laid):
            own = np.concatenate([patch.points_of(pose, piece.corners) for piece, pose in patch.laid])
            there = apply_homography(from_photo, np.concatenate([known[piece.id] for piece, _ in patch.laid]))
            matches[patch] = Match(_fit_motion(own, there), 1.0)
    return matches


def _fit_motion(source: Points, target: Points) -> Points:
    return np.linalg.lstsq(affine_terms(source), target, None)[0]


def _find_view(
    photo: Image, ranked: Sequence[Patch], grid: Grid | None, progress: Progress
) -> tuple[BoxView, list[Sighting]] | None:
    """Return the first view in which, once fitted to them, enough detailed patches are sure, and those."""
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
                return view, sightings
    return None


def _sight(
    patches: Sequence[Patch], photo: Image, view: BoxView, stretching: bool
) -> tuple[list[Sighting], float]:
    """Return the sure patches, surest first, and the sum of their log margins."""
    plane, to_plane = rectify(photo, view)
    found = [(plane.find(patch, stretching), patch) for patch in patches]
    sure = sorted((each for each in found if each[0].is_sure), key=lambda each: each[0].ratio)
    to_photo = np.linalg.inv(to_plane)
    sightings = [(patch, apply_homography(to_photo, match.apply(SQUARE))) for match, patch in sure]
    return sightings, -sum(math.log(match.ratio) for match, _ in sure)


def _search(patches: Sequence[Patch], plane: Plane, share: float = 0.5) -> dict[Patch, Match]:
    """Find one patch, and spread from it. That share of the group must then agree with the picture too."""
    detailed = _detailed(patches)
    for seed in detailed[:_SEEDS]:
        if (match := plane.find(seed)).is_sure and abs(match.motion[2]) < _MOST_SKEW:
            places = _spread({seed: match}, patches, plane)
            agreeing = [places[patch].correlation > LEAST_CORRELATION for patch in detailed]
            if np.average(agreeing, weights=[patch.detail for patch in detailed]) >= share:
                return places
    return {}


def _spread(anchors: Mapping[Patch, Match], patches: Sequence[Patch], plane: Plane) -> dict[Patch, Match]:
    """Expect each patch where the nearest aligned ones put it, so that no error of the view adds up."""
    places, in_group = dict(anchors), np.concatenate([patch.centre + SQUARE for patch in anchors])
    on_plane = np.concatenate([match.apply(SQUARE) for match in anchors.values()])
    others = [patch for patch in patches if patch not in anchors]
    for patch in sorted(others, key=lambda patch: np.abs(in_group - patch.centre).min()):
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
