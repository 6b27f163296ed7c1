"""The errors that users meet, each with the exit status that it ends in."""

import errno
import os
from enum import IntEnum

EXIT_PARTIAL = 3
# OpenCV, threading and the dynamic loader show that memory has run out only by their messages.
_NO_MEMORY = (
    "Insufficient memory",
    "bad_alloc",
    "can't start new thread",
    "failed to map segment",
    os.strerror(errno.ENOMEM),
)


class JigsawError(Exception):
    """A failure whose one-line message names the cause and, where known, the fix."""

    exit_status: int


class InputError(JigsawError):
    """A bad file, option or setting."""

    exit_status = 2


class NoPiecesFound(InputError):
    """The photos were read, and none shows a piece."""


class Cancelled(JigsawError):
    """The operator ended the work early."""

    exit_status = EXIT_PARTIAL


class Fault(IntEnum):
    """Why a machine stopped. ROS results carry the same names and numbers."""

    TIMEOUT = 100
    DISCONNECTED = 101
    GARBLED_REPLY = 102
    CONTROLLER_ERROR = 103
    CONTROLLER_RESET = 104
    SOFT_STOP = 105
    EMERGENCY_STOP = 106
    ALARM = 107
    OUT_OF_RANGE = 108
    NOT_HOMED = 109
    UNSAFE_MOVE = 110
    CAMERA = 111
    BUSY = 112
    STORAGE = 113
    NODE_LOST = 114
    STOPPED = 115
    MEMORY = 116
    BAD_RESULT = 117


class MachineFault(JigsawError):
    """A device failed, or refused a move."""

    exit_status = 4

    def __init__(self, code: Fault, message: str) -> None:
        super().__init__(message)
        self.code = code


def explain(error: BaseException) -> JigsawError | None:
    """Return what a user should be told of an error, or None if it is a bug."""
    if isinstance(error, JigsawError):
        return error
    if isinstance(error, MemoryError) or any(words in str(error) for words in _NO_MEMORY):
        advice = "close other programs, or use fewer or smaller photos"
        return MachineFault(Fault.MEMORY, f"this computer has run out of memory; {advice}")
    if not isinstance(error, OSError):
        return None
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        target = f" to write {error.filename}" if error.filename else ""
        return MachineFault(Fault.STORAGE, f"the disk is too full{target}; free some space, and try again")
    return InputError(f"cannot use {error.filename}: {error.strerror}" if error.filename else str(error))
