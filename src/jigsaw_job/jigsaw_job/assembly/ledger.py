"""What the job believes about each piece, kept in step with the journal and the watcher."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from jigsaw_core.geometry import Points, Pose
from jigsaw_core.pieces import Piece
from jigsaw_job.events import PieceChanged, PieceState, Watcher
from jigsaw_job.journal import Journal
from jigsaw_job.records import PieceRecord, ScanPhoto


class Ledger:
    def __init__(self, pieces: Sequence[Piece], journal: Journal, watch: Watcher) -> None:
        self.pieces = list(pieces)
        self._journal, self._watch = journal, watch
        self._scanned_from = {
            each.file: each.gantry for each in journal.state.scan if isinstance(each, ScanPhoto)
        }
        self._first_on_table = sum(journal.state.solved.batch_sizes[:-1]) if journal.state.solved else 0
        self._by_state: dict[PieceState, set[int]] = {state: set() for state in PieceState}
        self._grips = np.zeros(len(pieces), complex)
        for piece in range(len(pieces)):
            self._enter(self[piece])

    def __getitem__(self, piece: int) -> PieceRecord:
        state = PieceState.LOOSE if piece >= self._first_on_table else PieceState.OFF_TABLE
        return self._journal.state.pieces.get(piece) or PieceRecord(piece, state, Pose())

    def having(self, *states: PieceState) -> list[int]:
        return sorted(piece for state in states for piece in self._by_state[state])

    def count(self, state: PieceState) -> int:
        return len(self._by_state[state])

    def overlooked(self) -> list[int]:
        """List the pieces of the batch on the table that its scan did not show."""
        state, away = self._journal.state, self.having(PieceState.OFF_TABLE)
        return [piece for piece in away if state.batch_of[piece] == state.batch and not self[piece].reason]

    def grip(self, piece: int) -> complex:
        return self[piece].pose.apply(self.pieces[piece].grip)

    def lying_near(self, spot: complex, reach: float) -> list[int]:
        """List the loose and the set-aside pieces whose grip is within `reach` of a spot."""
        near = np.flatnonzero(np.abs(self._grips - spot) < reach).tolist()
        return [piece for piece in near if self[piece].state in (PieceState.LOOSE, PieceState.SET_ASIDE)]

    def outline(self, piece: int) -> Points:
        return self[piece].pose.apply(self.pieces[piece].outline)

    def seen_from(self, piece: int) -> complex:
        """Return where the gantry stood for the photo that gave a piece's pose."""
        scanned_from = self._scanned_from.get(PurePath(self.pieces[piece].photo).name, self.grip(piece))
        return self[piece].seen_from or scanned_from

    def set_grip(self, piece: int, grip: complex) -> None:
        self.pieces[piece] = replace(self.pieces[piece], grip=grip)
        self._grips[piece] = self.grip(piece)

    def mark_held(self, piece: int) -> None:
        self._record(self._in_state(piece, PieceState.HELD))

    def mark_lost(self, piece: int) -> None:
        self._record(self._in_state(piece, PieceState.LOST))

    def mark_loose(self, piece: int, pose: Pose, seen_from: complex) -> None:
        self._record(PieceRecord(piece, PieceState.LOOSE, pose, seen_from=seen_from))

    def mark_seated(self, piece: int, seat: Pose, height: float | None) -> None:
        self._record(replace(self._in_state(piece, PieceState.SEATED), seat=seat, height=height))

    def set_aside(self, piece: int, reason: str) -> None:
        self._record(replace(self._in_state(piece, PieceState.SET_ASIDE), reason=reason))

    def mark_off_table(self, piece: int, reason: str) -> None:
        """`reason` is why it was set aside, if it was."""
        self._record(replace(self._in_state(piece, PieceState.OFF_TABLE), reason=reason))

    def _in_state(self, piece: int, state: PieceState) -> PieceRecord:
        return PieceRecord(piece, state, self[piece].pose, seen_from=self[piece].seen_from)

    def _record(self, entry: PieceRecord) -> None:
        earlier = self[entry.id].state
        self._journal.append(entry)
        self._by_state[earlier].discard(entry.id)
        self._enter(entry)

    def _enter(self, entry: PieceRecord) -> None:
        self._by_state[entry.state].add(entry.id)
        self._grips[entry.id] = self.grip(entry.id)
        on_cup = entry.pose.then(Pose(-self.grip(entry.id))) if entry.state is PieceState.HELD else None
        self._watch(PieceChanged(entry.id, entry.state, on_cup or entry.seat or entry.pose))
