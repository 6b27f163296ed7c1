"""The map from pixels to gantry millimetres, fitted to the pieces that two photos of a scan both show."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Points
from jigsaw_vision.merging.twins import find_twins
from jigsaw_vision.merging.views import Frame, View
from jigsaw_vision.survey import Survey

_SAME_POSE = 0.05  # the camera neither turns nor rises between photos
_LEAST_SHIFT = 0.1  # of a piece's breadth, for a pair to say anything about the map
_AGREEMENT = 0.1  # of a piece's breadth
_SCALE_AGREEMENT = 0.02  # of the distance moved, before lens and sensor errors are fitted
_MAX_GUESSES = 100
_SURE_COUNT = 12  # agreeing pairs that settle it, however many others disagree

# What is expected of the terms that a small scan cannot measure, and of a view's position, in millimetres.
_STRETCH, _BACKLASH, _VIEW_ERROR = 0.003, 0.05, 0.05


def fit_scan_frames(surveys: Sequence[Survey], views: Sequence[View]) -> dict[Survey, Frame] | None:
    """Return each photo's frame, or None if the photos share too little. A photo's centre is its position."""
    if len(views) < 2:
        return None
    headings = dict(zip(surveys, _headings(np.array([survey.position for survey in surveys])), strict=True))
    offsets = np.array([view.centre - view.survey.centre for view in views]).conj()
    arrivals = np.array([headings[view.survey] for view in views])
    positions = np.array([view.survey.position for view in views])
    size = float(np.median([view.breadth for view in views]))
    twins = find_twins(views)
    first, second = twins.first, twins.second
    shifts, moves = offsets[first] - offsets[second], positions[second] - positions[first]
    usable = (np.abs(twins.spin - 1) < _SAME_POSE) & (np.abs(shifts) > _LEAST_SHIFT * size) & (moves != 0)
    agreed = np.flatnonzero(usable)[_consensus(shifts[usable], moves[usable], size)]
    if not len(agreed) or (len(agreed) < _SURE_COUNT and 2 * len(agreed) <= usable.sum()):
        return None
    turns = arrivals[first[agreed]] - arrivals[second[agreed]]
    scale, stretch, backlash = _fit(shifts[agreed], turns, moves[agreed])
    frames: dict[Survey, Frame] = {}
    for survey, heading in headings.items():
        assert survey.position is not None
        stood = survey.position + complex(backlash.real * heading.real, backlash.imag * heading.imag)
        frames[survey] = partial(_to_table, survey.centre, scale, stretch, stood)
    return frames


def _to_table(centre: complex, scale: complex, stretch: complex, stood: complex, pixels: Points) -> Points:
    return stood + scale * (pixels - centre).conj() + stretch * (pixels - centre)


def _headings(positions: Points) -> Points:
    """Return the sign of the last move of each axis before each photo, as x + iy."""
    signs = []
    for axis in (positions.real, positions.imag):
        steps = np.sign(np.diff(axis, prepend=axis[0]))
        signs.append(steps[np.maximum.accumulate(np.where(steps != 0, np.arange(len(steps)), 0))])
    return signs[0] + 1j * signs[1]


def _consensus(shifts: Points, moves: Points, size: float) -> Flags:
    """Mark the largest set of pairs that one turn and scale explains."""
    if not len(shifts):
        return np.zeros(0, bool)
    guesses = (shifts / moves)[np.linspace(0, len(shifts) - 1, _MAX_GUESSES).astype(int)]
    agree = np.abs(guesses[:, None] * moves - shifts) < _AGREEMENT * size + _SCALE_AGREEMENT * np.abs(shifts)
    return agree[agree.sum(axis=1).argmax()]


def _fit(shifts: Points, turns: Points, moves: Points) -> tuple[complex, complex, complex]:
    """Return the scale with its turn, the stretch and half the backlash, by least squares with priors."""
    columns = np.column_stack(
        [shifts, 1j * shifts, shifts.conj(), 1j * shifts.conj(), turns.real, 1j * turns.imag]
    )
    rough = float(np.median(np.abs(moves / shifts)))
    priors = _VIEW_ERROR / np.array([np.inf, np.inf, *[_STRETCH * rough] * 2, _BACKLASH, _BACKLASH])
    weights: Floats = np.ones(len(shifts))
    for _ in range(3):
        weighted = columns.conj().T * weights
        terms = np.linalg.solve((weighted @ columns).real + np.diag(priors**2), (weighted @ moves).real)
        errors = np.abs(columns @ terms - moves)
        weights = 1 / (1 + (errors / (3 * np.median(errors) + 1e-9)) ** 2)
    scale, stretch, backlash = terms.view(np.complex128)
    return scale, stretch, backlash
