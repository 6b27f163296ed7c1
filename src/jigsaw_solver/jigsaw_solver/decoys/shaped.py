"""Shaped pieces with decoys among them."""

from collections import Counter

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Loose, Solution, SolveOptions
from jigsaw_solver.decoys.beam import DECOY, search_beam
from jigsaw_solver.forest import DIRECTIONS, Forest, Seam
from jigsaw_solver.indices import Indices
from jigsaw_solver.matching.cues import SHAPE_CUES, Cues
from jigsaw_solver.matching.rivalry import probability
from jigsaw_solver.shaped.placing import place_groups
from jigsaw_solver.tiles.mosaic import Grid, Mosaic, connected_parts, plant, seams_of, spare_tiles

MAX_PIECES = 300  # every tab is compared with every hole

_BROKEN_RULE = 1000.0  # outweighs all seams' costs, so a rule gives way only where no grid keeps it
_CLEAR_BULGE = 0.05  # in side lengths: a side that stands out less may be a tab or a hole
# A look-alike may have a true piece's very shape. Differences at the level of noise must not choose between
# the two, so shape is read this many times more coarsely than usual, and the print decides.
_SHAPE_COARSENING = 50.0
_MISFIT = 5.0  # nats of shape cost above the grid's typical seam, at which a seam cannot be forced
_NO_FIT = "it fits the last free cells badly; the piece that belongs there may be missing"


def solve_shaped_decoys(
    findings: Findings, options: SolveOptions, progress: Progress = no_progress
) -> Solution:
    """Fill `options.grid` with the pieces that suit it best, and leave the others loose."""
    assert options.grid is not None
    pieces = findings.pieces
    if len(pieces) > MAX_PIECES:
        raise InputError(f"{len(pieces)} pieces are far too many for this --grid; correct it or leave it out")
    progress("Choosing pieces", 0, 1)
    cues = Cues(pieces)
    chosen, costs, shape_costs = _choose(cues, options.grid, options.upright)
    mosaic = _without_misfits(chosen, shape_costs)

    def confidence(seam: Seam) -> float:
        rival = min(np.delete(costs[side], partner).min() for side, partner in (seam, seam[::-1]))
        return float(probability(rival - costs[seam]))

    forest = Forest(len(pieces))
    assemblies, gap = place_groups(pieces, cues.curves, forest, [plant(forest, mosaic)], confidence, options)
    decoys = spare_tiles(chosen, len(pieces))
    loose = tuple(
        Loose(pieces[piece], DECOY if piece in decoys else _NO_FIT)
        for piece in sorted(spare_tiles(mosaic, len(pieces)))
    )
    return Solution(findings, assemblies, loose, gap=gap, complete=len(mosaic) == len(chosen))


def _choose(cues: Cues, grid: Grid, upright: bool) -> tuple[Mosaic, Floats, Floats]:
    """Return the best full grid, and the tables of whole costs and of shape costs that it was chosen by."""
    sides = np.arange(len(cues.straight))
    possible = sides[:, None] >> 2 != sides >> 2
    tops = sides
    if upright:
        tops = sides[::4] + cues.curves.axes.real.reshape(-1, 4).argmax(axis=1)
        facing = (sides - tops.repeat(4)) & 3
        possible &= facing[:, None] == facing ^ 2
    lawful = possible & _tab_meets_hole(cues)
    for measured in (lawful, possible):
        costs, shape_costs = _tables(cues, np.argwhere(np.triu(measured)))
        mosaic, _ = search_beam(costs + _BROKEN_RULE * ~lawful, _BROKEN_RULE * ~cues.straight, tops, grid)
        if lawful[tuple(seams_of(mosaic)[1].T)].all():
            break
    return mosaic, costs, shape_costs


def _tab_meets_hole(cues: Cues) -> np.ndarray:
    points = cues.curves.points
    heights = points.imag - points.imag[:, [0, -1]].mean(axis=1, keepdims=True)
    bulges = heights.max(axis=1) + heights.min(axis=1)
    kind = np.sign(bulges) * (np.abs(bulges) > _CLEAR_BULGE)
    return (kind[:, None] * kind <= 0) & ~cues.straight[:, None] & ~cues.straight


def _tables(cues: Cues, seams: Indices) -> tuple[Floats, Floats]:
    is_shape = np.arange(len(cues.resolutions)) < len(SHAPE_CUES)
    resolutions = cues.resolutions * np.where(is_shape, _SHAPE_COARSENING, 1)
    parts = np.log1p(cues.measure(seams) / resolutions) * cues.usual_weights
    tables = np.full((2, len(cues.straight), len(cues.straight)), _BROKEN_RULE, np.float32)
    for first, second in (seams.T, seams.T[::-1]):
        tables[:, first, second] = parts.sum(axis=1), parts[:, is_shape].sum(axis=1)
    return tables[0], tables[1]


def _without_misfits(mosaic: Mosaic, shape_costs: Floats) -> Mosaic:
    """Take out the worst piece until every seam fits, and keep the largest part of what is left."""
    mosaic = dict(mosaic)
    cells, seams = seams_of(mosaic)
    costs = shape_costs[seams[:, 0], seams[:, 1]]
    limit = np.median(costs) + _MISFIT if cells else 0
    bad = [pair for pair, cost in zip(cells, costs, strict=True) if cost > limit]
    while bad:
        worst, _ = Counter(cell for pair in bad for cell in pair).most_common(1)[0]
        del mosaic[worst]
        bad = [pair for pair in bad if worst not in pair]
    main = connected_parts(mosaic, lambda cell: [cell + step for step in DIRECTIONS])[0]
    return {cell: mosaic[cell] for cell in main}
