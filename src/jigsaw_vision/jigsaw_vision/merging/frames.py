"""How the pixels of a photo become the pieces' frame, when no scan ties the photos together."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.geometry import Floats, Points, apply_homography
from jigsaw_vision.merging.rectify import find_rectification
from jigsaw_vision.merging.views import Frame
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.survey import Survey

_LEAST_PIECES = 4  # in a photo, for their size to tell its scale
_LAYOUT_BIAS = 0.05  # a photo of only border pieces, say, has a slightly different median at the same scale
_SURE = 4.0  # standard errors


def calibrated_frame(calibration: Calibration, survey: Survey) -> Frame:
    return partial(calibration.to_table, gantry=survey.position or 0j)


def pixel_frames(surveys: Sequence[Survey]) -> dict[Survey, Frame]:
    """Return views from straight above with y up, brought to one scale where the photos clearly differ."""
    views = {
        survey: np.eye(3) if (view := find_rectification(survey)) is None else view for survey in surveys
    }
    sizes = {
        survey: np.log([breadth(apply_homography(views[survey], piece.outline)) for piece in survey.pieces])
        for survey in surveys
        if len(survey.pieces) >= _LEAST_PIECES
    }
    scales = _rescalings(sizes) if len(sizes) > 1 else {}
    return {survey: partial(_to_frame, view, scales.get(survey, 1.0)) for survey, view in views.items()}


def _rescalings(sizes: dict[Survey, Floats]) -> dict[Survey, float]:
    medians = {survey: np.median(logs) for survey, logs in sizes.items()}
    usual = sorted(medians.values())[len(medians) // 2]
    spread = np.concatenate([logs - medians[survey] for survey, logs in sizes.items()]).std()
    return {
        survey: float(np.exp(usual - median))
        for survey, median in medians.items()
        if abs(median - usual) > _LAYOUT_BIAS + _SURE * spread / len(sizes[survey]) ** 0.5
    }


def _to_frame(view: Floats, scale: float, pixels: Points) -> Points:
    return scale * apply_homography(view, pixels).conj()
