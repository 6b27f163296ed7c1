"""`journal.jsonl`: what a job has done, one JSON object a line, each on disk before the job goes on."""

import json
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, Pose
from jigsaw_core.storage import check_format, read_bytes, write_atomically, writing
from jigsaw_job.events import PieceState
from jigsaw_job.records import Record
from jigsaw_job.state import JobState

FORMAT = 2
JOURNAL_NAME = "journal.jsonl"

_KINDS = {record.kind: record for record in get_args(Record)}
_RETIRED = {"drift"}  # of format 1; the seats of pieces say as much
# Points are stored as [x, y] and poses as [x, y, angle].
_READERS: dict[object, Callable[[Any], object]] = {
    int: int,
    float: float,
    float | None: lambda number: number and float(number),
    str: str,
    PieceState: PieceState,
    Floats: lambda numbers: np.array(numbers, float),
    complex: lambda pair: complex(*pair),
    complex | None: lambda pair: pair and complex(*pair),
    Pose: Pose.from_numbers,
    Pose | None: lambda numbers: numbers and Pose.from_numbers(numbers),
    tuple[int, ...]: lambda numbers: tuple(map(int, numbers)),
    tuple[complex, ...]: lambda pairs: tuple(complex(*pair) for pair in pairs),
    tuple[tuple[complex, ...], ...]: lambda rows: tuple(
        tuple(complex(*pair) for pair in row) for row in rows
    ),
    tuple[Pose, ...]: lambda poses: tuple(map(Pose.from_numbers, poses)),
}


class Journal:
    def __init__(self, folder: Path, resume: bool) -> None:
        self._path = folder / JOURNAL_NAME
        if not self._path.exists():
            write_atomically(self._path, _encode({"kind": "journal", "format": FORMAT}))
        elif not resume:
            raise InputError(f"{folder} already holds a job; resume it, or choose a new folder")
        data = read_bytes(self._path)
        # A power cut or a full disk can leave half a line, which the next record overwrites.
        self._length = data.rfind(b"\n") + 1
        self.state = JobState()
        try:
            header, *lines = data[: self._length].splitlines()
            check_format(json.loads(header)["format"], FORMAT, self._path)
            for values in map(json.loads, lines):
                if values["kind"] not in _RETIRED:
                    self.state.apply(_decode(values))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self._path} is damaged; start a new job with the pieces loose") from error

    def append(self, record: Record) -> None:
        line = _encode({"kind": record.kind, **vars(record)})
        with writing(self._path), self._path.open("r+b") as file:
            file.seek(self._length)
            file.write(line)
            file.truncate()
            os.fsync(file.fileno())
        self._length += len(line)
        self.state.apply(record)


def _encode(values: dict[str, object]) -> bytes:
    return json.dumps(values, default=_as_numbers).encode() + b"\n"


def _as_numbers(value: Any) -> list:
    if isinstance(value, Pose):
        return value.as_numbers()
    return [value.real, value.imag] if isinstance(value, complex) else value.tolist()


def _decode(values: dict[str, Any]) -> Record:
    """A field that a later format added has a default."""
    kind = _KINDS[values["kind"]]
    return kind(
        **{each.name: _READERS[each.type](values[each.name]) for each in fields(kind) if each.name in values}
    )
