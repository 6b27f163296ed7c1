"""Solving pieces with tabs and holes, and saying what was left undone and why."""

from itertools import starmap

import numpy as np

from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress
from jigsaw_core.solution import Assembly, Grid, Join, Loose, Solution, SolveOptions
from jigsaw_solver.grid.assembly import as_join
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.forest import Seam
from jigsaw_solver.matching.cues import Cues
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.matching.rivalry import probability
from jigsaw_solver.shaped.draft import SURE, Draft
from jigsaw_solver.shaped.growth import Grower
from jigsaw_solver.shaped.placing import place_groups
from jigsaw_solver.shaped.search import search

WORTH_MENTIONING = -1.4  # the least log odds of a doubtful join, a chance of one in five
BORDER_SHARE = 0.5  # of each edge that must look straight; where a row is lacking, none of it does


def solve_shaped(findings: Findings, options: SolveOptions, progress: Progress) -> Solution:
    pieces = findings.pieces
    cues = Cues(pieces)
    grower = Grower(Evidence(cues, options.upright), options.grid)
    draft = search(grower, progress)
    doubtful = _doubtful_joins(draft, grower)
    progress("Laying out", 0, 1)
    groups = [group for group in draft.forest.groups() if len(group) > 1]
    confidence = _confidences(draft.log_odds)
    assemblies, gap = place_groups(
        pieces, cues.curves, draft.forest, groups, lambda seam: confidence[min(seam), max(seam)], options
    )
    progress("Laying out", 1, 1)
    complete = bool(assemblies) and all(_is_whole(assembly, options.grid) for assembly in assemblies)
    if cues.are_squares:  # any rectangle of them has a straight border
        complete &= len(draft.forest.groups()) == 1
    in_doubt = {piece for join in doubtful for piece in join.pieces}
    loose = tuple(
        Loose(piece, _why_loose(piece.id in in_doubt, complete))
        for piece, group in zip(pieces, draft.forest.group_of, strict=True)
        if len(group) == 1
    )
    return Solution(findings, assemblies, loose, doubtful, gap, complete)


def _doubtful_joins(draft: Draft, grower: Grower) -> tuple[Join, ...]:
    likely = grower.rate_merges(Board(draft.forest)).at_least(WORTH_MENTIONING)
    # Flukes were refused whatever their odds, so none is shown as better than sure.
    capped = {seam: min(log_odds, SURE) for seam, log_odds in likely.likeliest_first().items()}
    return tuple(starmap(as_join, _confidences(capped).items()))


def _confidences(log_odds: dict[Seam, float]) -> dict[Seam, float]:
    return dict(zip(log_odds, probability(np.array(list(log_odds.values()))).tolist(), strict=True))


def _is_whole(assembly: Assembly, grid: Grid | None) -> bool:
    """Say whether an assembly is a full rectangle with a straight border, of the size that was asked for."""
    rows, cols = assembly.rows, assembly.cols
    if len(assembly.placements) < rows * cols or (grid and sorted(grid) != sorted((rows, cols))):
        return False
    straight = np.array([placed.straight for placed in assembly.placements])
    straight = straight.reshape(rows, cols, 4)
    edges = straight[0, :, 0], straight[:, -1, 1], straight[-1, :, 2], straight[:, 0, 3]
    return grid is not None or all(edge.mean() >= BORDER_SHARE for edge in edges)


def _why_loose(in_doubt: bool, complete: bool) -> str:
    if complete:
        return "the puzzle is whole without it, so it is from another box or was photographed twice"
    if in_doubt:
        return "its likeliest place is too doubtful to force"
    return "it fits no other piece clearly: its neighbours are missing, or it is damaged or a stray"
