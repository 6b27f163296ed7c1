"""The events that a journal holds. `kind` is the name under which each is stored."""

from dataclasses import dataclass
from typing import ClassVar

from jigsaw_core.geometry import Floats, Pose
from jigsaw_job.events import PieceState


@dataclass(frozen=True)
class FoundBare:
    """The assembly area was bare, and of this colour."""

    kind: ClassVar = "backdrop"
    colour: Floats


@dataclass(frozen=True)
class Expected:
    """The box holds this many pieces, which may be more than the table does."""

    kind: ClassVar = "expected"
    pieces: int


@dataclass(frozen=True)
class AskedToRefill:
    """A person is to lay out these earlier batches, or else new pieces. They then count as `batch`."""

    kind: ClassVar = "refill"
    batch: int
    reused: tuple[int, ...]


@dataclass(frozen=True)
class Refilled:
    """The pieces that a refill brought back are recognised."""

    kind: ClassVar = "refilled"
    pieces: tuple[int, ...]
    clutter: tuple[complex, ...]


@dataclass(frozen=True)
class ScanPhoto:
    kind: ClassVar = "photo"
    number: int
    file: str
    gantry: complex


@dataclass(frozen=True)
class CloserPhotoWanted:
    kind: ClassVar = "closer"
    at: complex


@dataclass(frozen=True)
class Lifted:
    """During the scan, something was about to be carried from `at`, and may have fallen on its `way`."""

    kind: ClassVar = "lifted"
    at: complex
    way: tuple[complex, ...]


@dataclass(frozen=True)
class ScanWidened:
    """A stop may have let a lifted piece fall, so the scan starts again and covers all the way `home`."""

    kind: ClassVar = "widened"
    home: complex


@dataclass(frozen=True)
class AskedToTurnOver:
    kind: ClassVar = "turn over"
    spots: tuple[complex, ...]


@dataclass(frozen=True)
class Parked:
    kind: ClassVar = "parked"
    at: complex


@dataclass(frozen=True)
class Recognised:
    """What was parked here, or lay here as clutter, is known again or gone."""

    kind: ClassVar = "recognised"
    at: complex


@dataclass(frozen=True)
class Rescanned:
    """The pieces that found no place were moved and photographed again."""

    kind: ClassVar = "second look"


@dataclass(frozen=True)
class Solved:
    kind: ClassVar = "solved"
    clutter: tuple[complex, ...]  # where things lie that are no usable piece
    overlaps: tuple[tuple[complex, ...], ...] = ()  # two gantry positions, and how far their photos disagree
    batch_sizes: tuple[int, ...] = ()  # ids run on from each to the next

    def batch_of(self) -> dict[int, int]:
        return dict(enumerate(batch for batch, size in enumerate(self.batch_sizes, 1) for _ in range(size)))


@dataclass(frozen=True)
class PlanChosen:
    kind: ClassVar = "plan"
    frame: Pose
    order: tuple[int, ...]
    other_frames: tuple[Pose, ...] = ()  # of further puzzles


@dataclass(frozen=True)
class PieceRecord:
    """All that is known of one piece. Poses start from where it was scanned."""

    kind: ClassVar = "piece"
    id: int
    state: PieceState
    pose: Pose  # where it last lay loose
    seat: Pose | None = None  # where it was seated
    reason: str = ""  # why it is set aside
    seen_from: complex | None = None  # where the gantry stood for `pose`, if not for the scan
    height: float | None = None  # that the cup felt as it was seated, in thicknesses


@dataclass(frozen=True)
class DwellsMeasured:
    kind: ClassVar = "dwells"
    least_seal: float = 0.0  # seconds
    vent: float | None = None


@dataclass(frozen=True)
class Searched:
    kind: ClassVar = "searched"
    at: complex


@dataclass(frozen=True)
class SeenSeated:
    kind: ClassVar = "seen"
    pieces: tuple[int, ...]


@dataclass(frozen=True)
class Disturbed:
    """Something is lifted beside these pieces, so they must be checked again."""

    kind: ClassVar = "disturbed"
    pieces: tuple[int, ...]


@dataclass(frozen=True)
class Finished:
    kind: ClassVar = "finished"


@dataclass(frozen=True)
class Reopened:
    """A finished job was resumed, for another try and another check."""

    kind: ClassVar = "reopened"


ScanRecord = ScanPhoto | CloserPhotoWanted | Lifted | ScanWidened | AskedToTurnOver | Parked
Record = (
    FoundBare
    | Expected
    | AskedToRefill
    | Refilled
    | ScanRecord
    | Recognised
    | Rescanned
    | Solved
    | PlanChosen
    | PieceRecord
    | DwellsMeasured
    | Searched
    | SeenSeated
    | Disturbed
    | Finished
    | Reopened
)
