"""The errors that users meet, each with the exit status that it ends in."""

from enum import IntEnum

EXIT_PARTIAL = 3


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


class MachineFault(JigsawError):
    """A device failed, or refused a move."""

    exit_status = 4

    def __init__(self, code: Fault, message: str) -> None:
        super().__init__(message)
        self.code = code
