"""A person who lays a box out in batches, on a table that cannot hold it all."""

from collections.abc import Sequence

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Indices
from jigsaw_core.machine import Machine
from jigsaw_sim.mock.scatter import scatter_some
from jigsaw_sim.mock.surface import Landing, Surface
from jigsaw_sim.mock.verdict import seated_pieces
from jigsaw_sim.puzzles.puzzle import Puzzle

_MARGIN = 5.0  # mm round the finished puzzle


def area_to_keep_bare(machine: Machine, puzzle: Puzzle) -> Area:
    """On a shared table, a corner of the size that the box gives, with its long side across the table."""
    if not machine.shares_table:
        return machine.assembly
    table, size = machine.staging, Area.around(puzzle.sides).grown(_MARGIN).size
    corners = [Area.between(table.low, table.low + each) for each in (size, 1j * size.conjugate())]
    widest_first = sorted(
        corners,
        key=lambda corner: -np.ptp([(table.size - corner.size).real, (table.size - corner.size).imag]),
    )
    return next((corner for corner in widest_first if table.grown(_MARGIN).contains(corner.high)), corners[0])


def refill(surface: Surface, machine: Machine, batch: int, reused: Sequence[int], bare: Area | None) -> int:
    """Take the loose pieces off, and lay out earlier batches or else new pieces. Return how many it moved."""
    labels, bare = surface.pieces["batch"], bare or area_to_keep_bare(machine, surface.puzzle)
    built = [piece for piece in seated_pieces(surface) if bare.contains(surface.centres[piece])]
    wanted: Indices = np.setdiff1d(np.flatnonzero(np.isin(labels, reused or [0])), built)
    if not (len(wanted) or reused):
        return 0
    loose = np.setdiff1d(surface.near(0j, np.inf), built)
    for piece in loose:
        surface.lift(piece)
    poses = scatter_some(
        surface.puzzle, wanted, machine.staging, np.random.default_rng([machine.mock.seed, 17, batch]), bare
    )
    for piece, pose in poses.items():
        surface.pieces["face_down"][piece] = False
        surface.lay(piece, Landing(pose, 0))
    labels[wanted if reused else list(poses)] = batch
    return len(loose) + len(poses)
