"""Many simulated people, summed up for a puzzle designer."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats
from jigsaw_core.images import as_bgr
from jigsaw_core.pieces import Image
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Grid
from jigsaw_solver.difficulty.nucleation import Puzzler, Trial
from jigsaw_solver.difficulty.perception import Parameters, name_colours, perceive

DEFAULT_GRID = (10, 10)
MAX_PIECES = 5000
STAGES = 5
PEOPLE = 100  # simulated for each cut
PAPERS_PARAMETERS = Parameters()

_FITTED_CUTS = [(side, side) for side in range(2, 11)]  # the paper's 4 to 100 pieces
_RESAMPLINGS = 200
_WORKING_PIXELS = 1_000_000


@dataclass(frozen=True)
class Difficulty:
    """Attempts and maps are for the grid that was asked for; the exponent belongs to the picture."""

    attempts: float  # the mean number of tries at joining two pieces
    attempts_spread: float  # the standard deviation between people
    exponent: float  # λ, in attempts ∝ pieces^λ
    exponent_spread: float  # its standard error
    curve: dict[int, float]  # T(N): the mean attempts by the number of pieces, to which λ is fitted
    class_shares: tuple[float, ...]  # of edges in classes A, B and C
    stages: Floats  # (STAGES, rows, cols) the chance that a piece is placed in each fifth of the work
    order: Floats  # (rows, cols) when a piece is placed on average, from 0 (first) to 1 (last)


def estimate_difficulty(
    picture: Image,
    grid: Grid | None = None,
    nuclei: int = 1,
    seed: int = 0,
    progress: Progress = no_progress,
    model: Parameters = PAPERS_PARAMETERS,
) -> Difficulty:
    """Simulate people who assemble the picture from upright rectangles, in up to `nuclei` groups at once."""
    if not 2 <= math.prod(grid := grid or DEFAULT_GRID) <= MAX_PIECES:
        raise InputError(f"the grid must have 2 to {MAX_PIECES} pieces, not {math.prod(grid)}")
    if nuclei < 1:
        raise InputError(f"there must be at least one nucleus, not {nuclei}")
    cuts = list(dict.fromkeys([*_FITTED_CUTS, grid]))
    colours = name_colours(_sampled(as_bgr(picture), model.sections * np.max(cuts, axis=0)))
    seen, rng = {cut: perceive(colours, *cut, model) for cut in cuts}, random.Random(seed)
    trials: dict[Grid, list[Trial]] = {cut: [] for cut in cuts}
    for done in range(PEOPLE):
        progress("Simulating people", done, PEOPLE)
        for cut in cuts:
            trials[cut].append(Puzzler(seen[cut], model.chances, nuclei, rng).assemble())
    attempts = {cut: np.array([trial.attempts for trial in trials[cut]]) for cut in cuts}
    ranks = np.argsort([trial.order for trial in trials[grid]]).reshape(PEOPLE, *grid)
    return Difficulty(
        float(attempts[grid].mean()),
        float(attempts[grid].std()),
        *_fit_exponent(np.array([attempts[cut] for cut in _FITTED_CUTS]), seed),
        {math.prod(cut): float(attempts[cut].mean()) for cut in _FITTED_CUTS},
        tuple((np.bincount(seen[grid].classes, minlength=3) / len(seen[grid].classes)).tolist()),
        np.array([(ranks * STAGES // math.prod(grid) == stage).mean(axis=0) for stage in range(STAGES)]),
        ranks.mean(axis=0) / (math.prod(grid) - 1),
    )


def _sampled(picture: Image, least: np.ndarray) -> Image:
    """Thin out a large picture's pixels. Averaging them would make colours that are not in it."""
    if ((shape := np.array(picture.shape[:2])) < least).any():
        raise InputError(f"this grid needs at least {least[1]}×{least[0]} px, not {shape[1]}×{shape[0]}")
    scale = min(math.sqrt(_WORKING_PIXELS / shape.prod()), 1)
    height, width = np.maximum(shape * scale, least).astype(int).tolist()
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_NEAREST)


def _fit_exponent(attempts: Floats, seed: int) -> tuple[float, float]:
    """Return the slope of log mean attempts against log pieces, and its bootstrap standard error."""
    log_pieces = np.log(np.prod(_FITTED_CUTS, axis=1))
    resampled = attempts[:, np.random.default_rng(seed).integers(PEOPLE, size=(_RESAMPLINGS, PEOPLE))]
    slopes = np.polyfit(log_pieces, np.log(resampled.mean(axis=2)), 1)[0]
    return float(np.polyfit(log_pieces, np.log(attempts.mean(axis=1)), 1)[0]), float(slopes.std())
