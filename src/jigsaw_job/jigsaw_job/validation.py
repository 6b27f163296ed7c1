"""Checks of what a piece finder or a solver node returns, before a machine acts on it."""

import numpy as np

from jigsaw_core.contacts import find_contacts
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.geometry import contains, signed_area
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Findings
from jigsaw_core.solution import Assembly, Solution, neighbours
from jigsaw_job.events import number_of

# In piece sizes. They catch wrong units, poses and tabs; a slightly wrong join is left to the cup to feel.
SMALLEST_PIECE, LARGEST_PIECE = 0.05, 3.0
MAX_SEAM_MISFIT = 0.1


def bad_result(node: str, problem: object) -> MachineFault:
    return MachineFault(Fault.BAD_RESULT, f"the {node} node's result cannot be used: {problem}")


def check_findings(findings: Findings, machine: Machine) -> None:
    if findings.pieces and not (findings.on_table and findings.units == "mm"):
        raise bad_result("piece_finder", "a job needs positions in metres, in the table frame")
    for piece in findings.pieces:
        if not SMALLEST_PIECE < piece.size / machine.piece_size < LARGEST_PIECE:
            raise bad_result("piece_finder", f"piece {number_of(piece.id)} has sides of {piece.size:.3g} mm")
        if not signed_area(piece.outline) < 0:
            raise bad_result("piece_finder", f"piece {number_of(piece.id)} has no clockwise outline")
        if not contains(piece.outline, np.array([piece.grip])).all():
            raise bad_result("piece_finder", f"the grip of piece {number_of(piece.id)} is outside it")


def check_solution(solution: Solution) -> None:
    listed = [placed.piece.id for each in solution.assemblies for placed in each.placements]
    listed += [loose.piece.id for loose in solution.loose]
    counts = np.bincount(np.array(listed, int), minlength=len(solution.findings.pieces))
    if len(wrong := np.flatnonzero(counts != 1)):
        raise bad_result(
            "solver", f"piece {number_of(wrong[0])} is listed {counts[wrong[0]]} times, and not once"
        )
    joins = [*solution.doubtful, *(join for each in solution.assemblies for join in each.joins)]
    if any(max(join.pieces) >= len(counts) or max(join.sides) > 3 for join in joins):
        raise bad_result("solver", "a join names a piece or a side that does not exist")
    for assembly in solution.assemblies:
        if assembly.has_grid or not assembly.placements:
            _check_cells(assembly)
        _check_seams(assembly)
    if solution.complete and (not solution.assemblies or any(each.holes for each in solution.assemblies)):
        raise bad_result("solver", "it is called complete, but has holes")


def _check_cells(assembly: Assembly) -> None:
    cells = assembly.by_cell
    if not cells or len(cells) < len(assembly.placements):
        raise bad_result("solver", "an assembly is empty, or has two pieces in one cell")
    rows, cols = np.array(list(cells)).T
    if rows.max() >= assembly.rows or cols.max() >= assembly.cols:
        raise bad_result("solver", f"a piece lies outside its {assembly.rows}×{assembly.cols} assembly")
    if any(placed.top_side > 3 for placed in assembly.placements):
        raise bad_result("solver", "a top_side is not from 0 to 3")


def _check_seams(assembly: Assembly) -> None:
    """Pieces in neighbouring cells must lie together. With no grid, each must touch another."""
    for placed in assembly.placements:
        if not np.isfinite(placed.layout_outline).all():
            raise bad_result("solver", f"the pose of piece {number_of(placed.piece.id)} is not finite")
    cells = assembly.by_cell
    for (row, col), placed in cells.items():
        for side, cell in list(enumerate(neighbours(row, col)))[1:3]:  # right and below
            if (other := cells.get(cell)) is None:
                continue
            apart = np.abs(placed.layout_sides[side][:, None] - other.layout_sides[(side + 2) % 4])
            if (misfit := float(apart.min(axis=1).mean())) > MAX_SEAM_MISFIT * placed.piece.size:
                pair = f"pieces {number_of(placed.piece.id)} and {number_of(other.piece.id)}"
                raise bad_result(
                    "solver", f"{pair} are neighbours, but their sides lie {misfit:.1f} mm apart"
                )
    if not assembly.has_grid and len(assembly.placements) > 1:
        contacts = find_contacts([placed.layout_outline for placed in assembly.placements])
        for placed, touched in zip(assembly.placements, contacts.neighbours, strict=True):
            if not touched:
                raise bad_result(
                    "solver", f"piece {number_of(placed.piece.id)} touches no other in its assembly"
                )
