"""From the surveys of many photos to one list in which each physical piece appears once."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from jigsaw_core.calibration import Calibration
from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Findings
from jigsaw_vision.corners import MAX_COST
from jigsaw_vision.frames import calibrated_frame, pixel_frames
from jigsaw_vision.mending import with_lost_corners, with_true_borders
from jigsaw_vision.overlaps import drop_repeats
from jigsaw_vision.rejects import photo_rejects, table_rejects
from jigsaw_vision.scan_map import fit_scan_frames
from jigsaw_vision.survey import Survey
from jigsaw_vision.views import Frame, View, views_of

# Lengths are fractions of the usual piece's breadth.
_SAME_PLACE = 0.45
_ORDINARY = (0.78, 1.25)
_ODDNESS = 25.0  # added to a piece's corner cost for each factor of e beyond those
_EXTREMES = (0.4, 2.5)
_DOUBLED = 0.45  # log ratio of length to width, beyond the usual
_DOUBTFUL_SPLIT = 2.0  # corner cost beyond the usual
_REGULAR_COST = 4.5  # corners this good make a piece at any size within those


def merge_surveys(surveys: Sequence[Survey], calibration: Calibration | None) -> Findings:
    views = [view for survey in surveys for view in views_of(survey)]
    placed = all(survey.position is not None for survey in surveys)
    frames: Mapping[Survey, Frame] | None = None
    if calibration:
        frames = {survey: calibrated_frame(calibration, survey) for survey in surveys}
    elif placed:
        frames = fit_scan_frames(surveys, views)
    on_table, in_mm = placed and frames is not None, frames is not None
    frames = pixel_frames(surveys) if frames is None else frames

    spans = np.array([frames[view.survey](view.centre + np.array([0, view.breadth])) for view in views])
    centres, breadths = spans.reshape(-1, 2)[:, 0], np.abs(np.diff(spans.reshape(-1, 2)))[:, 0]
    usual = float(np.median(breadths)) if views else 0.0
    sound = {
        views[index]: centres[index]
        for index in _sound_pieces(views, breadths / (usual or 1), calibration is not None)
    }
    others = [(survey, shape) for survey in surveys for shape in survey.others]
    others += [(view.survey, view.shape) for view in views if view not in sound]

    best = _best_in_each_place(sound, _SAME_PLACE * usual) if on_table else drop_repeats(list(sound))
    pieces = [view.as_piece(number, frames[view.survey]) for number, view in enumerate(best)]
    pieces = with_true_borders(with_lost_corners(pieces))
    if on_table:
        rejects = table_rejects(others, frames, pieces, usual)
    else:
        rejects = photo_rejects(others, frames, usual, repeats=len(best) < len(sound))
    return Findings(tuple(pieces), "mm" if in_mm else "px", on_table, rejects)


def _sound_pieces(views: Sequence[View], sizes: Floats, for_robot: bool) -> NDArray[np.intp]:
    """An unusually large piece is still one piece, but two together are also irregular or long."""
    if not views:
        return np.empty(0, np.intp)
    costs = np.array([view.corners.cost for view in views])
    quads = np.array([view.shape.outline[view.corners.indices] for view in views])
    sides = np.abs(quads - np.roll(quads, 1, axis=1))
    elongations = np.abs(np.log((sides[:, 0] + sides[:, 2]) / (sides[:, 1] + sides[:, 3])))
    doubled = (sizes > _ORDINARY[1]) & (elongations > np.median(elongations) + _DOUBLED)
    oddness = _ODDNESS * np.log(np.maximum(_ORDINARY[0] / sizes, sizes / _ORDINARY[1]).clip(1))
    regular = costs < np.maximum(_REGULAR_COST, MAX_COST - oddness)
    if for_robot:  # it can pull pieces apart and look again, so a doubtful split is not worth keeping
        regular &= [not view.shape.touching for view in views] | (costs < np.median(costs) + _DOUBTFUL_SPLIT)
    return np.flatnonzero((_EXTREMES[0] < sizes) & (sizes < _EXTREMES[1]) & regular & ~doubled)


def _best_in_each_place(centres: Mapping[View, complex], reach: float) -> list[View]:
    kept: dict[complex, list[View]] = {}  # by square of the table
    for view in sorted(centres, key=lambda each: each.drawbacks):
        square = complex(np.round(centres[view] / reach))
        near = (other for x in (-1, 0, 1) for y in (-1j, 0, 1j) for other in kept.get(square + x + y, ()))
        if all(abs(centres[other] - centres[view]) > reach for other in near):
            kept.setdefault(square, []).append(view)
    best = {view for views in kept.values() for view in views}
    return [view for view in centres if view in best]
