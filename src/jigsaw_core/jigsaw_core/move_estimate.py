"""Where an axis is during a move that its controller does not report on."""

import time
from dataclasses import dataclass, field
from typing import Self

from jigsaw_core.devices import Position


@dataclass(frozen=True)
class MoveEstimate:
    start: Position
    end: Position
    seconds: float = 0.0
    began: float = field(default_factory=time.monotonic)

    @classmethod
    def at_rest(cls, position: Position) -> Self:
        return cls(position, position)

    def now(self) -> Position:
        share = eased(time.monotonic() - self.began, self.seconds)
        if share == 1:
            return self.end
        (xy, z), (end_xy, end_z) = self.start, self.end
        return xy + (end_xy - xy) * share, z + (end_z - z) * share


def eased(elapsed: float, seconds: float) -> float:
    """Return the share of a move that is done, for one that speeds up and slows down smoothly."""
    share = min(elapsed / seconds, 1.0) if seconds else 1.0
    return share**2 * (3 - 2 * share)
