"""How a check ends. It returns what it found, or raises."""

from dataclasses import dataclass
from typing import Literal


class Failed(Exception):
    """The message says what is wrong, and then the fix."""


class Skipped(Exception):
    """The message says what the check needs."""


@dataclass(frozen=True)
class Result:
    name: str
    verdict: Literal["ok", "FAIL", "skip"]
    detail: str
