"""Photos in, pieces out."""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Photo
from jigsaw_core.errors import InputError, NoPiecesFound
from jigsaw_core.pieces import Findings, SkippedPhoto
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.storage import read_bytes
from jigsaw_vision.backs import with_back
from jigsaw_vision.blobs import Blob, blobs_of
from jigsaw_vision.merging.frames import calibrated_frame
from jigsaw_vision.merging.merge import merge_surveys
from jigsaw_vision.merging.rejects import REASONS
from jigsaw_vision.survey import Survey, survey_photo

MAX_PIECES = 50_000
_MAX_VIEWS = 4 * MAX_PIECES
_MAX_WORKERS = 8  # each holds a decoded photo


class PieceFinder:
    """Takes photos one by one, from any thread, and does most of its work as they arrive."""

    def __init__(self, calibration: Calibration | None = None) -> None:
        self._calibration = calibration
        self._surveys: list[Survey] = []
        self._lock = threading.Lock()

    def add(self, photo: Photo) -> tuple[Blob, ...]:
        survey = survey_photo(photo, self._calibration)
        with self._lock:
            self._surveys.append(survey)
        return blobs_of(survey, calibrated_frame(self._calibration, survey) if self._calibration else np.conj)

    def finish(self) -> Findings:
        """Return each piece in the photos so far, once."""
        with self._lock:
            surveys = list(self._surveys)
        return merge_surveys(surveys, self._calibration)


def find_pieces(
    paths: Sequence[Path],
    positions: Mapping[str, complex] | None = None,
    calibration: Calibration | None = None,
    progress: Progress = no_progress,
    backs: Sequence[Path] = (),
    needs_pieces: bool = True,
) -> Findings:
    """Find the pieces in image files. `positions` has the gantry's, by file name, in the order of `paths`.

    `backs` has for each file a scan of the same pieces turned over in place.
    """
    if backs and len(backs) != len(paths):
        raise InputError(f"--backs needs one scan for each of the {len(paths)} photos, but has {len(backs)}")

    def look_at(path: Path, back: Path | None) -> Survey | SkippedPhoto:
        try:
            photo = Photo(str(path), read_bytes(path), (positions or {}).get(path.name))
            survey = survey_photo(photo, calibration)
        except InputError as error:
            return SkippedPhoto(str(path), str(error))
        return with_back(survey, survey_photo(Photo(str(back), read_bytes(back)))) if back else survey

    surveys, skipped, views = [], [], 0
    with _thread_pool(len(paths)) as pool:
        for done, result in enumerate(pool.map(look_at, paths, backs or [None] * len(paths)), 1):
            if isinstance(result, SkippedPhoto):
                skipped.append(result)
            else:
                surveys.append(result)
                views += len(result.pieces)
            _check_count(views, _MAX_VIEWS, "views of pieces")
            progress("Finding pieces", done, len(paths))
        if not surveys and needs_pieces:
            raise InputError(skipped[0].reason if skipped else "no photo was given")
        findings = merge_surveys(surveys, calibration)
    _check_count(len(findings.pieces), MAX_PIECES, "pieces")
    if not findings.pieces and needs_pieces:
        raise NoPiecesFound(_why_no_pieces(surveys))
    # A scan has bare frames, but a person takes each photo for the sake of a piece.
    shown = {section.photo for section in findings.sections}
    barren = [
        survey
        for survey in surveys
        if survey.position is None and survey.name not in shown and not survey.pieces
    ]
    skipped += [SkippedPhoto(survey.name, _why_no_pieces([survey])) for survey in barren]
    return replace(findings, skipped=tuple(skipped))


@contextmanager
def _thread_pool(photos: int) -> Iterator[ThreadPoolExecutor]:
    """Give each photo a core, and keep OpenCV's own threads from competing with them."""
    workers, before = min(os.cpu_count() or 1, _MAX_WORKERS), cv2.getNumThreads()
    pool = ThreadPoolExecutor(workers)
    cv2.setNumThreads(1 if photos >= workers else before)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(before)


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"the photos hold more than the limit of {limit} {what}")


def _why_no_pieces(surveys: Sequence[Survey]) -> str:
    where = surveys[0].name if len(surveys) == 1 else f"any of the {len(surveys)} photos"
    kinds = Counter(
        shape.kind
        for survey in surveys
        for shape in survey.others
        if shape.kind != "piece" and shape.is_piece_like
    )
    advice = (
        "nothing in it looks like one; lay the pieces flat and apart on a plain surface of another colour"
    )
    if kinds:
        advice = f"of what may be one, {REASONS[kinds.most_common(1)[0][0]]}"
    return f"no jigsaw piece was found in {where}: {advice}"
