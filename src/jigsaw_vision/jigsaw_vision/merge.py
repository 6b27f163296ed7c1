"""From the surveys of many photos to one list in which each physical piece appears once."""

from collections.abc import Mapping, Sequence

import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.pieces import Findings
from jigsaw_vision.frames import calibrated_frame, photo_frames
from jigsaw_vision.overlaps import drop_repeats
from jigsaw_vision.rejects import photo_rejects, table_rejects
from jigsaw_vision.scan_map import fit_scan_frames
from jigsaw_vision.survey import Survey
from jigsaw_vision.views import Frame, View, views_of

_SAME_PLACE = 0.35  # of a piece's breadth
_LEAST_BREADTH, _MOST_BREADTH = 0.4, 2.5  # of the usual piece's


def merge_surveys(surveys: Sequence[Survey], calibration: Calibration | None) -> Findings:
    views = _piece_sized([view for survey in surveys for view in views_of(survey)])
    placed = all(survey.position is not None for survey in surveys)
    frames: Mapping[Survey, Frame] | None = None
    if calibration and placed:
        frames = {survey: calibrated_frame(calibration, survey) for survey in surveys}
    elif placed:
        frames = fit_scan_frames(surveys, views)
    on_table = frames is not None
    if frames is not None:
        views = _best_in_each_place(views, frames)
    else:
        views = drop_repeats(views)
        frames = photo_frames(surveys, calibration)
    pieces = tuple(view.as_piece(number, frames[view.survey]) for number, view in enumerate(views))
    rejects = table_rejects(frames, pieces) if on_table else photo_rejects(frames, views)
    return Findings(pieces, "mm" if on_table or calibration else "px", on_table, rejects)


def _piece_sized(views: list[View]) -> list[View]:
    """Drop the odd speck or tray that has corners, in photos with too few pieces to have judged it."""
    usual = np.median([view.breadth for view in views]) if views else 0
    return [
        view
        for view in views
        if len(view.survey.pieces) > 2 or _LEAST_BREADTH < view.breadth / usual < _MOST_BREADTH
    ]


def _best_in_each_place(views: list[View], frames: Mapping[Survey, Frame]) -> list[View]:
    if not views:
        return []
    spans = np.array([frames[view.survey](view.centre + np.array([0, view.breadth])) for view in views])
    centres, reach = spans[:, 0], _SAME_PLACE * np.median(np.abs(spans[:, 1] - spans[:, 0]))
    kept: dict[complex, list[int]] = {}  # by square of the table
    for index in sorted(range(len(views)), key=lambda index: views[index].drawbacks):
        square = complex(np.round(centres[index] / reach))
        near = (other for x in (-1, 0, 1) for y in (-1j, 0, 1j) for other in kept.get(square + x + y, ()))
        if all(abs(centres[other] - centres[index]) > reach for other in near):
            kept.setdefault(square, []).append(index)
    return [views[index] for index in sorted(index for indices in kept.values() for index in indices)]
