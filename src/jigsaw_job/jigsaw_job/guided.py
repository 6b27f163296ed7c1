"""Solving with what else is known: the box's picture, an earlier result and a person's verdicts."""

import cmath
import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from jigsaw_core.geometry import Points, Pose, as_pairs, fit_pose, resample_closed
from jigsaw_core.pieces import Findings, Image
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Assembly, Box, Solution, SolveOptions
from jigsaw_solver.solve import DEFAULT_OPTIONS, solve
from jigsaw_vision.box.patches import Laid, squared_up

_SURE = 0.9  # a join with less confidence carries no piece to a place on the box
_SEAM_GAP = 0.12  # piece sizes between outlines that the box puts side by side
_SEAM_SHARE = 0.17  # of an outline

Pair = tuple[int, int]


def solve_guided(
    findings: Findings,
    options: SolveOptions = DEFAULT_OPTIONS,
    progress: Progress = no_progress,
    *,
    box: Image | None = None,
    earlier: Solution | None = None,
    confirmed: Collection[Pair] = (),
    rejected: Collection[Pair] = (),
) -> Solution:
    """Solve, and turn each assembly as the box shows it, or else as it was in the earlier result.

    `box` is a BGR picture or photo of the lid, by default the earlier result's.
    """
    solution = solve(findings, options, progress, confirmed=confirmed, rejected=rejected)
    if earlier:
        layouts = {
            placed.piece.id: placed.pose.apply(placed.piece.corners)
            for assembly in earlier.assemblies
            for placed in assembly.placements
        }
        solution = _turned_like(solution, layouts)
        box = earlier.box.image if box is None and earlier.box else box
    if box is None:
        return solution
    from jigsaw_vision.box.locating import Locator  # slow to import

    groups = _sure_groups(solution)
    locator = Locator(box, groups, options.grid, progress)
    places = Box(box, locator.locate(groups))
    made = set(map(frozenset, _sure_joins(solution)))
    beside = _side_by_side(findings, places) - set(map(frozenset, rejected))
    if beside - made:
        pairs = [*confirmed, *((min(pair), max(pair)) for pair in beside)]
        solution = solve(findings, options, progress, confirmed=pairs, rejected=rejected)
        joined = [each for each in _sure_groups(solution) if len(each) > 1]
        more = locator.locate(
            [each for each in joined if any(piece.id not in places.corners for piece, _ in each)]
        )
        places = Box(box, {**places.corners, **more})
    layouts = {piece: corners.conj() for piece, corners in places.corners.items()}
    return replace(_turned_like(solution, layouts), box=places)


def _sure_joins(solution: Solution) -> list[Pair]:
    return [join.pieces for each in solution.assemblies for join in each.joins if join.confidence >= _SURE]


def _sure_groups(solution: Solution) -> list[list[Laid]]:
    count, ends = len(solution.findings.pieces), np.array(_sure_joins(solution), int).reshape(-1, 2)
    graph = coo_matrix((np.ones(len(ends)), tuple(ends.T)), (count, count))
    labels = connected_components(graph, directed=False)[1]
    groups = defaultdict(list)
    for assembly in solution.assemblies:
        for placed in assembly.placements:
            groups[labels[placed.piece.id]].append((placed.piece, placed.pose))
    loose = [[(each.piece, squared_up(each.piece))] for each in solution.loose if not each.piece.face_down]
    return [*groups.values(), *loose]


def _side_by_side(findings: Findings, box: Box) -> set[frozenset[int]]:
    """Return the pairs of pieces whose outlines run along each other on the box."""
    pieces = [findings.pieces[number] for number in box.corners]
    if not pieces:
        return set()
    outlines = [
        as_pairs(
            replace(piece, photo_corners=box.corners[piece.id]).to_photo(resample_closed(piece.outline, 128))
        )
        for piece in pieces
    ]
    sizes = [np.abs(np.diff(box.corners[piece.id])).mean() for piece in pieces]
    centres = cKDTree([outline.mean(axis=0) for outline in outlines])
    pairs = set()
    for one, other in centres.query_pairs(1.6 * max(sizes)):
        distances = cKDTree(outlines[other]).query(outlines[one])[0]
        if (distances < _SEAM_GAP * sizes[one]).mean() > _SEAM_SHARE:
            pairs.add(frozenset((pieces[one].id, pieces[other].id)))
    return pairs


def _turned_like(solution: Solution, layouts: Mapping[int, Points]) -> Solution:
    """Turn each assembly so that its pieces face as `layouts` has their corners."""
    assemblies = []
    for assembly in solution.assemblies:
        turns = [
            cmath.rect(1, fit_pose(placed.pose.apply(placed.piece.corners), layouts[placed.piece.id]).angle)
            for placed in assembly.placements
            if placed.piece.id in layouts
        ]
        assemblies.append(_turned(assembly, cmath.phase(sum(turns))) if turns else assembly)
    return replace(solution, assemblies=tuple(assemblies))


def _turned(assembly: Assembly, angle: float) -> Assembly:
    """Turn anticlockwise, a grid by whole quarters, and keep the top left of its bounds where it was."""
    quarters = round(angle / (math.pi / 2)) % 4
    turn = Pose(0j, quarters * math.pi / 2 if assembly.has_grid else angle)
    before = np.array([placed.pose.apply(placed.piece.corners) for placed in assembly.placements])
    old, new = (complex(each.real.min(), each.imag.max()) for each in (before, turn.apply(before)))
    turn = turn.then(Pose(old - new))
    rows, cols = assembly.rows, assembly.cols
    placements = [replace(placed, pose=placed.pose.then(turn)) for placed in assembly.placements]
    for _ in range(quarters if assembly.has_grid else 0):
        placements = [
            replace(placed, row=cols - 1 - placed.col, col=placed.row, top_side=(placed.top_side + 1) % 4)
            for placed in placements
        ]
        rows, cols = cols, rows
    placements.sort(key=lambda placed: (placed.row, placed.col))
    return replace(assembly, rows=rows, cols=cols, placements=tuple(placements))
