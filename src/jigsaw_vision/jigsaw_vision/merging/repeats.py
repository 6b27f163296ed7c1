"""Pieces that photos with no positions show more than once.

Shape alone proves nothing, since a die may cut the same shape many times. Two views are one piece if they
also share a detailed print. Plain pieces need more: one motion takes the pieces of one photo onto their
likenesses in the other, or nearly all of a photo's pieces are seen again and the die repeats no shape.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points, contains
from jigsaw_core.raster import sample
from jigsaw_vision.faces import Cutting
from jigsaw_vision.merging.twins import Twins, find_twins
from jigsaw_vision.merging.views import View
from jigsaw_vision.outlines.curves import smooth

# Lengths are fractions of a piece's breadth.
_SAME_PLACE = 0.3
_PERSPECTIVE = 0.08  # of the distance from the pair that proposes the motion
_WELL_INSIDE = 1.1  # a centre this far inside a photo belongs to a piece that it shows whole
_AGREEING_SHARE = 0.7
_SAME_COLOUR = 0.08  # mean difference of two faces, relative to their brightness
_RINGS, _RIM = (0.2, 0.4, 0.6, 0.8), 0.08  # where faces are compared, and how far inside the edge
_DETAIL = 0.06  # the least variation of a face that can be recognised, likewise
_SAME_DETAIL = 0.9  # correlation
_IDENTICAL = 0.006  # unlikeness
_FLAWED = 3.0  # times the usual limit of unlikeness
_FARTHER = 0.8
_UNTURNED = 0.02
_MAX_PROPOSALS = 30
# How many pieces prove an overlap at any angle, if their shapes are distinct and if they are not.
_CONSTELLATION, _REPETITIVE_CONSTELLATION = 3, 6

Pairs = Indices  # indices into `Twins`


def find_repeats(views: Sequence[View]) -> list[tuple[View, View]]:
    """Return pairs of views of one piece. Cut-outs, one a file, are all different pieces."""
    views = [view for view in views if not view.survey.cut_out]
    if len({view.survey for view in views}) < 2:
        return []
    twins = find_twins(views)
    by_photos, repetitive, recognised, reprinted = defaultdict(list), False, [], set()
    for pair, (first, second) in enumerate(zip(twins.first, twins.second, strict=True)):
        surveys = views[first].survey, views[second].survey
        difference, correlation = _compare_prints(views[first], views[second], twins.start[pair])
        if correlation > _SAME_DETAIL and surveys[0] is surveys[1]:
            reprinted |= {first, second}
        elif correlation > _SAME_DETAIL and difference < 2 * _SAME_COLOUR:
            recognised.append(pair)
        if surveys[0] is not surveys[1] and difference < _SAME_COLOUR:
            by_photos[surveys].append(pair)
        else:
            repetitive |= twins.unlikeness[pair] < _IDENTICAL
    same = [pair for pair in recognised if not {twins.first[pair], twins.second[pair]} & reprinted]
    for pairs in map(np.array, by_photos.values()):
        sure = np.isin(pairs, recognised) | ((twins.unlikeness[pairs] < 2 * _IDENTICAL) & (not repetitive))
        same += [*_overlapping(views, twins, pairs, repetitive), *_rearranged(views, twins, pairs, sure)]
    repeats = [
        (views[twins.first[pair]], views[twins.second[pair]])
        for pair in sorted(set(same), key=twins.unlikeness.item)
    ]
    paired = {view for pair in repeats for view in pair} | {views[index] for index in reprinted}
    shared = {view.survey for pair in repeats for view in pair}
    return repeats + _by_print([view for view in views if view.survey in shared and view not in paired])


def _by_print(views: Sequence[View]) -> list[tuple[View, View]]:
    """Pair what is left of photos that share pieces, where a flaw in one outline hid the likeness."""
    if len({view.survey for view in views}) < 2:
        return []
    twins = find_twins(views, _FLAWED)
    pairs = []
    for first, second, start in zip(twins.first, twins.second, twins.start, strict=True):
        if views[first].survey is not views[second].survey:
            difference, correlation = _compare_prints(views[first], views[second], start)
            if correlation > _SAME_DETAIL and difference < 2 * _SAME_COLOUR:
                pairs.append((views[first], views[second]))
    return pairs


def best_of_each(views: Sequence[View], repeats: Sequence[tuple[View, View]]) -> list[View]:
    """Keep the best view of each piece: a clearly closer one, or else the one with the fewest drawbacks."""
    same = {view: [view] for view in views}
    for first, second in repeats:
        if (
            first in same
            and second in same
            and not {v.survey for v in same[first]} & {v.survey for v in same[second]}
        ):
            group = same[first] + same[second]
            same.update(dict.fromkeys(group, group))

    def best(group: list[View]) -> View:
        closest = max(view.breadth for view in group)
        return min(
            group,
            key=lambda view: (
                view.drawbacks[:2],
                view.breadth < _FARTHER * closest,
                view.drawbacks,
                view.survey.name,
            ),
        )

    return [view for view in views if view is best(same[view])]


def _rearranged(views: Sequence[View], twins: Twins, pairs: Pairs, sure: Flags) -> Pairs:
    """Return all of two photos' pairs, if most pieces of one have just one sure likeness in the other."""
    surveys = views[twins.first[pairs[0]]].survey, views[twins.second[pairs[0]]].survey
    likenesses = Counter(
        first for first, _ in set(zip(twins.first[pairs[sure]], twins.second[pairs[sure]], strict=True))
    )
    enough = max(_REPETITIVE_CONSTELLATION, _AGREEING_SHARE * min(len(each.pieces) for each in surveys))
    return pairs if list(likenesses.values()).count(1) >= enough else pairs[:0]


def _overlapping(views: Sequence[View], twins: Twins, pairs: Pairs, repetitive: bool) -> Pairs:
    """Return those of two photos' pairs of twins that are one piece."""
    here, there = (np.array([views[i].centre for i in side[pairs]]) for side in (twins.first, twins.second))
    source, target = views[twins.first[pairs[0]]], views[twins.second[pairs[0]]]
    best = pairs[:0]
    for proposer in np.argsort(twins.unlikeness[pairs])[:_MAX_PROPOSALS]:
        spin = twins.spin[pairs[proposer]]
        shift = there[proposer] - here[proposer] * spin
        slack = _SAME_PLACE * target.breadth + _PERSPECTIVE * np.abs(there - there[proposer])
        alike = np.abs(twins.spin[pairs] / spin - 1) < 2 * _PERSPECTIVE
        agreed = pairs[alike & (np.abs(here * spin + shift - there) < slack)]
        proven = len(agreed) >= (_REPETITIVE_CONSTELLATION if repetitive else _CONSTELLATION)
        if abs(spin - 1) < _UNTURNED and twins.unlikeness[agreed].min() < _IDENTICAL:
            proven |= not repetitive or abs(there[proposer] - here[proposer]) < _UNTURNED * target.breadth
        if proven and len(agreed) > len(best):
            shared = max(
                _landing(source, target, spin, shift), _landing(target, source, 1 / spin, -shift / spin)
            )
            best = agreed if len(agreed) >= _AGREEING_SHARE * shared else best
    return best


def _landing(source: View, target: View, spin: complex, shift: complex) -> int:
    """Count the pieces of one view's photo that a motion takes well inside the other's."""
    centres = np.array([piece.outline.mean() for piece in source.survey.pieces]) * spin + shift
    offsets, room = (
        centres - target.survey.centre,
        target.survey.centre - _WELL_INSIDE * target.breadth * (1 + 1j),
    )
    return int(((np.abs(offsets.real) < room.real) & (np.abs(offsets.imag) < room.imag)).sum())


def _compare_prints(first: View, second: View, start: int) -> tuple[float, float]:
    """Return how far two faces differ whatever the exposure, and the correlation of their detail."""
    if first.cutting is None or second.cutting is None:
        return 0.0, 0.0
    rings = [
        smooth(np.roll(view.shape.outline, -at), 12)[::16]
        for view, at in ((first, first.shape.quarters[0]), (second, start))
    ]
    # Shrunken copies of an outline follow the face through any affine view.
    points = [
        view.centre + np.outer(_RINGS, ring - view.centre).ravel()
        for view, ring in zip((first, second), rings, strict=True)
    ]
    outline = first.shape.outline[::8]
    inside = contains(outline, points[0]) & (
        np.abs(points[0][:, None] - outline).min(axis=1) > _RIM * first.breadth
    )
    if not inside.any():
        return 0.0, 0.0
    faces = _colours(first.cutting, points[0][inside]), _colours(second.cutting, points[1][inside])
    one, other = (face - face.mean(axis=0) for face in faces)
    detailed = min(one.std(), other.std()) > _DETAIL
    correlation = (one * other).mean() / (one.std() * other.std()) if detailed else 0.0
    return float(np.abs(faces[0] - faces[1]).mean()), float(correlation)


def _colours(cutting: Cutting, points: Points) -> Floats:
    colours = (
        sample(cv2.blur(cutting.image, (5, 5)), (points[None] - cutting.origin) / cutting.step)[0] + 20.0
    )
    return colours / colours.mean()
