"""`journal.jsonl`: what a job has done, one JSON object a line, each on disk before the job goes on."""

import json
import os
from pathlib import Path
from typing import Any

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose
from jigsaw_core.storage import check_format, read_bytes, write_atomically

FORMAT = 1
JOURNAL_NAME = "journal.jsonl"

Record = dict[str, Any]


class Journal:
    """Points are stored as [x, y] and poses as [x, y, angle]."""

    def __init__(self, folder: Path, resume: bool) -> None:
        self._path = folder / JOURNAL_NAME
        if not self._path.exists():
            write_atomically(self._path, _encode({"kind": "journal", "format": FORMAT}))
        elif not resume:
            raise InputError(f"{folder} already holds a job; resume it, or choose a new folder")
        data = read_bytes(self._path)
        # A power cut or a full disk can leave half a line, which the next record overwrites.
        self._length = data.rfind(b"\n") + 1
        self._records = _decode(data[: self._length], self._path)

    def append(self, kind: str, **fields: object) -> None:
        line = _encode({"kind": kind, **fields})
        with self._path.open("r+b") as file:
            file.seek(self._length)
            file.write(line)
            file.truncate()
            os.fsync(file.fileno())
        self._length += len(line)
        self._records.append(json.loads(line))

    def read(self, *kinds: str) -> list[Record]:
        return [record for record in self._records if record["kind"] in kinds]


def _encode(record: Record) -> bytes:
    return json.dumps(record, default=_as_numbers).encode() + b"\n"


def _as_numbers(value: Any) -> list:
    if isinstance(value, Pose):
        return value.as_numbers()
    return [value.real, value.imag] if isinstance(value, complex) else value.tolist()


def _decode(data: bytes, path: Path) -> list[Record]:
    try:
        header, *records = (json.loads(line) for line in data.splitlines())
        check_format(header["format"], FORMAT, path)
        return [record for record in records if record["kind"]]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged; start a new job with the pieces loose") from error
