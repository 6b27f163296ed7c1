"""Pieces that photos with no positions show more than once: a copy of a photo, or overlapping ones.

Likeness alone proves nothing, since a die may cut the same shape many times. Two photos overlap only if
one motion takes the pieces of one onto their likenesses in the other, wherever both show the table.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jigsaw_core.geometry import Points
from jigsaw_vision.curves import smooth
from jigsaw_vision.pyramid import sample
from jigsaw_vision.twins import Twins, find_twins
from jigsaw_vision.views import View

# Lengths are fractions of a piece's breadth.
_SAME_PLACE = 0.3
_PERSPECTIVE = 0.08  # of the distance from the pair that proposes the motion
_WELL_INSIDE = 1.1  # a centre this far inside a photo belongs to a piece that it shows whole
_AGREEING_SHARE = 0.7
_CONSTELLATION = 3  # pieces that prove an overlap although the views differ a little
_IDENTICAL = 0.004  # unlikeness of fewer pieces
_SAME_PRINT = 0.25  # most difference of two faces, relative to their brightness
_MAX_PROPOSALS = 30


def drop_repeats(views: list[View]) -> list[View]:
    """Keep the best view of each piece. Cut-outs, one a file, are all kept."""
    photos = [view for view in views if not view.survey.cut_out]
    if len({view.survey for view in photos}) < 2:
        return views
    twins = find_twins(photos)
    by_photos = defaultdict(list)
    for pair, (first, second) in enumerate(zip(twins.first, twins.second, strict=True)):
        if photos[first].survey is not photos[second].survey:
            by_photos[photos[first].survey, photos[second].survey].append(pair)
    same: dict[View, set[View]] = {view: {view} for view in views}
    for pairs in by_photos.values():
        for pair in _overlapping(photos, twins, np.array(pairs)):
            group = same[photos[twins.first[pair]]] | same[photos[twins.second[pair]]]
            same.update(dict.fromkeys(group, group))
    order = {view: index for index, view in enumerate(views)}
    return [view for view in views if view is min(same[view], key=lambda each: (each.drawbacks, order[each]))]


def _overlapping(views: Sequence[View], twins: Twins, pairs: np.ndarray) -> np.ndarray:
    """Return those of two photos' pairs of twins that are one piece."""
    here, there = (
        np.array([views[index].centre for index in side[pairs]]) for side in (twins.first, twins.second)
    )
    source, target = views[twins.first[pairs[0]]], views[twins.second[pairs[0]]]
    best = pairs[:0]
    for proposer in np.argsort(twins.unlikeness[pairs])[:_MAX_PROPOSALS]:
        spin = twins.spin[pairs[proposer]]
        moved = (here - here[proposer]) * spin
        near = np.abs(there[proposer] + moved - there) < _SAME_PLACE * target.breadth + _PERSPECTIVE * np.abs(
            moved
        )
        agreed = pairs[near & (np.abs(twins.spin[pairs] / spin - 1) < 2 * _PERSPECTIVE)]
        if len(agreed) <= len(best) or (
            len(agreed) < _CONSTELLATION and twins.unlikeness[agreed].max() > _IDENTICAL
        ):
            continue
        shift = there[proposer] - here[proposer] * spin
        expected = max(
            _landing(source, target, spin, shift), _landing(target, source, 1 / spin, -shift / spin)
        )
        agreed = agreed[[_same_print(views, twins, pair) for pair in agreed]]
        if len(agreed) >= _AGREEING_SHARE * expected and len(agreed) > len(best):
            best = agreed
    return best


def _landing(source: View, target: View, spin: complex, shift: complex) -> int:
    """Count the pieces of one view's photo that a motion takes well inside the other's."""
    centres = np.array([piece.outline.mean() for piece in source.survey.pieces]) * spin + shift
    offsets, room = (
        centres - target.survey.centre,
        target.survey.centre - _WELL_INSIDE * target.breadth * (1 + 1j),
    )
    return int(((np.abs(offsets.real) < room.real) & (np.abs(offsets.imag) < room.imag)).sum())


def _same_print(views: Sequence[View], twins: Twins, pair: int) -> bool:
    first, second = views[twins.first[pair]], views[twins.second[pair]]
    spokes = (smooth(first.shape.outline, 25)[::16] - first.centre) * np.array([[0.2], [0.4], [0.6]])
    colours = [_colours(first, spokes), _colours(second, spokes * twins.spin[pair])]
    return np.abs(colours[0] - colours[1]).mean() < _SAME_PRINT / 3


def _colours(view: View, offsets: Points) -> np.ndarray:
    """Return colours around a face's centre, whatever the exposure."""
    cutting = view.survey.cuttings[view.index]
    if cutting is None:
        return np.ones(1)
    colours = sample(cutting.image, (view.centre + offsets - cutting.origin) / cutting.step) + 20.0
    return colours / colours.mean()
