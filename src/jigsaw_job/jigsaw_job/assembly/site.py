"""The puzzle as it grows on the table: where each piece belongs now, given the drift seen so far."""

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Points, Pose
from jigsaw_core.offset import Offset, motion_about
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Assembly, neighbours
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.events import PieceState
from jigsaw_job.journal import Journal
from jigsaw_job.records import DriftMeasured
from jigsaw_motion.plan import Plan
from jigsaw_motion.tracking import FrameTracker
from jigsaw_vision.table.evidence import sparse_sides
from jigsaw_vision.table.seams import register
from jigsaw_vision.table.view import TableView


class Site:
    def __init__(self, assembly: Assembly, plan: Plan, ledger: Ledger, journal: Journal) -> None:
        self.order = plan.order
        self.placements = {placed.piece.id: placed for placed in assembly.placements}
        self.planned = {piece: placed.pose.then(plan.frame) for piece, placed in self.placements.items()}
        self.grips = {piece: pose.apply(ledger.pieces[piece].grip) for piece, pose in self.planned.items()}
        self._ledger, self._journal = ledger, journal
        self._at_cell = {cell: placed.piece.id for cell, placed in assembly.by_cell.items()}
        corners = [pose.apply(ledger.pieces[piece].corners) for piece, pose in self.planned.items()]
        self.footprint = Area.around(np.concatenate(corners))
        self.pitch = ledger.pieces[plan.order[0]].size
        self.tracker = FrameTracker(self.footprint, self.pitch, self.grips[plan.order[0]])
        for drift in journal.state.drift:
            self.tracker.learn_from_photo(drift.at, Offset(drift.offset, drift.covariance))

    def target(self, piece: int) -> Pose:
        grip = self.grips[piece]
        return self.planned[piece].then(motion_about(grip, self.tracker.drift(grip).mean))

    def target_grip(self, piece: int) -> complex:
        return self.target(piece).apply(self._ledger.pieces[piece].grip)

    def target_sides(self, pieces: list[int]) -> Points:
        """Return (pieces, 4, n) points along the sides."""
        return sparse_sides(self.expected(pieces))

    def expected(self, pieces: list[int]) -> list[tuple[Piece, Pose]]:
        return [(self._ledger.pieces[piece], self.target(piece)) for piece in pieces]

    def seated_neighbours(self, piece: int) -> dict[int, int]:
        """Return the seated piece across each of the top, right, bottom and left sides that has one."""
        placed = self.placements[piece]
        across = enumerate(self._at_cell.get(cell) for cell in neighbours(placed.row, placed.col))
        return {
            side: other
            for side, other in across
            if other is not None and self._ledger[other].state is PieceState.SEATED
        }

    def seated_in(self, area: Area) -> list[int]:
        """Return the seated pieces that reach into `area`."""
        near = area.grown(self.pitch)
        return [piece for piece in self._ledger.having(PieceState.SEATED) if near.contains(self.grips[piece])]

    def measure(self, view: TableView) -> bool:
        """Correct the drift from a photo of seated pieces, and say whether they have been nudged."""
        pieces = self.seated_in(view.area)
        fit = register(view, np.concatenate(self.target_sides(pieces))) if pieces else None
        if fit is None:
            return False
        centre, error = fit
        seen = Offset(self.tracker.drift(centre).mean + error.mean, error.covariance)
        self._journal.append(DriftMeasured(centre, seen.mean, seen.covariance))
        return self.tracker.learn_from_photo(centre, seen)
