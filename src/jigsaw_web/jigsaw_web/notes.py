"""`notes.json`: what a person has done and decided about a result."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from jigsaw_core.solution import Grid, Solution, SolveOptions
from jigsaw_core.storage import check_format, damaged, read_bytes, write_atomically

FORMAT = 1
NOTES_NAME = "notes.json"

Pair = tuple[int, int]  # of piece ids, the lower first


@dataclass(frozen=True)
class Notes:
    laid: tuple[int, ...] = ()
    confirmed: tuple[Pair, ...] = ()
    rejected: tuple[Pair, ...] = ()
    turns: dict[str, int] = field(default_factory=dict)  # clockwise quarters, by a picture's title
    grid: Grid | None = None
    upright: bool = False
    waiting: tuple[str, ...] = ()  # photos in the folder that the solution does not have yet
    unsolved: bool = False  # the solution is older than a verdict or the box

    @property
    def options(self) -> SolveOptions:
        return SolveOptions(self.grid, self.upright)

    def kept_joins(self, solution: Solution | None) -> list[Pair]:
        """Return the confirmed joins, and those between laid pieces, which a new solve must not undo."""
        laid = set(self.laid)
        joins = [join for each in solution.assemblies for join in each.joins] if solution else []
        built = {(min(join.pieces), max(join.pieces)) for join in joins if laid.issuperset(join.pieces)}
        return sorted(built.union(self.confirmed).difference(self.rejected))


def load_notes(folder: Path) -> Notes:
    path = folder / NOTES_NAME
    if not path.exists():
        return Notes()
    try:
        stored = json.loads(read_bytes(path))
        check_format(stored["format"], FORMAT, path)
        confirmed, rejected = (
            tuple((int(a), int(b)) for a, b in stored[key]) for key in ("confirmed", "rejected")
        )
        grid = stored["grid"] and (int(stored["grid"][0]), int(stored["grid"][1]))
        laid, waiting = tuple(map(int, stored["laid"])), tuple(map(str, stored["waiting"]))
        return Notes(
            laid,
            confirmed,
            rejected,
            dict(stored["turns"]),
            grid,
            stored["upright"],
            waiting,
            stored["unsolved"],
        )
    except (IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise damaged(str(path)) from error


def save_notes(notes: Notes, folder: Path) -> None:
    write_atomically(folder / NOTES_NAME, json.dumps({"format": FORMAT, **asdict(notes)}).encode())
