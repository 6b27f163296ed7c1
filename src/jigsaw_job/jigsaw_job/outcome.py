"""How a job ended, for the terminal and as `job.json`."""

import json
from dataclasses import dataclass
from pathlib import Path

from jigsaw_core.storage import write_atomically
from jigsaw_job.events import number_of

FORMAT = 1
OUTCOME_NAME = "job.json"
BY_HAND = "this machine cannot turn a piece; assemble it by hand from report.html"


@dataclass(frozen=True)
class Outcome:
    pieces: int
    seated: int  # as the check confirmed
    left: dict[int, str]  # why each other piece is not
    problems: tuple[str, ...]  # that are about no known piece
    seconds: float  # by the machine's clock, since the job was started or last resumed
    simulated: bool
    measured: dict[str, float]  # of the machine and the puzzle, in seconds and millimetres
    plan: str = ""  # after a dry run, what a real one would do; `left` is then what it would leave

    @property
    def complete(self) -> bool:
        return not (self.left or self.problems)

    @property
    def is_solved_for_hand(self) -> bool:
        """Say whether a machine with three axes has done all that it can."""
        return set(self.left.values()) == {BY_HAND} and not self.problems

    def summary(self) -> str:
        if self.is_solved_for_hand:
            return (
                "Simulated: " * self.simulated
                + f"The puzzle of {self.pieces} pieces is solved, but {BY_HAND}."
            )
        by_reason: dict[str, list[str]] = {}
        for piece, reason in sorted(self.left.items()):
            by_reason.setdefault(reason, []).append(str(number_of(piece)))
        left = (
            f"Piece{'s' * (len(ids) > 1)} {', '.join(ids)}: {reason}." for reason, ids in by_reason.items()
        )
        headline = f"{self.seated} of {self.pieces} pieces are seated, as checked."
        if self.plan:
            headline = f"No piece was touched. By the plan, {self.plan}."
        return "\n".join(["Simulated: " * self.simulated + headline, *left, *self.problems])

    def save(self, folder: Path) -> None:
        document = {
            "format": FORMAT,
            "simulated": self.simulated,
            "complete": self.complete,
            "pieces": self.pieces,
            "seated": self.seated,
            "left": [{"id": piece, "reason": reason} for piece, reason in sorted(self.left.items())],
            "problems": self.problems,
            "seconds": round(self.seconds, 1),
            "measured": {name: round(value, 3) for name, value in self.measured.items()},
        }
        write_atomically(folder / OUTCOME_NAME, json.dumps(document, indent=1).encode())
