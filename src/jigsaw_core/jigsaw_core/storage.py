"""Stored files. Writing loses nothing: neither an earlier run's output nor, in a power cut, this one's."""

import os
from datetime import datetime
from itertools import count
from pathlib import Path

from jigsaw_core.errors import InputError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged or cut short")


def check_format(found: int, newest: int, name: object) -> None:
    if found > newest:
        raise InputError(f"{name} has format {found}, and this release reads up to {newest}; upgrade jigsaw")


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old file or the whole new one, on disk."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def claim_output_folder(requested: Path | None, kind: str) -> Path:
    """Return an empty folder: `requested`, or a new one under `out/` that is named by `kind` and the time."""
    try:
        if requested is None:
            return _new_folder(Path("out") / f"{kind}-{datetime.now():%Y%m%d-%H%M%S}")
        requested.mkdir(parents=True, exist_ok=True)
        if any(not entry.name.startswith(".") for entry in requested.iterdir()):
            raise InputError(f"{requested} is not empty; choose a new folder, so that nothing is overwritten")
    except OSError as error:
        raise InputError(f"cannot create the output folder {error.filename}: {error.strerror}") from error
    return requested


def _new_folder(stem: Path) -> Path:
    names = (stem.with_name(f"{stem.name}-{number}") if number > 1 else stem for number in count(1))
    folder = next(name for name in names if not name.exists())
    folder.mkdir(parents=True)
    return folder
