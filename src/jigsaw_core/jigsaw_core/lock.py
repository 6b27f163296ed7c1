"""One job at a time. The system drops a lock when its process dies, so none is ever left stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from jigsaw_core.errors import Fault, InputError, MachineFault


def hold_machine(machine_file: Path) -> AbstractContextManager[None]:
    return _hold(machine_file, f"the machine of {machine_file} is busy; let its job end, or cancel it")


def hold_folder(folder: Path) -> AbstractContextManager[None]:
    return _hold(folder, f"the job in {folder} is still running")


@contextmanager
def _hold(path: Path, refusal: str) -> Iterator[None]:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise MachineFault(Fault.BUSY, refusal) from error
        yield
    finally:
        os.close(descriptor)
