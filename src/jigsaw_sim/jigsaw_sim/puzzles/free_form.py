"""A cut with no grid: staggered pieces of uneven size that meet three at a time, on a warped sheet."""

from itertools import pairwise

import numpy as np

from jigsaw_core.geometry import Flags, Indices, Points, resample
from jigsaw_core.pieces import SIDE_POINTS
from jigsaw_sim.puzzles.curves import inset
from jigsaw_sim.puzzles.dies import DIES, edge_controls, round_off
from jigsaw_sim.puzzles.puzzle import NO_PIECE

# Lengths are in pitches.
_STAGGER, _JITTER = 0.25, 0.17
_T_SHARE = 0.4  # of junctions, where a cut ends on an unbroken line
_DEEPEST_FORK = 0.16  # how far the other junctions are drawn along the cut that ends there
_SHORTEST_TABBED = 0.45
_TAB_SIZE = 0.7  # against a grid cut's
_RIPPLE = 0.12  # of an edge too short for a tab, in its own lengths
_WAVES, _WAVELENGTHS, _WAVE_SLOPE = 6, (2.0, 5.0), 0.11


def cut_free_form(rows: int, cols: int, rng: np.random.Generator, gap: float) -> tuple[Points, Indices]:
    """Return the pieces' outlines in four parts, and their neighbours, for a sheet of rows × cols pitches."""
    xs = np.arange(cols + 1) + _STAGGER * (-1) ** np.arange(rows)[:, None]
    xs += rng.uniform(-_JITTER, _JITTER, xs.shape)
    xs[:, 0], xs[:, -1] = 0, cols
    forks = rng.uniform(0, _DEEPEST_FORK, (2, *xs.shape)) * (rng.random((2, *xs.shape)) > _T_SHARE)
    forks[:, :, [0, -1]] = forks[0, 0] = forks[1, -1] = 0
    levels = np.arange(rows)[:, None]
    tops, bottoms = xs - 1j * (levels + forks[0]), xs - 1j * (levels + 1 - forks[1])
    lines = [np.unique([*tops[line : line + 1], *bottoms[line - 1 : line]]) for line in range(rows + 1)]

    def along(line: int, start: float, end: float) -> list[complex]:
        return lines[line][(start <= lines[line].real) & (lines[line].real <= end)].tolist()

    rings = [
        along(row, *xs[row, col : col + 2]) + along(row + 1, *xs[row, col : col + 2])[::-1]
        for row, col in np.ndindex(rows, cols)
    ]
    edges = [list(pairwise([*ring, ring[0]])) for ring in rings]
    owner = {edge: piece for piece, own in enumerate(edges) for edge in own}
    cuts = [edge for edge, piece in owner.items() if piece > owner.get(edge[::-1], NO_PIECE)]
    inner = np.array([edge[::-1] in owner for edge in cuts])
    shapes = _warp(_edge_curves(np.array(cuts), inner, rng), rows, cols, rng)
    curves = {edge[::way]: shape[::way] for edge, shape in zip(cuts, shapes, strict=True) for way in (1, -1)}

    touching = np.full((len(edges), max(map(len, edges))), NO_PIECE)
    sides = np.empty((len(edges), 4, SIDE_POINTS), complex)
    parts = (SIDE_POINTS - 1) * np.arange(4)[:, None] + np.arange(SIDE_POINTS)
    for piece, own in enumerate(edges):
        touching[piece, : len(own)] = [owner.get(edge[::-1], NO_PIECE) for edge in own]
        outline = inset(np.array([curves[edge] for edge in own]), gap / 2, SIDE_POINTS).ravel()
        sides[piece] = resample(outline, parts.max() + 1)[parts]
    return sides, touching


def _edge_curves(ends: Points, inner: Flags, rng: np.random.Generator) -> Points:
    chords = np.diff(ends)
    lengths = np.abs(chords)
    tabbed = edge_controls(lengths / _TAB_SIZE, DIES["curved"], rng) * _TAB_SIZE / lengths
    along = np.linspace(0, 1, tabbed.shape[1])
    ripples = np.sin(np.pi * along) * np.sin(2 * np.pi * (along + rng.random(chords.shape)))
    controls = np.where(lengths > _SHORTEST_TABBED, tabbed, along + 1j * _RIPPLE * ripples)
    controls = np.where(rng.random(chords.shape) < 0.5, controls, controls.conj())
    return round_off(ends[:, :1] + np.where(inner[:, None], controls, along) * chords)


def _warp(points: Points, rows: int, cols: int, rng: np.random.Generator) -> Points:
    """Bend the sheet by a few shear waves, which fade out towards its border."""
    shift = np.zeros_like(points)
    for _ in range(_WAVES):
        heading, number = np.exp(2j * np.pi * rng.random()), 2 * np.pi / rng.uniform(*_WAVELENGTHS)
        phase = number * (points / heading).real + 2 * np.pi * rng.random()
        shift += 1j * heading * _WAVE_SLOPE / number * np.sin(phase)
    fade_x = np.tanh(2 * np.minimum(points.real, cols - points.real))
    fade_y = np.tanh(2 * np.minimum(-points.imag, rows + points.imag))
    return points + shift.real * fade_x + 1j * shift.imag * fade_y
