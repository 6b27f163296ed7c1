"""From the surveys of many photos to one list in which each physical piece appears once."""

from collections.abc import Mapping, Sequence

import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.geometry import Floats, Points
from jigsaw_core.pieces import Findings
from jigsaw_vision.merging.faces_down import with_faces_down
from jigsaw_vision.merging.frames import calibrated_frame, pixel_frames
from jigsaw_vision.merging.mending import with_mended_corners, with_true_borders
from jigsaw_vision.merging.outliers import are_sound, is_free_form
from jigsaw_vision.merging.rejects import photo_rejects, table_rejects
from jigsaw_vision.merging.repeats import best_of_each, find_repeats
from jigsaw_vision.merging.scan_map import fit_scan_frames
from jigsaw_vision.merging.views import Frame, View, views_of
from jigsaw_vision.survey import Survey

_SAME_PLACE = 0.45  # of the usual piece's breadth


def merge_surveys(surveys: Sequence[Survey], calibration: Calibration | None) -> Findings:
    views = [view for survey in surveys for view in views_of(survey)]
    placed = all(survey.position is not None for survey in surveys)
    millimetre_frames: Mapping[Survey, Frame] | None = None
    if calibration:
        millimetre_frames = {survey: calibrated_frame(calibration, survey) for survey in surveys}
    elif placed:
        millimetre_frames = fit_scan_frames(surveys, views)
    on_table = placed and millimetre_frames is not None
    repeats = [] if on_table else find_repeats(views)
    frames = millimetre_frames or pixel_frames(surveys, repeats)

    centres, breadths = _measure(views, frames)
    usual = float(np.median(breadths)) if views else 0.0
    believed = are_sound(views, breadths / (usual or 1), for_robot=calibration is not None)
    sound = {views[index]: centres[index] for index in np.flatnonzero(believed)}
    best = _best_in_each_place(sound, _SAME_PLACE * usual) if on_table else best_of_each(list(sound), repeats)
    free_form = is_free_form(best)
    pieces = [view.as_piece(number, frames[view.survey], free_form) for number, view in enumerate(best)]
    pieces = with_faces_down(with_true_borders(with_mended_corners(pieces)))

    others = [(survey, shape) for survey in surveys for shape in survey.others]
    others += [(view.survey, view.shape) for view in views if view not in sound]
    if on_table:
        rejects = table_rejects(others, frames, pieces, usual)
    else:
        rejects = photo_rejects(others, frames, usual, repeats=len(best) < len(sound))
    return Findings(tuple(pieces), "px" if millimetre_frames is None else "mm", on_table, rejects)


def _measure(views: Sequence[View], frames: Mapping[Survey, Frame]) -> tuple[Points, Floats]:
    """Return each view's centre and breadth in the pieces' frame."""
    spans = [frames[view.survey](view.centre + np.array([0, view.breadth], np.complex128)) for view in views]
    centres, ends = np.array(spans, np.complex128).reshape(-1, 2).T
    return centres, np.abs(ends - centres)


def _best_in_each_place(centres: Mapping[View, complex], reach: float) -> list[View]:
    kept: dict[complex, list[View]] = {}  # by square of the table
    for view in sorted(centres, key=lambda each: each.drawbacks):
        square = complex(np.round(centres[view] / reach))
        near = (other for x in (-1, 0, 1) for y in (-1j, 0, 1j) for other in kept.get(square + x + y, ()))
        if all(abs(centres[other] - centres[view]) > reach for other in near):
            kept.setdefault(square, []).append(view)
    best = {view for views in kept.values() for view in views}
    return [view for view in centres if view in best]
