"""The table of the write-up on beam search for 3×3 puzzles with three decoys, on puzzles cut like its own."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.pieces import Image, Piece
from jigsaw_core.solution import SolveOptions
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.decoys import Decoy
from jigsaw_sim.puzzles.dies import DIES
from jigsaw_sim.puzzles.photo_set import write_cutouts
from jigsaw_sim.puzzles.tile_set import TileCut, write_tile_set
from jigsaw_solver.baseline import by_second_best
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import read_truth
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs
from paper_tiles import as_solution

SIZE, DECOYS, TILE = 3, 3, 160
COUNTS = {"square": 160, "jigsaw": 40}
_RIBBON = DIES["ribbon"]
# Square cores with straight shoulders, and each seam's tab on either side.
DIE = replace(_RIBBON, tab=(_RIBBON.tab[0].real, *_RIBBON.tab[1:]), reversed_tabs=0.5)
HOLE, FLAT, TAB = -1, 0, 1
SAMPLES = 64  # along a side
NO_PIXELS = 1e3  # the cost of a seam whose sides share no opaque stretch


@dataclass(frozen=True)
class Method:
    published: tuple[float, float, float, int]  # on squares, on jigsaws, on all, and per cent perfect
    width: int = 300  # 1 is greedy
    shapes: bool = True
    pixels: bool = True  # on jigsaws; squares have nothing else
    extrapolate: bool = True
    ratio: bool = False


METHODS = {
    "greedy, pixels": Method((40.4, 27.6, 37.9, 8), 1, shapes=False),
    "greedy, pixels and shapes": Method((40.4, 90.0, 50.4, 25), 1),
    "beam 20, pixels": Method((100, 27.6, 85.5, 80), 20, shapes=False),
    "beam 300, pixels, no extrapolation": Method((100, 27.6, 85.5, 80), shapes=False, extrapolate=False),
    "beam 300, only shapes on jigsaws": Method((100, 97.5, 99.5, 96), pixels=False),
    "beam 300, pixels and shapes": Method((100, 100, 100, 100)),
    "beam 300, costs / second best": Method((100, 100, 100, 100), ratio=True),
}


@dataclass(frozen=True)
class Sides:
    """By piece and then by side, clockwise from the top. Opposite sides run the same way."""

    rows: Floats  # (pieces, 4, 2, SAMPLES, 3): the core's outermost row, and the next
    opaque: Flags  # (pieces, 4, SAMPLES)
    kinds: Indices  # (pieces, 4): HOLE, FLAT or TAB


def methods(paths: list[Path], seed: int) -> Iterator[dict]:
    pictures = [as_bgr(read_image(path)) for path in paths]
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for kind, count in COUNTS.items():
        for number in range(count):
            others = pictures.copy()
            with tempfile.TemporaryDirectory() as name:
                _cut(kind, others.pop(number % len(others)), others, Path(name), seed * count + number)
                for method, score in _scores(Path(name), kind == "jigsaw"):
                    scores[method][kind].append(score)
    for method, by_kind in scores.items():
        both = np.concatenate(list(by_kind.values()))
        ours = *map(np.mean, by_kind.values()), both.mean(), 100 * np.mean(both == 100)
        published = METHODS[method].published if method in METHODS else ("none",) * 4
        cells = (f"{theirs} / {own:.1f}" for theirs, own in zip(published, ours, strict=True))
        yield {"method": method} | dict(zip((*COUNTS, "all", "perfect, %"), cells, strict=True))


def _cut(kind: str, picture: Image, others: list[Image], folder: Path, seed: int) -> None:
    if kind == "square":
        write_tile_set(
            picture, TileCut((TILE, TILE), (SIZE, SIZE), True, decoys=DECOYS), folder, seed, others
        )
        return
    rng = np.random.default_rng(seed)
    prints = [picture, *(others[index] for index in rng.integers(len(others), size=DECOYS))]
    own, *foreign = (cut_puzzle(SIZE, SIZE, int(rng.integers(2**31)), DIE, each, gap=0) for each in prints)
    write_cutouts(own, folder, seed, True, [Decoy(puzzle, rng.integers(SIZE**2)) for puzzle in foreign])


def _scores(folder: Path, is_jigsaw: bool) -> Iterator[tuple[str, float]]:
    findings = read_inputs([folder / "scan"])
    sides = Sides(*map(np.array, zip(*map(_read_sides, findings.pieces), strict=True)))
    solutions = {"our default": solve(findings, SolveOptions((SIZE, SIZE), upright=True))}
    for name, method in METHODS.items():
        across, down = (
            _seam_costs(sides, side, method) * (method.pixels or not is_jigsaw) for side in (1, 2)
        )
        chosen = _beam_search(
            across, down, sides.kinds if is_jigsaw and method.shapes else None, method.width
        )
        solutions[name] = as_solution(4 * chosen.reshape(SIZE, SIZE), findings, folder)
    for name in (*METHODS, "our default"):
        truth = read_truth(folder / "truth.json", solutions[name].findings)
        yield name, compare(solutions[name], truth).decoy_score


def _read_sides(piece: Piece) -> tuple[Floats, Flags, Indices]:
    """Sample the square between the corners, and tell each side's kind by the alpha channel at its middle."""
    image = read_image(Path(piece.photo))
    alpha = image[..., 3] if image.shape[2] == 4 else np.full(image.shape[:2], 255)
    xs, ys = np.sort(piece.photo_corners.real), np.sort(piece.photo_corners.imag)
    left, top = (round(each[:2].mean() + 0.5) for each in (xs, ys))
    right, bottom = (round(each[2:].mean() - 0.5) for each in (xs, ys))
    # A cut's edge pixels are half transparent, so there the core begins one pixel further in.
    inset, reach = int(image.shape[2] == 4), (right - left) // 8
    along_x, along_y = (
        np.linspace(*ends, SAMPLES).round().astype(int) for ends in ((left, right), (top, bottom))
    )

    def line(side: int, depth: int) -> tuple[Indices, Indices]:
        at = np.full(SAMPLES, (top + depth, right - depth, bottom - depth, left + depth)[side])
        return (along_y, at) if side % 2 else (at, along_x)

    def is_solid(side: int, depth: int) -> bool:
        y, x = (each[SAMPLES // 2] for each in line(side, depth))
        return 0 <= y < alpha.shape[0] and 0 <= x < alpha.shape[1] and alpha[y, x] > 127

    rows = [[image[line(side, inset + depth)][:, :3] for depth in (0, 1)] for side in range(4)]
    opaque = [alpha[line(side, inset)] > 127 for side in range(4)]
    kinds = [TAB if is_solid(side, -reach) else FLAT if is_solid(side, reach) else HOLE for side in range(4)]
    return np.array(rows, float), np.array(opaque), np.array(kinds)


def _seam_costs(sides: Sides, side: int, method: Method) -> Floats:
    """Return the cost of each piece's `side` against each piece's opposite one: the mean absolute error."""
    one, other = sides.rows[:, None, side], sides.rows[None, :, (side + 2) % 4]
    errors = sum(
        np.abs(near[:, :, 0] + method.extrapolate * (near[:, :, 0] - near[:, :, 1]) - far[:, :, 0]).mean(
            axis=3
        )
        for near, far in ((one, other), (other, one))
    )
    shared = sides.opaque[:, None, side] & sides.opaque[None, :, (side + 2) % 4]
    costs = np.where(
        shared.any(axis=2), (errors * shared).sum(axis=2) / shared.sum(axis=2).clip(1), NO_PIXELS
    )
    np.fill_diagonal(costs, NO_PIXELS)
    return by_second_best(costs) if method.ratio else costs


def _beam_search(across: Floats, down: Floats, kinds: Indices | None, width: int) -> Indices:
    """Fill the cells in reading order. If the shapes leave no choice, start again on pixels alone."""
    chosen, totals = np.zeros((1, 0), np.intp), np.zeros(1)
    for row, col in np.ndindex(SIZE, SIZE):
        costs = np.repeat(totals[:, None], len(across), axis=1)
        np.put_along_axis(costs, chosen, np.inf, axis=1)
        for has_neighbour, back, table, side in ((col, 1, across, 1), (row, SIZE, down, 2)):
            if has_neighbour:
                costs += table[chosen[:, -back]]
            if has_neighbour and kinds is not None:
                costs[kinds[chosen[:, -back], side, None] != -kinds[:, (side + 2) % 4]] = np.inf
        if kinds is not None:
            on_border = row == 0, col == SIZE - 1, row == SIZE - 1, col == 0
            costs[:, ((kinds == FLAT) != on_border).any(axis=1)] = np.inf
        if not (count := min(width, np.isfinite(costs).sum())):
            return _beam_search(across, down, None, width)
        parent, piece = np.divmod(np.argsort(costs, axis=None, kind="stable")[:count], len(across))
        chosen, totals = np.column_stack([chosen[parent], piece]), costs[parent, piece]
    return chosen[0]
