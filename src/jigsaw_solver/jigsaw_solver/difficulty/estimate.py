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
from jigsaw_solver.difficulty.nucleation import Table, Trial
from jigsaw_solver.difficulty.perception import SECTIONS, name_colours, perceive

DEFAULT_GRID = (10, 10)
MAX_PIECES = 5000
STAGES = 5
PEOPLE = 100  # simulated for each cut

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
    class_shares: tuple[float, ...]  # of edges in classes A, B and C
    stages: Floats  # (STAGES, rows, cols) the chance that a piece is placed in each fifth of the work
    order: Floats  # (rows, cols) when a piece is placed on average, from 0 (first) to 1 (last)


def estimate_difficulty(
    picture: Image,
    grid: tuple[int, int] | None = None,
    nuclei: int = 1,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Difficulty:
    """Simulate people who assemble the picture from upright rectangles, in up to `nuclei` groups at once."""
    grid = grid or DEFAULT_GRID
    if not 2 <= math.prod(grid) <= MAX_PIECES:
        raise InputError(f"the grid must have 2 to {MAX_PIECES} pieces, not {math.prod(grid)}")
    if nuclei < 1:
        raise InputError(f"there must be at least one nucleus, not {nuclei}")
    cuts = list(dict.fromkeys([*_FITTED_CUTS, grid]))
    colours, rng = name_colours(_sampled(as_bgr(picture), np.max(cuts, axis=0))), random.Random(seed)
    tables = {cut: Table(perceive(colours, *cut)) for cut in cuts}
    trials: dict[tuple[int, int], list[Trial]] = {cut: [] for cut in cuts}
    for done in range(PEOPLE):
        progress("Simulating people", done, PEOPLE)
        for cut, table in tables.items():
            trials[cut].append(table.assemble(nuclei, rng))

    attempts = {cut: np.array([trial.attempts for trial in trials[cut]]) for cut in cuts}
    ranks = np.argsort([trial.order for trial in trials[grid]]).reshape(PEOPLE, *grid)
    classes = tables[grid].perception.classes
    return Difficulty(
        float(attempts[grid].mean()),
        float(attempts[grid].std()),
        *_fit_exponent(np.array([attempts[cut] for cut in _FITTED_CUTS]), seed),
        tuple((np.bincount(classes, minlength=3) / len(classes)).tolist()),
        np.array([(ranks * STAGES // math.prod(grid) == stage).mean(axis=0) for stage in range(STAGES)]),
        ranks.mean(axis=0) / (math.prod(grid) - 1),
    )


def _sampled(picture: Image, finest_cut: np.ndarray) -> Image:
    """Thin out a large picture's pixels. Averaging them would make colours that are not in it."""
    shape, least = np.array(picture.shape[:2]), SECTIONS * finest_cut
    if (shape < least).any():
        raise InputError(
            f"the picture is {shape[1]}×{shape[0]} px; this grid needs at least {least[1]}×{least[0]}"
        )
    scale = min(math.sqrt(_WORKING_PIXELS / shape.prod()), 1)
    height, width = np.maximum(shape * scale, least).astype(int).tolist()
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_NEAREST)


def _fit_exponent(attempts: Floats, seed: int) -> tuple[float, float]:
    """Return the slope of log mean attempts against log pieces, and its bootstrap standard error."""
    log_pieces = np.log(np.prod(_FITTED_CUTS, axis=1))
    resampled = attempts[:, np.random.default_rng(seed).integers(PEOPLE, size=(_RESAMPLINGS, PEOPLE))]
    slopes = np.polyfit(log_pieces, np.log(resampled.mean(axis=2)), 1)[0]
    return float(np.polyfit(log_pieces, np.log(attempts.mean(axis=1)), 1)[0]), float(slopes.std())
