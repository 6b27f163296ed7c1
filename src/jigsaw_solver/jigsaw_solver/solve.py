"""From the pieces that were found to a solved puzzle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jigsaw_core.pieces import Findings, Piece
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.solution import Join, Loose, Solution, SolveOptions
from jigsaw_solver.assembled import Assembled
from jigsaw_solver.grid.assembly import assemble_shaped, assemble_tiles
from jigsaw_solver.verdicts import Pairs, Verdicts

DEFAULT_OPTIONS = SolveOptions()
FACE_DOWN = "it lies face down; turn it over"
DECOY = "the grid is full without it, so it is a decoy"
STRAY = "the puzzle is whole without it, so it is from another box or was photographed twice"
DOUBTFUL = "its likeliest place is too doubtful to force"
NO_FIT = "it fits no other piece clearly: its neighbours are missing, or it is damaged or a stray"
BY_SECTION = "it joins a part that is already built"

_FIGURE_SHARE = 0.02  # of pieces without four corners, from which the cut is tried as a free one
_FEW_PIECES = 16  # among which part of a free cut can pass for a grid
_CROSSED_SHARE, _MANY_CROSSED = 0.05, 20


def solve(
    findings: Findings,
    options: SolveOptions = DEFAULT_OPTIONS,
    progress: Progress = no_progress,
    *,
    confirmed: Pairs = (),
    rejected: Pairs = (),
    likely: Pairs = (),
    earlier: Sequence[Join] = (),
) -> Solution:
    """Assemble as many puzzles as the pieces make up. Pieces with no sure place stay loose.

    `confirmed` and `rejected` are pairs of piece ids that are known to be neighbours, and known not to be.
    `likely` pairs are neighbours by other evidence, such as the box's picture.
    """
    pieces = [_turned_over(piece) if piece.face_down else piece for piece in findings.pieces]
    found = _assemble(pieces, options, Verdicts(confirmed, rejected, likely, earlier), progress)
    hidden = {piece.id: FACE_DOWN + _place_of(piece.id, found) for piece in pieces if piece.face_down}
    found = found.without(hidden) if hidden else found
    latest = {placed.piece.id: placed.piece for each in found.assemblies for placed in each.placements}
    if any(latest.get(piece.id, piece) is not piece for piece in findings.pieces):  # corners were corrected
        findings = replace(findings, pieces=tuple(latest.get(piece.id, piece) for piece in findings.pieces))
    placed, in_doubt = found.placed, {piece for join in found.doubtful for piece in join.pieces}
    spare = DECOY if options.grid else STRAY
    loose = tuple(
        Loose(
            piece,
            hidden.get(piece.id)
            or (spare if found.complete else DOUBTFUL if piece.id in in_doubt else NO_FIT),
        )
        for piece in findings.pieces
        if piece.id not in placed
    )
    solution = Solution(
        findings, found.assemblies, loose, found.doubtful, found.gap, found.complete, found.notes
    )
    if findings.sections and pieces and not found.complete:
        from jigsaw_solver.contours.sections import places_by_sections

        spots = places_by_sections(pieces, findings.sections, found, rejected)
        loose = tuple(
            replace(each, reason=BY_SECTION) if each.piece.id in spots.keys() - hidden else each
            for each in loose
        )
        return replace(solution, loose=loose, goes_at=spots)
    return solution


def _assemble(
    pieces: Sequence[Piece], options: SolveOptions, verdicts: Verdicts, progress: Progress
) -> Assembled:
    if pieces and pieces[0].is_tile:
        return assemble_tiles(pieces, options, verdicts.among(pieces), progress)
    four_sided = [piece for piece in pieces if piece.four_sided]
    found = Assembled()
    if len(four_sided) > max(len(pieces) / 2, 1):
        found = assemble_shaped(four_sided, options, verdicts.among(four_sided), progress)
    has_figures = len(four_sided) < (1 - _FIGURE_SHARE) * len(pieces)
    needs_grid = len(pieces) < 2 or options.grid or options.seam_cost is not None
    is_grid = _shows_grid(found, len(pieces)) and not has_figures
    if needs_grid or found.complete or (is_grid and len(pieces) > _FEW_PIECES):
        return found
    from jigsaw_solver.contours.assembly import assemble_free  # slow to import

    free = assemble_free(pieces, verdicts.among(pieces), not has_figures, progress)
    return free if free.complete or (not is_grid and free.join_count > found.join_count) else found


def _shows_grid(found: Assembled, count: int) -> bool:
    """Say whether enough pieces are joined on two neighbouring sides. A brick pattern gives only rows."""
    joins = (join for each in found.assemblies for join in each.joins)
    axes = {(piece, side % 2) for join in joins for piece, side in zip(join.pieces, join.sides, strict=True)}
    return len(axes) - len(found.placed) >= min(_CROSSED_SHARE * count + 2, _MANY_CROSSED)


def _turned_over(piece: Piece) -> Piece:
    """Return a face-down piece's true shape, with no print."""
    sides = (piece.sides[::-1, ::-1] - piece.grip).conj() + piece.grip
    return replace(
        piece,
        sides=sides,
        straight=piece.straight[::-1],
        face=None,
        photo_corners=np.roll(piece.photo_corners[::-1], 1),
    )


def _place_of(piece: int, found: Assembled) -> str:
    for assembly in found.assemblies:
        for placed in (each for each in assembly.placements if each.piece.id == piece):
            if assembly.has_grid and len(assembly.placements) > 2:
                return f", and it goes in row {placed.row + 1}, column {placed.col + 1}"
            other = next(sum(join.pieces) - piece for join in assembly.joins if piece in join.pieces)
            return f", and it joins piece {other + 1}"
    return ""
