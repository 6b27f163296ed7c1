"""From the pieces that were found to a solved puzzle."""

import numpy as np

from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Loose, Solution, SolveOptions
from jigsaw_solver.assembly import build_assembly, turn_group
from jigsaw_solver.curves import trace_curves
from jigsaw_solver.fitting import fit_seams
from jigsaw_solver.forest import Forest
from jigsaw_solver.layout import lay_out

DEFAULT_OPTIONS = SolveOptions()


def solve(
    findings: Findings, options: SolveOptions = DEFAULT_OPTIONS, progress: Progress = no_progress
) -> Solution:
    pieces = findings.pieces
    if not pieces:
        return Solution(findings, ())
    if pieces[0].sides.shape[1] == 2:
        from jigsaw_solver.tiles.solve import solve_tiles

        return solve_tiles(findings, options, progress)
    sides = np.concatenate([piece.sides for piece in pieces])
    size, gap = float(np.median([piece.size for piece in pieces])), 0.0
    inner = np.flatnonzero(~np.ravel([piece.straight for piece in pieces]))
    for _ in range(3):
        curves = trace_curves(sides, size, gap)
        points = curves.points[inner]
        norms = (np.abs(points) ** 2).sum(axis=1)
        costs = norms[:, None] + norms + 2 * (points @ points[:, ::-1].conj().T).real
        costs[inner[:, None] >> 2 == inner >> 2] = np.inf
        best = costs.argmin(axis=1)
        mutual = np.flatnonzero((best[best] == np.arange(len(best))) & (best > np.arange(len(best))))
        seams = np.column_stack([inner[mutual], inner[best[mutual]]])
        fit = fit_seams(curves, seams, free_gap=True)
        gap += float(np.median(fit.gap))
    misfit = np.abs(fit.across).mean(axis=1)
    forest = Forest(len(pieces))
    for index in np.argsort(misfit):
        if misfit[index] < 3 * np.median(misfit):
            forest.join(*seams[index].tolist())
    groups = [group for group in forest.groups() if len(group) > 1]
    for group in groups:
        turn_group(forest, group)
    layout = lay_out(curves, forest, groups)
    assemblies = tuple(build_assembly(pieces, forest, group, layout.poses, lambda _: 1.0) for group in groups)
    loose = tuple(
        Loose(piece, "no side fits another piece") for piece in pieces if piece.id not in layout.poses
    )
    return Solution(findings, assemblies, loose, (), layout.gap, not loose and len(groups) == 1)
