"""From the surveys of many photos to one list in which each physical piece appears once."""

from collections.abc import Mapping, Sequence

import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.pieces import Findings
from jigsaw_vision.corners import MAX_COST
from jigsaw_vision.frames import calibrated_frame, pixel_frames
from jigsaw_vision.overlaps import drop_repeats
from jigsaw_vision.rejects import photo_rejects, table_rejects
from jigsaw_vision.scan_map import fit_scan_frames
from jigsaw_vision.sides import with_true_borders
from jigsaw_vision.survey import Survey
from jigsaw_vision.views import Frame, View, views_of

# Lengths are fractions of the usual piece's breadth.
_SAME_PLACE = 0.45
_ORDINARY = (0.78, 1.25)
_ODDNESS = 25.0  # added to a piece's corner cost for each factor of e beyond those
_EXTREMES = (0.4, 2.5)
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
        view: centre
        for view, centre, size in zip(views, centres, breadths, strict=True)
        if _is_sound(view, size / usual)
    }
    others = [(survey, shape) for survey in surveys for shape in survey.others]
    others += [(view.survey, view.shape) for view in views if view not in sound]

    best = _best_in_each_place(sound, _SAME_PLACE * usual) if on_table else drop_repeats(list(sound))
    pieces = with_true_borders(
        [view.as_piece(number, frames[view.survey]) for number, view in enumerate(best)]
    )
    if on_table:
        rejects = table_rejects(others, frames, pieces, usual)
    else:
        rejects = photo_rejects(others, frames, usual, repeats=len(best) < len(sound))
    return Findings(pieces, "mm" if in_mm else "px", on_table, rejects)


def _is_sound(view: View, size: float) -> bool:
    """An unusually large piece is still one piece, but two that touch make a large and irregular one."""
    assert view.shape.corners is not None
    oddness = _ODDNESS * np.log(max(1, _ORDINARY[0] / size, size / _ORDINARY[1]))
    return _EXTREMES[0] < size < _EXTREMES[1] and view.shape.corners.cost < max(
        _REGULAR_COST, MAX_COST - oddness
    )


def _best_in_each_place(centres: Mapping[View, complex], reach: float) -> list[View]:
    kept: dict[complex, list[View]] = {}  # by square of the table
    for view in sorted(centres, key=lambda each: each.drawbacks):
        square = complex(np.round(centres[view] / reach))
        near = (other for x in (-1, 0, 1) for y in (-1j, 0, 1j) for other in kept.get(square + x + y, ()))
        if all(abs(centres[other] - centres[view]) > reach for other in near):
            kept.setdefault(square, []).append(view)
    best = {view for views in kept.values() for view in views}
    return [view for view in centres if view in best]
