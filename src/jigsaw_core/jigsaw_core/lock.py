"""Locks on machines and output folders. The kernel releases one when its process dies, so none is stale."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jigsaw_core.errors import Fault, InputError, JigsawError, MachineFault

_reserved: dict[Path, int] = {}  # the descriptor of each output folder's lock
_reserving = threading.RLock()


@contextmanager
def hold_machine(machine_file: Path) -> Iterator[None]:
    refusal = f"the machine of {machine_file} is busy; let its job end, or cancel it"
    descriptor = _lock(machine_file, MachineFault(Fault.BUSY, refusal))
    try:
        yield
    finally:
        os.close(descriptor)


@contextmanager
def hold_folder(folder: Path) -> Iterator[None]:
    """Lock a job's folder, taking over this process's reservation of it."""
    refusal = MachineFault(Fault.BUSY, f"the job or server in {folder} is still running")
    with _reserving:
        descriptor = (
            _reserved.pop(folder.resolve()) if folder.resolve() in _reserved else _lock(folder, refusal)
        )
    try:
        yield
    finally:
        os.close(descriptor)


def reserve_empty_folder(folder: Path) -> None:
    with _reserving:
        # A folder with files is refused anyway, so it no longer needs its lock.
        for filled in [each for each in _reserved if not each.is_dir() or _has_files(each)]:
            release_folder(filled)
        in_use = InputError(f"{folder} is in use by another run; choose a new folder")
        _reserved[folder.resolve()] = _lock(folder, in_use)
        if _has_files(folder):
            release_folder(folder)
            raise InputError(f"{folder} is not empty; choose a new folder, so that nothing is overwritten")


def release_folder(folder: Path) -> None:
    with _reserving:
        if (descriptor := _reserved.pop(folder.resolve(), None)) is not None:
            os.close(descriptor)


def _has_files(folder: Path) -> bool:
    return any(not entry.name.startswith(".") for entry in folder.iterdir())


def _lock(path: Path, refusal: JigsawError) -> int:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        os.close(descriptor)
        raise refusal from error
    return descriptor
