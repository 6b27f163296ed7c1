"""How the pixels of a photo become the pieces' frame, when no scan ties the photos together."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.geometry import Floats, Points, apply_homography
from jigsaw_vision.merging.rectify import find_rectification
from jigsaw_vision.merging.views import Frame, View
from jigsaw_vision.outlines.curves import breadth
from jigsaw_vision.survey import Survey

_LEAST_PIECES = 4  # in a photo, for the spread of their sizes to be measured
_USUAL_SPREAD = 0.05
_LAYOUT_BIAS = 0.03  # a photo of only border pieces, say, has a slightly different median at the same scale
_SURE = 4.0  # standard errors
BUILT_SIZE = 100.0  # what the pieces of built parts are scaled to, when no photo shows a loose one


def calibrated_frame(calibration: Calibration, survey: Survey) -> Frame:
    return partial(calibration.to_table, gantry=survey.position or 0j)


def pixel_frames(surveys: Sequence[Survey], repeats: Sequence[tuple[View, View]]) -> dict[Survey, Frame]:
    """Return views from straight above with y up, brought to one scale where the photos clearly differ."""
    views = {
        survey: np.eye(3) if (view := find_rectification(survey)) is None else view for survey in surveys
    }

    def log_size(survey: Survey, outline: Points) -> float:
        return np.log(breadth(apply_homography(views[survey], outline)))

    sizes = {
        survey: np.array(
            [log_size(survey, piece.outline[piece.quarters]) for piece in survey.pieces if piece.corners]
        )
        for survey in surveys
        if any(piece.corners for piece in survey.pieces)
        and (len(survey.pieces) > 1 or (survey.cuttings and not survey.cut_out))
    }
    growths = _log_scales(sizes) if len(sizes) > 1 else {}
    # A built part is photographed from any distance, so its own pieces give the scale.
    loose = [
        log_size(survey, piece.outline[piece.quarters]) + growths.get(survey, 0)
        for survey in surveys
        for piece in survey.pieces
    ]
    usual = float(np.median(loose or [np.log(BUILT_SIZE)]))
    for survey in (each for each in surveys if each.cells and len(each.pieces) < _LEAST_PIECES):
        growths[survey] = usual - float(np.median([log_size(survey, cell) for cell in survey.cells]))
    shared = defaultdict(list)
    for first, second in repeats:
        shared[first.survey, second.survey].append(
            log_size(first.survey, first.shape.outline) - log_size(second.survey, second.shape.outline)
        )
    # A piece that two photos show gives their ratio exactly, so the emptier follows the fuller.
    ranks = {survey: rank for rank, survey in enumerate(sorted(surveys, key=lambda each: -len(each.pieces)))}
    for leader, follower in sorted(shared, key=lambda pair: (ranks[pair[1]], -ranks[pair[0]])):
        if ranks[leader] < ranks[follower]:
            growths[follower] = growths.get(leader, 0) + float(np.median(shared[leader, follower]))
    scales = {survey: np.exp(growths.get(survey, 0)) for survey in surveys}
    return {
        survey: partial(apply_homography, np.diag([scale, -scale, 1]) @ views[survey])
        for survey, scale in scales.items()
    }


def _log_scales(sizes: dict[Survey, Floats]) -> dict[Survey, float]:
    """Return the log of the scale that gives a photo's pieces the usual size, where they clearly lack it."""
    medians = {survey: float(np.median(logs)) for survey, logs in sizes.items()}
    usual = float(
        np.sort(np.concatenate([0 * logs + medians[each] for each, logs in sizes.items()]))[
            sum(map(len, sizes.values())) // 2
        ]
    )
    within = [logs - medians[survey] for survey, logs in sizes.items() if len(logs) >= _LEAST_PIECES]
    spread = np.concatenate(within).std() if within else _USUAL_SPREAD
    differing = [
        survey
        for survey, median in medians.items()
        if abs(median - usual) > _LAYOUT_BIAS + _SURE * spread / len(sizes[survey]) ** 0.5
    ]
    # Close-ups of single pieces that often differ were taken by hand, so none shares a distance with another.
    by_hand = not within and len(differing) > len(sizes) / 5
    return {survey: usual - medians[survey] for survey in (sizes if by_hand else differing)}
