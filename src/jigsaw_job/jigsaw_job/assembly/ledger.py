"""What the job believes about each piece, kept in step with the journal and the watcher."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from jigsaw_core.geometry import Points, Pose
from jigsaw_core.pieces import Piece
from jigsaw_job.events import PieceChanged, PieceState, Watcher
from jigsaw_job.journal import Journal


@dataclass(frozen=True)
class Entry:
    """Poses start from where the piece was scanned."""

    state: PieceState = PieceState.LOOSE
    pose: Pose = field(default_factory=Pose)  # where it last lay loose
    seat: Pose | None = None  # where it was seated
    reason: str = ""  # why it is set aside


class Ledger:
    def __init__(self, pieces: Sequence[Piece], journal: Journal, watch: Watcher) -> None:
        self.pieces = pieces
        self._journal, self._watch = journal, watch
        self._entries = [Entry()] * len(pieces)
        self._by_state: dict[PieceState, set[int]] = {state: set() for state in PieceState}
        for record in journal.read("piece"):
            seat = record["seat"] and Pose.from_numbers(record["seat"])
            entry = Entry(
                PieceState(record["state"]), Pose.from_numbers(record["pose"]), seat, record["reason"]
            )
            self._entries[record["id"]] = entry
        for piece, entry in enumerate(self._entries):
            self._enter(piece, entry)

    def __getitem__(self, piece: int) -> Entry:
        return self._entries[piece]

    def having(self, *states: PieceState) -> list[int]:
        return sorted(piece for state in states for piece in self._by_state[state])

    def count(self, state: PieceState) -> int:
        return len(self._by_state[state])

    def grip(self, piece: int) -> complex:
        return self[piece].pose.apply(self.pieces[piece].grip)

    def outline(self, piece: int) -> Points:
        return self[piece].pose.apply(self.pieces[piece].outline)

    def mark_held(self, piece: int) -> None:
        self._record(piece, Entry(PieceState.HELD, self[piece].pose))

    def mark_lost(self, piece: int) -> None:
        self._record(piece, Entry(PieceState.LOST, self[piece].pose))

    def mark_loose(self, piece: int, pose: Pose) -> None:
        self._record(piece, Entry(PieceState.LOOSE, pose))

    def mark_seated(self, piece: int, seat: Pose) -> None:
        self._record(piece, Entry(PieceState.SEATED, self[piece].pose, seat))

    def set_aside(self, piece: int, reason: str) -> None:
        self._record(piece, Entry(PieceState.SET_ASIDE, self[piece].pose, reason=reason))

    def _record(self, piece: int, entry: Entry) -> None:
        self._journal.append("piece", id=piece, **vars(entry))
        self._enter(piece, entry)

    def _enter(self, piece: int, entry: Entry) -> None:
        self._by_state[self[piece].state].discard(piece)
        self._by_state[entry.state].add(piece)
        self._entries[piece] = entry
        on_cup = entry.pose.then(Pose(-self.grip(piece))) if entry.state is PieceState.HELD else None
        self._watch(PieceChanged(piece, entry.state, on_cup or entry.seat or entry.pose))
