"""Styles of cut, and the curve of one edge."""

from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_core.mock_settings import CutStyle

_SMOOTHINGS = 3


@dataclass(frozen=True)
class Die:
    """A style of cut, in units of the pitch. Each variation is the half-width of a uniform spread."""

    tab: tuple[complex, ...]  # its left half, about the middle of the edge
    rounded: bool
    corner_shift: float = 0.0
    tab_shift: float = 0.0
    tab_growth: float = 0.0
    tab_lean: float = 0.0
    wobble: float = 0.0  # of each point of the tab
    bow: float = 0.0  # of the shoulders
    reversed_tabs: float = 0.0  # the share that break the usual in-out-in-out pattern


_KNOB = (-0.075 - 0.035j, -0.055 + 0.06j, -0.15 + 0.15j, -0.085 + 0.26j)
_PEG = (-0.08 + 0j, -0.125 + 0.2j)
DIES: dict[CutStyle, Die] = {
    "curved": Die(_KNOB, True, 0.09, 0.07, 0.14, 0.2, 0.016, 0.055, 0.2),
    "ribbon": Die(_KNOB, True, 0.002, 0.003, 0.01, 0.01, 0.001, 0.002),
    "straight": Die(_PEG, False, 0.07, 0.08, 0.18, 0.2, 0.014, 0.0, 0.2),
    "square": Die((-0.1 + 0j,), False),
}


def edge_controls(length: Floats, die: Die, rng: np.random.Generator) -> Points:
    """Return control points for edges along +x from 0 to (..., 1) lengths, with a tab to the left."""

    def vary(spread: float, count: int = 1) -> np.ndarray:
        return rng.uniform(-spread, spread, (*length.shape[:-1], count))

    half = np.array(die.tab)
    tab = np.append(half, -half[::-1].conj())
    tab = tab + vary(die.wobble, len(tab)) + 1j * vary(die.wobble, len(tab))
    width, height = tab.real * (1 + vary(die.tab_growth)), tab.imag * (1 + vary(die.tab_growth))
    middle = length * (0.5 + vary(die.tab_shift))
    tab = middle + width + height * (vary(die.tab_lean) + 1j)
    left = tab[..., :1] / 2 + 1j * vary(die.bow)
    right = (tab[..., -1:] + length) / 2 + 1j * vary(die.bow)
    return np.concatenate([0 * length, left, tab, right, length], axis=-1)


def round_off(controls: Points) -> Points:
    """Subdivide control polygons towards their cubic B-splines, keeping the ends."""
    weights = np.eye(controls.shape[-1])
    for _ in range(_SMOOTHINGS):
        finer = np.repeat(weights, 2, axis=0)[:-1]
        finer[1::2] = (weights[:-1] + weights[1:]) / 2
        finer[2:-1:2] = (weights[:-2] + 6 * weights[1:-1] + weights[2:]) / 8
        weights = finer
    return controls @ weights.T
