"""What a job knows: the sum of its journal's records. Nothing else replays them."""

from dataclasses import dataclass, field

from jigsaw_core.geometry import Floats
from jigsaw_job import records


@dataclass
class JobState:
    backdrop: Floats | None = None  # the bare table's colour, once the assembly area has been seen bare
    scan: list[records.ScanRecord] = field(default_factory=list)  # photos, and what changed between them
    parked: list[complex] = field(default_factory=list)  # where something was set down, as yet unrecognised
    rescans: int = 0
    solved: records.Solved | None = None
    plan: records.PlanChosen | None = None
    pieces: dict[int, records.PieceRecord] = field(default_factory=dict)  # changed ones, latest last
    dwells: records.DwellsMeasured = field(default_factory=records.DwellsMeasured)
    searched: list[complex] = field(default_factory=list)
    searched_before: dict[int, int] = field(default_factory=dict)  # how many of those, as each piece changed
    seen: set[int] = field(default_factory=set)  # confirmed as seated, and untouched since
    finished: bool = False

    def apply(self, record: records.Record) -> None:  # noqa: C901
        if isinstance(record, records.ScanRecord):
            self.scan.append(record)
        match record:
            case records.FoundBare(colour):
                self.backdrop = colour
            case records.Parked(at):
                self.parked.append(at)
            case records.Recognised(at):
                self.parked.remove(at)
            case records.Rescanned():
                self.rescans += 1
            case records.Solved():
                self.solved = record
            case records.PlanChosen():
                self.plan = record
            case records.PieceRecord(piece):
                self.pieces.pop(piece, None)
                self.pieces[piece], self.searched_before[piece] = record, len(self.searched)
                self.seen.discard(piece)
            case records.DwellsMeasured():
                self.dwells = record
            case records.Searched(at):
                self.searched.append(at)
            case records.SeenSeated(pieces):
                self.seen.update(pieces)
            case records.Disturbed(pieces):
                self.seen.difference_update(pieces)
            case records.Finished():
                self.finished = True
            case records.Reopened():
                self.finished, self.seen = False, set()
