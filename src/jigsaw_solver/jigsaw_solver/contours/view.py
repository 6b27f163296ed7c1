"""Correcting the scale and tilt of a section's photo by a small homography, which is linear in its terms."""

from dataclasses import replace

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points, fit_pose
from jigsaw_solver.contours.arrangement import ContourArrangement
from jigsaw_solver.contours.model import SPACING, Contours
from jigsaw_solver.contours.search import calibrated, fitted

# Lengths are in piece sizes.
_ROUNDS, _TERMS, _COMPARED = 6, 5, 4
_STRICT_MISFIT = 0.004  # with more, any piece in a hole would outscore the right one on a single side
_LEAST_MISFIT = 0.0045  # the view suits the matches that gave it better than it does the other true ones
_RIM_A_MATCH = 12.0  # of a section's outline, for each match that is taken for true
_SCALE_ERROR, _RIM_ERROR = 0.04, 0.15  # σ of a section's scale, and of what tilt does to its rim
_CONTACT_ERROR, _PLACE_ERROR = 0.02, 0.04  # σ, allowing for neighbours that share their errors


def fit_of(contours: Contours, built: Flags, pairs: Indices) -> float:
    """Return the evidence of the best matches, by which scales are compared."""
    trials, distinct = ContourArrangement.apart(replace(contours, misfit=2 * _STRICT_MISFIT)).tried(pairs)
    return float(np.sort(trials.scores[distinct])[-_COMPARED:].sum())


def refitted(contours: Contours, built: Flags, pairs: Indices, count: int = 0) -> ContourArrangement:
    """Move the `built` points so that the best matches fit, or `count` of them. Pieces and gap are free."""
    loose, terms = ContourArrangement.apart(contours), np.zeros(_TERMS)
    points = contours.points + contours.centres[contours.owners] / contours.size
    fields = _fields(points, points[built]) * built[:, None]
    count = count or int(min(contours.owners[built][0] / 3, built.sum() * SPACING / _RIM_A_MATCH)) + 1
    for done in range(_ROUNDS):
        if done == _ROUNDS - 2:  # the view is now good enough to show which other matches are true
            odds = calibrated(loose, matches := next(replace(loose, candidates=[pairs]).merges()))
            count = max(count, int(np.count_nonzero(odds.scale * matches.gains > odds.cost + 1)))
        strict = replace(
            loose.contours, misfit=min(loose.contours.misfit, _STRICT_MISFIT * (1 + (done < 2) / 2))
        )
        loose, trials, best = fitted(replace(loose, contours=strict), pairs, count)
        at, trial = trials.touching[best, 0], trials.trial[best]
        across = contours.normals[at, None].conj()
        own, slopes = (trial[:, None] == np.unique(trial)) * across, (fields[at] * across).real
        rows = np.column_stack([slopes, own.real, own.imag, (own * points[at, None]).imag, np.ones(len(at))])
        step = _solved(rows, slopes @ terms - trials.depths[best], _CONTACT_ERROR)[:_TERMS] - terms
        loose = replace(loose, contours=replace(loose.contours, points=loose.contours.points + fields @ step))
        terms += step
    misfit = max(loose.contours.misfit, _LEAST_MISFIT)
    return replace(loose, contours=replace(loose.contours, misfit=misfit), candidates=[pairs])


def carried(points: Points, sources: Points, targets: Points, rim: Points) -> Points:
    """Move points as the sources move to the targets: rigidly, but for what is left of the `rim`'s error."""
    pose = fit_pose(sources := sources.ravel(), targets := targets.ravel())
    moved, misses = pose.apply(np.append(sources, points)), targets - pose.apply(sources)
    fields = np.column_stack([_fields(moved, rim), 0 * moved[:, None] + [1, 1j], 1j * moved])
    rows = np.vstack([fields[: len(sources)].real, fields[: len(sources)].imag])
    wanted, weights = np.append(misses.real, misses.imag), np.ones(len(rows))
    for _ in range(_ROUNDS):  # a match may have slid along the rim
        terms = _solved(rows * weights[:, None], wanted * weights, _PLACE_ERROR)
        weights = np.tile(
            1 / (1 + np.abs((fields[: len(sources)] @ terms - misses) / _PLACE_ERROR) ** 2 / 4), 2
        )
    moved += fields @ terms
    return moved[len(sources) :].reshape(points.shape)


def _fields(points: Points, rim: Points) -> Points:
    """Return how points move with one σ of scale, stretch, shear and each direction of perspective."""
    unit = (points - rim.mean()) / rim.std()
    tilts = np.column_stack([unit.conj(), 1j * unit.conj(), unit * unit.real, unit * unit.imag])
    return np.column_stack([_SCALE_ERROR * rim.std() * unit, _RIM_ERROR * tilts])


def _solved(rows: Floats, wanted: Floats, error: float) -> Floats:
    """Return the likeliest terms, of which the homography's come first and have a standard normal prior."""
    rows = np.vstack([rows / error, np.eye(_TERMS, rows.shape[1])])
    return np.linalg.lstsq(rows, np.append(wanted / error, np.zeros(_TERMS)), rcond=None)[0]
