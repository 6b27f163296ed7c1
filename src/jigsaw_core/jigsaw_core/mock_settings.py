"""The machine file's `mock` section."""

from dataclasses import dataclass

from jigsaw_core.settings import setting


@dataclass(frozen=True)
class MockSettings:
    photo_seconds: float = setting("simulated time for one photo", 2.7, low=0)
