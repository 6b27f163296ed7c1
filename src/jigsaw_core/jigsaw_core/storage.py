"""Reading files, writing them atomically, and claiming output folders that overwrite no earlier run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from jigsaw_core.errors import InputError
from jigsaw_core.lock import reserve_empty_folder


def read_bytes(path: Path) -> bytes:
    with reading(path) as file:
        return file.read()


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged or cut short")


def check_format(found: Any, newest: int, name: object) -> None:
    if not hasattr(found, "__float__"):  # in an .npz file it is an array
        raise InputError(f'"format" in {name} is a number, not {found!r}')
    if found > newest:
        raise InputError(f"{name} has format {found}, and this release reads up to {newest}; upgrade jigsaw")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file in any error, as a failed `write` or `fsync` does not."""
    try:
        yield
    except OSError as error:
        error.filename = str(path)
        raise


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write and sync a file, so that a power cut leaves either the old one or all of the new one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def claim_output_folder(requested: Path | None, kind: str) -> Path:
    """Return an empty folder: `requested`, or a new one under `out/` that is named by `kind` and the time.

    Nobody else can claim it while this process lives.
    """
    try:
        folder = requested or _new_folder(Path("out") / f"{kind}-{datetime.now():%Y%m%d-%H%M%S}")
        folder.mkdir(parents=True, exist_ok=True)
        reserve_empty_folder(folder)
    except OSError as error:
        raise InputError(f"cannot create the output folder {error.filename}: {error.strerror}") from error
    return folder


def _new_folder(stem: Path) -> Path:
    folder, number = stem, 1
    stem.parent.mkdir(exist_ok=True)
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            number += 1
            folder = stem.with_name(f"{stem.name}-{number}")
