"""From four-sided pieces to assemblies on a grid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Indices, Pose
from jigsaw_core.pieces import Piece
from jigsaw_core.progress import Progress
from jigsaw_core.solution import Assembly, Grid, Join, Placement, SolveOptions
from jigsaw_solver.assembled import Assembled
from jigsaw_solver.baseline import arrange_by_tree
from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.corners import recornered
from jigsaw_solver.grid.frames import holds, ways_round
from jigsaw_solver.grid.margins import filling_margins, outranked
from jigsaw_solver.grid.poses import fitted_poses, tile_poses, turned_to_suit
from jigsaw_solver.grid.search import GridSolution, assemble, refilled
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.matching.model import SeamModel
from jigsaw_solver.matching.shaped_model import ShapedModel
from jigsaw_solver.matching.tile_edges import look_mirrored, read_edges
from jigsaw_solver.matching.tile_model import TileModel
from jigsaw_solver.matching.user_model import UserModel
from jigsaw_solver.search.posterior import SURE, WORTH_MENTIONING, probability
from jigsaw_solver.sides import piece_of
from jigsaw_solver.verdicts import Verdicts

BEST_GUESS = "this is a best guess: some of its joins are doubtful"
_BORDER_SHARE = 0.5  # of each edge that must look straight; where a row is lacking, none of it does


def assemble_shaped(
    pieces: Sequence[Piece], options: SolveOptions, verdicts: Verdicts, progress: Progress
) -> Assembled:
    """Make only the sure joins, because a piece that is forced is spoilt."""
    outcome = _assemble(ShapedModel(pieces, options.upright), pieces, options, verdicts, progress)
    progress("Laying out", 0, 1)
    board, poses, gap = _laid_out(
        outcome, outcome.sure if outcome.cells is None else outcome.board, pieces, options
    )
    changed = recornered(pieces, board, poses)
    pieces = [changed.get(at, piece) for at, piece in enumerate(pieces)]
    if outcome.cells is not None and len(outcome.sure.seams) < len(board.seams):
        if np.setdiff1d(list(changed), outcome.sure.largest).size and options.seam_cost is None:
            outcome = refilled(outcome, ShapedModel(pieces, options.upright))
        board, poses, gap = _laid_out(outcome, outcome.sure, pieces, options)
    guess, margins = outcome.board, outcome.margins
    unmade = np.flatnonzero(board.is_open[guess.seams[:, 0]] & (margins > WORTH_MENTIONING))
    unmade = unmade[np.argsort(-margins[unmade], kind="stable")]
    assemblies = as_assemblies(pieces, board, poses, margins[~board.is_open[guess.seams[:, 0]]])
    found = Assembled(assemblies, _joins(pieces, guess.seams[unmade], margins[unmade]), gap)
    whole = [each for each in assemblies if _is_bordered(each)]
    if options.grid:
        return _held_to(options.grid, found, whole, board)
    # Any rectangle of squares has a straight border.
    complete = len(board.sizes) == 1 or bool(outcome.evidence.straight.any())
    return replace(found, complete=complete and 0 < len(whole) == len(assemblies))


def _assemble(
    model: SeamModel, pieces: Sequence[Piece], options: SolveOptions, verdicts: Verdicts, progress: Progress
) -> GridSolution:
    if options.seam_cost is not None:
        model = UserModel(model, pieces, options.seam_cost)
    return assemble(model, options.grid, pieces[0].is_tile, progress, verdicts)


def _laid_out(
    outcome: GridSolution, board: Board, pieces: Sequence[Piece], options: SolveOptions
) -> tuple[Board, list[Pose], float]:
    model = getattr(outcome.evidence.model, "usual", outcome.evidence.model)
    assert isinstance(model, ShapedModel)
    board = turned_to_suit(board, pieces, options)
    return board, *fitted_poses(board, model.curves)


def assemble_tiles(
    tiles: Sequence[Piece], options: SolveOptions, verdicts: Verdicts, progress: Progress
) -> Assembled:
    """Give the best guess, which is complete only if all of it is sure."""
    images, grid = [tile.face.image for tile in tiles if tile.face is not None], options.grid
    if options.upright and len({image.shape for image in images}) > 1:
        raise InputError("some of these oblong tiles are turned; leave out --upright")
    model = TileModel(read_edges(images, options.upright), options.upright)
    if options.baseline:
        cells, evidence = arrange_by_tree(model.edges, grid, options.upright), Evidence(model, True)
        outcome = GridSolution(evidence, *filling_margins(evidence, cells, ()))
    else:
        outcome = _assemble(model, tiles, options, verdicts, progress)
    board = turned_to_suit(outcome.board, tiles, options)
    pairs = piece_of(board.seams)
    suspect = look_mirrored(model.edges, board.partner) | outranked(outcome.evidence, board)
    margins = np.where(suspect[pairs].any(axis=1), np.minimum(outcome.margins, 0), outcome.margins)
    found = Assembled(
        as_assemblies(tiles, board, tile_poses(board, tiles), margins, len(board.sizes) == len(tiles))
    )
    if grid:
        found = _held_to(grid, found, [], outcome.sure)
    elif len(found.placed) == len(tiles):
        found = replace(found, complete=not any(each.holes for each in found.assemblies))
    if ((margins >= SURE) | model.twins[pairs].any(axis=1)).all():
        return found
    return replace(found, complete=False, notes=(*found.notes, BEST_GUESS))


def _held_to(grid: Grid, found: Assembled, bordered: Sequence[Assembly], sure: Board) -> Assembled:
    """Keep only a puzzle of the given size, if there is one. Say so if the pieces contradict it."""
    for each in found.assemblies:
        if sorted((each.rows, each.cols)) == sorted(grid) and not each.holes and not _has_tabs_outside(each):
            return Assembled((each,), (), found.gap, complete=True)
    most = bordered and 2 * len(bordered[0].placements) > len(sure.group)
    if most or not holds(ways_round(grid, False), sure):
        rows, cols = found.assemblies[0].rows, found.assemblies[0].cols
        least = "" if most or not found.assemblies[0].holes else "at least "
        return replace(
            found, notes=(f"the grid {grid[0]}×{grid[1]} is wrong: the pieces make {least}{rows}×{cols}",)
        )
    return found


def _is_bordered(assembly: Assembly) -> bool:
    return not assembly.holes and not _has_tabs_outside(assembly)


def _has_tabs_outside(full: Assembly) -> bool:
    if full.placements[0].piece.is_tile:
        return False
    straight = np.array([placed.straight for placed in full.placements]).reshape(full.rows, full.cols, 4)
    edges = straight[0, :, 0], straight[:, -1, 1], straight[-1, :, 2], straight[:, 0, 3]
    return any(edge.mean() < _BORDER_SHARE for edge in edges)


def _joins(pieces: Sequence[Piece], seams: Indices, margins: Floats) -> tuple[Join, ...]:
    rows = zip(piece_of(seams).tolist(), (seams % 4).tolist(), probability(margins).tolist(), strict=True)
    return tuple(
        Join((pieces[a].id, pieces[b].id), (one, other), sure) for (a, b), (one, other), sure in rows
    )


def as_assemblies(
    pieces: Sequence[Piece], board: Board, poses: Sequence[Pose], margins: Floats, keep_single: bool = False
) -> tuple[Assembly, ...]:
    """Describe the groups, largest first and each in reading order."""
    rows, cols = (-board.cell.imag).astype(int).tolist(), board.cell.real.astype(int).tolist()
    groups, tops = board.group.tolist(), (board.top % 4).tolist()
    placements: list[list[Placement]] = [[] for _ in board.sizes]
    joins: list[list[Join]] = [[] for _ in board.sizes]
    for at in np.lexsort((cols, rows)).tolist():
        placements[groups[at]].append(Placement(pieces[at], rows[at], cols[at], tops[at], poses[at]))
    for at, join in zip(
        piece_of(board.seams[:, 0]).tolist(), _joins(pieces, board.seams, margins), strict=True
    ):
        joins[groups[at]].append(join)
    order = np.argsort(-board.sizes, kind="stable")[: np.count_nonzero(board.sizes > 1) + keep_single]
    extents = board.extents.tolist()
    return tuple(
        Assembly(extents[at][0], extents[at][1], tuple(placements[at]), tuple(joins[at])) for at in order
    )
