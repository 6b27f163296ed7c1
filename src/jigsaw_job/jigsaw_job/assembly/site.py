"""The puzzles as they grow on the table: where each piece belongs now, given the drift seen so far."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from jigsaw_core.area import Area
from jigsaw_core.contacts import FREE, find_contacts
from jigsaw_core.geometry import Floats, Points, Pose, signed_area, wrap_angle
from jigsaw_core.offset import Offset, motion_about
from jigsaw_core.pieces import Piece
from jigsaw_core.solution import Assembly
from jigsaw_job.assembly.ledger import Ledger
from jigsaw_job.events import PieceState
from jigsaw_job.station import Station
from jigsaw_motion.grips import gripped_clear_of
from jigsaw_motion.tracking import Carry, FrameTracker
from jigsaw_vision.table.prints import register_print
from jigsaw_vision.table.seams import register
from jigsaw_vision.table.sightings import outline_arcs
from jigsaw_vision.table.view import TableView

REMEMBERED_SEAT = np.diag(np.square([0.2, 0.2, 0.003]))
LEVEL_FROM = 5  # seated pieces, the nearest


class Site:
    def __init__(
        self, station: Station, puzzles: list[tuple[Assembly, Pose]], order: tuple[int, ...], ledger: Ledger
    ) -> None:
        self.order, self._ledger, self._station = order, ledger, station
        self.planned = {p.piece.id: p.pose.then(frame) for each, frame in puzzles for p in each.placements}
        self.puzzle_of = {
            p.piece.id: number for number, (each, _) in enumerate(puzzles) for p in each.placements
        }
        self.grips = {piece: pose.apply(ledger.pieces[piece].grip) for piece, pose in self.planned.items()}
        self._ids = np.array(list(self.planned))
        self._rows = {piece: row for row, piece in enumerate(self.planned)}
        self._contacts = find_contacts(
            [pose.apply(ledger.pieces[p].outline) for p, pose in self.planned.items()]
        )
        self.neighbours = {
            p: self._ids[self._contacts.neighbours[row]].tolist() for p, row in self._rows.items()
        }
        numbers = np.array(list(self.puzzle_of.values()))
        self.footprints = [Area.around(self._contacts.points[numbers == n]) for n in range(len(puzzles))]
        self.pitch = float(np.median([abs(signed_area(outline)) for outline in self._contacts.points])) ** 0.5
        self.reach = 0.7 * self.pitch  # from the cup to the seams
        firsts = {self.puzzle_of[piece]: piece for piece in reversed(order)}
        origins = [self.grips[firsts[number]] for number in range(len(puzzles))]
        camera = station.photographer.viewer.field.centre
        self.tracker = FrameTracker(self.footprints, origins, self.pitch, station.machine.travel, camera)
        self._recall()

    def target(self, piece: int, view: TableView | None = None) -> Pose:
        grip = self.grips[piece]
        drift = self.tracker.drift(grip, view.gantry if view else None)
        return self.planned[piece].then(motion_about(grip, drift.mean))

    def target_grip(self, piece: int) -> complex:
        return self.target(piece).apply(self._ledger.pieces[piece].grip)

    def regrip(self, piece: int, failed: Points) -> None:
        """Move a piece's grip within the cup's reach, and away from points on it at which it did not seal."""
        pose, reaches = self._ledger[piece].pose, self._station.rig.reaches
        gripped = gripped_clear_of(self._ledger.pieces[piece], failed, lambda at: reaches(pose.apply(at)))
        self.grip_at(piece, gripped.grip)

    def grip_at(self, piece: int, grip: complex) -> None:
        self._ledger.set_grip(piece, grip)
        self.grips[piece] = self.planned[piece].apply(grip)

    def carry(self, piece: int) -> Carry:
        ledger = self._ledger
        turn = wrap_angle(self.planned[piece].angle - ledger[piece].pose.angle)
        return Carry(ledger.seen_from(piece), ledger.grip(piece), self.grips[piece], turn)

    def expected(self, pieces: list[int], view: TableView | None = None) -> list[tuple[Piece, Pose]]:
        return [(self._ledger.pieces[piece], self.target(piece, view)) for piece in pieces]

    def seams(self, expected: list[tuple[Piece, Pose]]) -> tuple[Points, Points, Floats]:
        """Return points round pieces in these poses, their normals, and the widths of their closed seams."""
        contacts, rows = self._contacts, [self._rows[piece.id] for piece, _ in expected]
        motions = [self.planned[piece.id].inverse().then(pose) for piece, pose in expected]
        points = np.array(
            [motion.apply(contacts.points[row]) for motion, row in zip(motions, rows, strict=True)]
        )
        normals = contacts.normals[rows] * np.exp(1j * np.array([[motion.angle] for motion in motions]))
        across = contacts.across[rows]
        closed = (across != FREE) & np.isin(self._ids[across], self._ledger.having(PieceState.SEATED))
        return points, normals, np.where(closed, contacts.widths[rows], np.nan)

    def starts(self) -> set[int]:
        """Return the pieces with which the puzzles that are not yet begun may start."""
        ledger, starts = self._ledger, dict[int, int]()
        begun = {self.puzzle_of[piece] for piece in ledger.having(PieceState.SEATED)}
        # A first piece that two refills did not bring is not waited for.
        patient = self._station.state.idle_requests < 2
        for piece in self.order if len(begun) < len(self.footprints) else ():
            entry = ledger[piece]
            coming = patient and entry.state is PieceState.OFF_TABLE and not entry.reason
            if self.puzzle_of[piece] not in begun and (entry.state is PieceState.LOOSE or coming):
                starts.setdefault(self.puzzle_of[piece], piece)
        return set(starts.values())

    def seated_neighbours(self, piece: int) -> list[int]:
        return [other for other in self.neighbours[piece] if self._ledger[other].state is PieceState.SEATED]

    def main_parts(self, pieces: set[int]) -> set[int]:
        """Return the largest part of each puzzle that these pieces form. Any other part may have drifted."""
        parts = DisjointSet(sorted(pieces))
        for piece in pieces:
            for other in pieces.intersection(self.neighbours[piece]):
                parts.merge(piece, other)
        largest = {self.puzzle_of[min(part)]: part for part in sorted(parts.subsets(), key=len)}
        return set().union(*largest.values())

    def seated_in(self, area: Area) -> list[int]:
        """Return the seated pieces that reach into `area`."""
        near = area.grown(self._station.machine.piece_size)
        return [piece for piece in self._ledger.having(PieceState.SEATED) if near.contains(self.grips[piece])]

    def level(self, piece: int) -> float | None:
        """Return the height that the cup should feel on a piece that is seated, from those nearest to it."""
        near = np.argsort(np.abs(self._contacts.points[:, 0] - self.grips[piece]))[: 6 * LEVEL_FROM]
        records = (self._ledger[other] for other in self._ids[near].tolist())
        felt = [
            each.height for each in records if each.state is PieceState.SEATED and each.height is not None
        ]
        return float(np.median(felt[:LEVEL_FROM])) if felt else None

    def measure(self, view: TableView, without: int | None = None) -> list[tuple[Piece, Pose]]:
        """Correct the drift from a photo, and return the seated pieces as it shows them."""
        in_view, shown = [piece for piece in self.seated_in(view.area) if piece != without], []
        for number in {self.puzzle_of[piece] for piece in in_view}:
            expected = self.expected([piece for piece in in_view if self.puzzle_of[piece] == number], view)
            if fit := register(view, np.concatenate(outline_arcs(expected))) or register_print(
                view, expected
            ):
                centre, error = fit
                seen = Offset(self.tracker.drift(centre, view.gantry).mean + error.mean, error.covariance)
                if self.tracker.learn_from_photo(centre, view.gantry, seen):
                    self._station.notice("the placed pieces have shifted; following them")
                expected = [(piece, pose.then(motion_about(centre, error.mean))) for piece, pose in expected]
            shown += expected
        return shown

    def _recall(self) -> None:
        """Start from what the journal says of the gantry, and of where each puzzle last was."""
        state = self._station.state
        for overlap in state.solved.overlaps if state.solved else ():
            self.tracker.learn_from_overlap(*overlap)
        seated = (each for each in state.pieces.values() if each.seat and each.id in self.planned)
        for record in {self.puzzle_of[each.id]: each for each in seated}.values():
            assert record.seat
            grip, motion = self.grips[record.id], self.planned[record.id].inverse().then(record.seat)
            shift = motion.apply(grip) - grip
            self.tracker.allow_nudge(grip, abs(shift) + 1)
            seen = Offset(np.array([shift.real, shift.imag, motion.angle]), REMEMBERED_SEAT)
            self.tracker.learn_from_photo(grip, None, seen)
