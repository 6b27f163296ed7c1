"""What a job knows: the sum of its journal's records. Nothing else replays them."""

from dataclasses import dataclass, field

from jigsaw_core.geometry import Floats
from jigsaw_job import records


@dataclass
class JobState:
    backdrop: Floats | None = None  # the bare table's colour, once the assembly area has been seen bare
    expected: int = 0  # pieces in the box, if known
    batch: int = 1  # the one on the table, or asked for
    batch_of: dict[int, int] = field(default_factory=dict)  # by piece, once solved
    refill: records.AskedToRefill | None = None  # until its pieces are known
    requests: int = 0  # for that batch
    idle_requests: int = 0  # for refills, since the solve or since a piece was last seated
    scan: list[records.ScanRecord] = field(
        default_factory=list
    )  # this batch's photos, and changes between them
    clutter: tuple[complex, ...] = ()  # where things lie that are no usable piece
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
            case records.Recognised(at) if at in self.parked:
                self.parked.remove(at)
            case records.Recognised(at):
                self.clutter = tuple(spot for spot in self.clutter if spot != at)
            case records.Rescanned():
                self.rescans += 1
            case records.Expected(pieces):
                self.expected = pieces
            case records.AskedToRefill(batch):
                self.requests = 1 + self.requests * (batch == self.batch)
                self.batch, self.refill, self.scan, self.parked = batch, record, [], []
                self.idle_requests += 1
            case records.Refilled(pieces, clutter):
                assert self.refill
                reused = [piece for piece, batch in self.batch_of.items() if batch in self.refill.reused]
                self.batch_of |= dict.fromkeys((*reused, *pieces), self.batch)
                self.refill, self.clutter, self.parked = None, clutter, []
            case records.Solved(clutter):
                self.solved, self.clutter, self.refill, self.idle_requests = record, clutter, None, 0
                self.batch_of = record.batch_of()
            case records.PlanChosen():
                self.plan = record
            case records.PieceRecord(piece):
                self.pieces.pop(piece, None)
                self.pieces[piece], self.searched_before[piece] = record, len(self.searched)
                self.seen.discard(piece)
                self.idle_requests *= record.seat is None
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
                self.finished, self.seen, self.idle_requests = False, set(), 0
