"""Solving with what else is known: the box's picture, an earlier result and a person's verdicts."""

import cmath
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from jigsaw_core.geometry import Points, Pose, as_pairs, fit_pose, resample_closed
from jigsaw_core.pieces import Findings, Image
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Assembly, Box, Solution, SolveOptions
from jigsaw_solver.search.posterior import SURE, probability
from jigsaw_solver.solve import DEFAULT_OPTIONS, solve
from jigsaw_vision.box.patches import Laid, squared_up

_SURE = 0.9  # a join with less confidence carries no piece to a place on the box
_SEAM_GAP = 0.12  # piece sizes between outlines that the box puts side by side
_REACH = 1.6  # piece sizes between the centres of neighbours, at most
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
    # A rejected join casts doubt on its surroundings, so then the search starts afresh.
    joins = [join for each in earlier.assemblies if each.has_grid for join in each.joins] if earlier else []
    stands = set(map(frozenset, rejected)).isdisjoint(frozenset(join.pieces) for join in joins)
    kept = [join for join in joins if stands and join.confidence >= probability(np.array(SURE))]
    solver = partial(solve, findings, options, progress, confirmed=confirmed, rejected=rejected, earlier=kept)
    solution, carried = solver(), earlier.box if earlier and box is None else None
    picture = carried.image if carried else box
    if picture is not None:
        from jigsaw_vision.box.locating import Locator  # slow to import

        groups = _sure_groups(solution)
        known, unsearched = _still_known(earlier, groups) if earlier and carried else ({}, groups)
        locator = Locator(picture, groups, known, options.grid, progress)
        places = locator.locate(unsearched, known)
        if likely := _unjoined_neighbours(solution, places):
            solution = solver(likely=likely)
            grown = [each for each in _sure_groups(solution) if any(piece.id in places for piece, _ in each)]
            places = locator.locate(grown, places)
        solution = replace(solution, box=Box(picture, places))
    if earlier:
        placements = (placed for assembly in earlier.assemblies for placed in assembly.placements)
        solution = _turned_like(
            solution, {each.piece.id: each.pose.apply(each.piece.corners) for each in placements}
        )
    places = dict(solution.box.corners) if solution.box else {}
    return _turned_like(solution, {piece: corners.conj() for piece, corners in places.items()})


def _still_known(earlier: Solution, groups: list[list[Laid]]) -> tuple[dict[int, Points], list[list[Laid]]]:
    """Return the earlier places on the box that still hold, and the groups that have changed since.

    A piece that has left its group may have had its place only from the group.
    """
    now = {piece.id: (index, piece) for index, group in enumerate(groups) for piece, _ in group}
    stayed, unchanged = set(), set()
    for group in _sure_groups(earlier):
        homes = {
            piece.id: now[piece.id][0]
            for piece, _ in group
            if piece.id in now and np.array_equal(now[piece.id][1].photo_corners, piece.photo_corners)
        }
        for home, count in Counter(homes.values()).most_common(1):
            if 2 * count > len(group):
                stayed |= {piece for piece in homes if homes[piece] == home}
            if count == len(group) == len(groups[home]):
                unchanged.add(home)
    before = earlier.box.corners if earlier.box else {}
    known = {piece: corners for piece, corners in before.items() if piece in stayed}
    if not known and len(unchanged) < len(groups):  # the picture itself may be found this time
        return {}, groups
    return known, [group for index, group in enumerate(groups) if index not in unchanged]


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


def _unjoined_neighbours(solution: Solution, places: Mapping[int, Points]) -> list[Pair]:
    """Return the pairs that have no sure join, but whose outlines run along each other on the box."""
    if not places:
        return []
    ids, corners = list(places), np.array(list(places.values()))
    centres, sizes = corners.mean(axis=1), np.abs(np.diff(corners)).mean(axis=1)
    joined = set(map(frozenset, _sure_joins(solution)))

    @cache
    def outline(at: int) -> KDTree:
        piece = replace(solution.findings.pieces[ids[at]], photo_corners=corners[at])
        return KDTree(as_pairs(piece.to_photo(resample_closed(piece.outline, 128))))

    return [
        (ids[one], ids[other])
        for one, other in sorted(KDTree(as_pairs(centres)).query_pairs(_REACH * sizes.max()))
        if frozenset((ids[one], ids[other])) not in joined
        and (outline(other).query(outline(one).data)[0] < _SEAM_GAP * sizes[one]).mean() > _SEAM_SHARE
    ]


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
