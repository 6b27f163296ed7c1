"""What setting up needs from the person at the machine."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol


class Person(Protocol):
    def tell(self, text: str) -> None: ...

    def choose(self, question: str, options: Sequence[str]) -> int:
        """Return an option's index."""

    def pushing_cup(self, seconds: float) -> AbstractContextManager[None]:
        """Ask for the cup to be pushed up within so long, and afterwards to be let go."""

    def allow_moves(self) -> None:
        """Raise `Cancelled` unless the machine may move."""

    def lay_piece(self) -> None:
        """Return once a piece lies under the cup."""

    def lay_piece_and_measure(self) -> float:
        """Likewise, and return the millimetres between them."""
