"""Shaped pieces with decoys among them."""

import math
from typing import NamedTuple

import numpy as np

from jigsaw_core.geometry import Floats, Indices
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Grid, Loose, Solution, SolveOptions
from jigsaw_solver.decoys.rules import BROKEN_RULE, border_costs, tab_meets_hole
from jigsaw_solver.grid.choice import DECOY, choose_and_place
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.mosaic import Mosaic, mosaic_seams, plant, spare_tiles
from jigsaw_solver.matching.cues import SHAPE_CUES, Cues
from jigsaw_solver.matching.rivalry import probability
from jigsaw_solver.shaped.placing import place_groups
from jigsaw_solver.shaped.solve import solve_shaped

_BEAM_FIRST = 16  # cells; a larger grid has loops enough for the usual method, which learns from the puzzle
_MAX_BEAM_PIECES = 300  # every tab is compared with every hole
# A look-alike may have a true piece's very shape. Differences at the level of noise must not choose between
# the two, so shape is read this many times more coarsely than usual, and the print decides.
_SHAPE_COARSENING = 150.0
_WORST_SHAPE = 7.0  # nats; a side with a bite out of it costs no more
_RELAXED_RULE = 5.0  # nats
_SHAPE_FITS = 3.5  # nats above the grid's better seams
_CLEAR_LEAD = 1.5  # nats
_MIN_CLEAR_SHARE = 0.5  # of a believable grid's seams


class _Costs(NamedTuple):
    """Tables of every side against every side."""

    shape: Floats  # coarse, for choosing
    colour: Floats
    fine_shape: Floats  # at the usual resolution, which tells a stranger from a true piece


def solve_shaped_decoys(
    findings: Findings, options: SolveOptions, progress: Progress = no_progress
) -> Solution:
    """Fill `options.grid` with the pieces that suit it best, and leave the others loose.

    A shaped piece must not be forced, so where no full grid is believable, only sure joins are made.
    """
    assert options.grid is not None
    if math.prod(options.grid) <= _BEAM_FIRST:
        return _fill_grid(findings, options, progress) or solve_shaped(findings, options, progress)
    usual = solve_shaped(findings, options, progress)
    return usual if usual.complete else _fill_grid(findings, options, progress) or usual


def _fill_grid(findings: Findings, options: SolveOptions, progress: Progress) -> Solution | None:
    pieces = findings.pieces
    if options.grid is None or math.prod(options.grid) == 1 or len(pieces) > _MAX_BEAM_PIECES:
        return None
    progress("Choosing pieces", 0, 1)
    cues = Cues(pieces)
    chosen = _choose(cues, options.grid, options.upright)
    if chosen is None:
        return None
    mosaic, leads = chosen
    seams = mosaic_seams(mosaic)[1]
    confidence = dict(zip(map(tuple, seams.tolist()), probability(leads).tolist(), strict=True))
    forest = Forest(len(pieces))
    assemblies, gap = place_groups(
        pieces,
        cues.curves,
        forest,
        [plant(forest, mosaic)],
        lambda seam: confidence[seam if seam in confidence else seam[::-1]],
        options,
    )
    loose = tuple(Loose(pieces[piece], DECOY) for piece in sorted(spare_tiles(mosaic, len(pieces))))
    return Solution(findings, assemblies, loose, gap=gap, complete=True)


def _choose(cues: Cues, grid: Grid, upright: bool) -> tuple[Mosaic, Floats] | None:
    """Return the best believable grid and its seams' leads. The rules relax only if none keeps them."""
    tops = sides = np.arange(len(cues.straight))
    possible = sides[:, None] >> 2 != sides >> 2
    if upright:
        tops = sides[::4] + cues.curves.axes.real.reshape(-1, 4).argmax(axis=1)
        facing = (sides - tops.repeat(4)) & 3
        possible &= facing[:, None] == facing ^ 2
    lawful = possible & tab_meets_hole(cues)
    for allowed, penalty in ((lawful, BROKEN_RULE), (possible, _RELAXED_RULE)):
        costs = _measure(cues, np.argwhere(np.triu(allowed)))
        table = costs.shape + costs.colour + penalty * ~lawful
        mosaic = choose_and_place(table, border_costs(cues).clip(max=penalty), tops, grid)
        seams = mosaic_seams(mosaic)[1]
        leads = _leads(costs.shape + costs.colour, seams)
        if allowed[seams[:, 0], seams[:, 1]].all() and _is_believable(seams, leads, costs):
            return mosaic, leads
    return None


def _measure(cues: Cues, seams: Indices) -> _Costs:
    is_shape = np.arange(len(cues.resolutions)) < len(SHAPE_CUES)
    mismatches = cues.measure(seams) / cues.resolutions
    shape = np.log1p(mismatches / _SHAPE_COARSENING) @ (cues.usual_weights * is_shape)
    colour, fine_shape = (np.log1p(mismatches) @ (cues.usual_weights * cue) for cue in (~is_shape, is_shape))
    tables = np.full((3, len(cues.straight), len(cues.straight)), BROKEN_RULE / 2, np.float32)
    for first, second in (seams.T, seams.T[::-1]):
        tables[:, first, second] = shape.clip(max=_WORST_SHAPE), colour, fine_shape
    return _Costs(*tables)


def _leads(table: Floats, seams: Indices) -> Floats:
    """Return by how much each seam is cheaper than any other partner, for the side that is surer of it."""
    rivals = table[seams]
    np.put_along_axis(rivals, seams[:, ::-1, None], np.inf, axis=2)
    return rivals.min(axis=2).max(axis=1) - table[seams[:, 0], seams[:, 1]]


def _is_believable(seams: Indices, leads: Floats, costs: _Costs) -> bool:
    """Say whether most seams are clear first choices, and those that shape or print proves link all pieces.

    A bad seam is put down to a damaged or misread side; strangers have no good one with the rest.
    """
    misfits = costs.fine_shape[seams[:, 0], seams[:, 1]]
    fits = misfits < np.percentile(misfits, 25) + _SHAPE_FITS
    forest = Forest(len(costs.shape) // 4)
    for first, second in seams[fits | (_leads(costs.colour, seams) > _CLEAR_LEAD)].tolist():
        forest.join(first, second)
    holds_together = len(forest.groups()[0]) == len(np.unique(seams >> 2))
    return holds_together and bool((leads > _CLEAR_LEAD).mean() >= _MIN_CLEAR_SHARE)
