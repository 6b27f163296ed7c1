"""What a job tells those who watch it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from jigsaw_core.area import Area
from jigsaw_core.geometry import Pose
from jigsaw_core.pieces import Findings
from jigsaw_core.solution import Solution


class Phase(StrEnum):
    HOMING = "homing"
    INSPECTING = "inspecting"
    SCANNING = "scanning"
    SOLVING = "solving"
    MEASURING = "measuring"
    ASSEMBLING = "assembling"
    CHECKING = "checking"
    RECOVERING = "recovering"
    PAUSED = "paused"
    STOPPED = "stopped"
    DONE = "done"


class PieceState(StrEnum):
    LOOSE = "loose"
    HELD = "held"
    SEATED = "seated"
    LOST = "lost"
    SET_ASIDE = "set aside"
    OFF_TABLE = "off table"  # in a batch that a person keeps


@dataclass(frozen=True)
class Status:
    phase: Phase
    done: int = 0
    total: int = 1
    seconds_left: float | None = None  # of this phase, by the machine's clock


@dataclass(frozen=True)
class PiecesFound:
    findings: Findings


@dataclass(frozen=True)
class Planned:
    solution: Solution
    targets: dict[int, Pose]  # by piece, from where it was scanned to its place on the table


@dataclass(frozen=True)
class PieceChanged:
    piece: int
    state: PieceState
    pose: Pose  # from where it was scanned to where it is: on the table or, if held, relative to the cup


@dataclass(frozen=True)
class Notice:
    """Something went wrong, and this is what the job does about it."""

    text: str


@dataclass(frozen=True)
class TurnOver:
    """The job waits for a person to turn over the pieces at these spots, and to resume it."""

    spots: tuple[complex, ...]


@dataclass(frozen=True)
class Refill:
    """The job waits for a person to take the loose pieces off, lay others out, and resume it."""

    batch: int  # the number that those will then have
    reused: tuple[int, ...]  # the batches to lay out; with none, pieces that it has not seen
    keep_clear: Area | None


Event = Status | PiecesFound | Planned | PieceChanged | Notice | TurnOver | Refill
Watcher = Callable[[Event], None]


def number_of(piece: int) -> int:
    """Return what people call the piece with this id. Messages count from 1, as the report does."""
    return piece + 1


def ignore(event: Event) -> None:
    """Watch nothing."""
