"""What the job believes about each piece, kept in step with the journal and the watcher."""

from dataclasses import dataclass

from jigsaw_bringup.job.events import PieceChanged, PieceState, Watcher
from jigsaw_bringup.job.journal import Journal, read_pose
from jigsaw_core.geometry import Points, Pose
from jigsaw_core.pieces import Findings


@dataclass(frozen=True)
class Entry:
    state: PieceState = PieceState.LOOSE
    pose: Pose = Pose()  # noqa: RUF009 (frozen); from where the piece was scanned to where it last lay
    reason: str = ""  # why it is set aside


class Ledger:
    def __init__(self, findings: Findings, journal: Journal, watch: Watcher) -> None:
        self.pieces = findings.pieces
        self._journal, self._watch = journal, watch
        self._entries = [Entry()] * len(self.pieces)
        for record in journal.read("piece"):
            entry = Entry(PieceState(record["state"]), read_pose(record["pose"]), record["reason"])
            self._entries[record["id"]] = entry
        for piece in range(len(self.pieces)):
            self._announce(piece)

    def __getitem__(self, piece: int) -> Entry:
        return self._entries[piece]

    def having(self, *states: PieceState) -> list[int]:
        return [piece for piece, entry in enumerate(self._entries) if entry.state in states]

    def grip(self, piece: int) -> complex:
        return self[piece].pose.apply(self.pieces[piece].grip)

    def outline(self, piece: int) -> Points:
        return self[piece].pose.apply(self.pieces[piece].outline)

    def set(self, piece: int, state: PieceState, pose: Pose | None = None, reason: str = "") -> None:
        entry = Entry(state, pose or self[piece].pose, reason)
        self._journal.append("piece", id=piece, state=state, pose=entry.pose, reason=reason)
        self._entries[piece] = entry
        self._announce(piece)

    def _announce(self, piece: int) -> None:
        entry = self[piece]
        pose = entry.pose.then(Pose(-self.grip(piece))) if entry.state is PieceState.HELD else entry.pose
        self._watch(PieceChanged(piece, entry.state, pose))
