"""The callback through which slow functions report their progress."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, phase: str, done: int, total: int) -> None:
        """Report that `done` of the phase's `total` steps are finished. Raise `Cancelled` to end the work."""


def no_progress(phase: str, done: int, total: int) -> None:
    """Ignore progress."""
