"""What the job believes about each piece, kept in step with the journal and the watcher."""

from collections.abc import Sequence

from jigsaw_core.geometry import Points, Pose
from jigsaw_core.pieces import Piece
from jigsaw_job.events import PieceChanged, PieceState, Watcher
from jigsaw_job.journal import Journal
from jigsaw_job.records import PieceRecord


class Ledger:
    def __init__(self, pieces: Sequence[Piece], journal: Journal, watch: Watcher) -> None:
        self.pieces = pieces
        self._journal, self._watch = journal, watch
        self._by_state: dict[PieceState, set[int]] = {state: set() for state in PieceState}
        for piece in range(len(pieces)):
            self._enter(self[piece])

    def __getitem__(self, piece: int) -> PieceRecord:
        return self._journal.state.pieces.get(piece) or PieceRecord(piece, PieceState.LOOSE, Pose())

    def having(self, *states: PieceState) -> list[int]:
        return sorted(piece for state in states for piece in self._by_state[state])

    def count(self, state: PieceState) -> int:
        return len(self._by_state[state])

    def grip(self, piece: int) -> complex:
        return self[piece].pose.apply(self.pieces[piece].grip)

    def outline(self, piece: int) -> Points:
        return self[piece].pose.apply(self.pieces[piece].outline)

    def mark_held(self, piece: int) -> None:
        self._record(PieceRecord(piece, PieceState.HELD, self[piece].pose))

    def mark_lost(self, piece: int) -> None:
        self._record(PieceRecord(piece, PieceState.LOST, self[piece].pose))

    def mark_loose(self, piece: int, pose: Pose) -> None:
        self._record(PieceRecord(piece, PieceState.LOOSE, pose))

    def mark_seated(self, piece: int, seat: Pose) -> None:
        self._record(PieceRecord(piece, PieceState.SEATED, self[piece].pose, seat))

    def set_aside(self, piece: int, reason: str) -> None:
        self._record(PieceRecord(piece, PieceState.SET_ASIDE, self[piece].pose, reason=reason))

    def _record(self, entry: PieceRecord) -> None:
        earlier = self[entry.id].state
        self._journal.append(entry)
        self._by_state[earlier].discard(entry.id)
        self._enter(entry)

    def _enter(self, entry: PieceRecord) -> None:
        self._by_state[entry.state].add(entry.id)
        on_cup = entry.pose.then(Pose(-self.grip(entry.id))) if entry.state is PieceState.HELD else None
        self._watch(PieceChanged(entry.id, entry.state, on_cup or entry.seat or entry.pose))
