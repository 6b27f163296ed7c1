"""Pieces that photos with no positions show more than once: a copy of a photo, or overlapping ones.

Likeness alone proves nothing, since a die may cut the same shape many times. Two photos overlap only if
one motion takes the pieces of one onto their likenesses in the other, wherever both show the table.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Indices, Points
from jigsaw_core.raster import sample
from jigsaw_vision.merging.twins import Twins, find_twins
from jigsaw_vision.merging.views import View

# Lengths are fractions of a piece's breadth.
_SAME_PLACE = 0.3
_PERSPECTIVE = 0.08  # of the distance from the pair that proposes the motion
_WELL_INSIDE = 1.1  # a centre this far inside a photo belongs to a piece that it shows whole
_AGREEING_SHARE = 0.7
_SAME_PRINT = 0.08  # mean difference of two faces, relative to their brightness
_SPOKES = np.outer([0.1, 0.2, 0.3], np.exp(2j * np.pi * np.arange(24) / 24))  # where faces are compared
_IDENTICAL = 0.006  # unlikeness
_UNTURNED = 0.02
_MAX_PROPOSALS = 30
# How many pieces prove an overlap at any angle, if their shapes are distinct and if they are not.
_CONSTELLATION, _REPETITIVE_CONSTELLATION = 3, 6

Pairs = Indices  # indices into `Twins`


def drop_repeats(views: list[View]) -> list[View]:
    """Keep the best view of each piece. Cut-outs, one a file, are all kept."""
    photos = [view for view in views if not view.survey.cut_out]
    if len({view.survey for view in photos}) < 2:
        return views
    twins = find_twins(photos)
    by_photos, repetitive = defaultdict(list), False
    for pair, (first, second) in enumerate(zip(twins.first, twins.second, strict=True)):
        surveys = photos[first].survey, photos[second].survey
        if surveys[0] is not surveys[1] and _same_print(photos[first], photos[second], twins.spin[pair]):
            by_photos[surveys].append(pair)
        else:
            repetitive |= twins.unlikeness[pair] < _IDENTICAL
    same: dict[View, set[View]] = {view: {view} for view in views}
    for pairs in by_photos.values():
        for pair in _overlapping(photos, twins, np.array(pairs), repetitive):
            group = same[photos[twins.first[pair]]] | same[photos[twins.second[pair]]]
            same.update(dict.fromkeys(group, group))
    order = {view: index for index, view in enumerate(views)}
    return [view for view in views if view is min(same[view], key=lambda each: (each.drawbacks, order[each]))]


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


def _same_print(first: View, second: View, spin: complex) -> bool:
    spokes = first.breadth * _SPOKES
    return np.abs(_colours(first, spokes) - _colours(second, spokes * spin)).mean() < _SAME_PRINT


def _colours(view: View, offsets: Points) -> np.ndarray:
    """Return colours around a face's centre, whatever the exposure."""
    cutting = view.survey.cuttings[view.index]
    if cutting is None:
        return np.ones(1)
    colours = sample(cutting.image, (offsets + (view.centre - cutting.origin)) / cutting.step) + 20.0
    return colours / colours.mean()
