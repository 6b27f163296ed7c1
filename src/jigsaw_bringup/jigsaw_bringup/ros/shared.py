"""One open resource behind several lifecycle nodes."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Generic, TypeVar

from jigsaw_core.ros.device_node import Opener

Whole = TypeVar("Whole")
Part = TypeVar("Part")


class SharedResource(Generic[Whole]):
    """The first node to be configured opens it, and the last to be cleaned up closes it."""

    _whole: Whole

    def __init__(self, open_whole: Opener[Whole]) -> None:
        self._open_whole = open_whole
        self._opened = ExitStack()
        self.users = 0

    @property
    def opened(self) -> Whole | None:
        return self._whole if self.users else None

    def part(self, select: Callable[[Whole], Part]) -> Opener[Part]:
        @contextmanager
        def open_part() -> Iterator[Part]:
            if not self.users:
                self._whole = self._opened.enter_context(self._open_whole())
            self.users += 1
            try:
                yield select(self._whole)
            finally:
                self.users -= 1
                if not self.users:
                    self._opened.close()

        return open_part
