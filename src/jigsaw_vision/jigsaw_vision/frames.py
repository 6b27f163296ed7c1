"""How each photo's pixels become the pieces' frame."""

from collections.abc import Sequence
from functools import partial

from jigsaw_core.calibration import Calibration
from jigsaw_vision.survey import Survey
from jigsaw_vision.views import Frame, flip


def calibrated_frame(calibration: Calibration, survey: Survey) -> Frame:
    return partial(calibration.to_table, gantry=survey.position or 0j)


def photo_frames(surveys: Sequence[Survey], calibration: Calibration | None) -> dict[Survey, Frame]:
    if calibration:
        return {survey: calibrated_frame(calibration, survey) for survey in surveys}
    return dict.fromkeys(surveys, flip)
