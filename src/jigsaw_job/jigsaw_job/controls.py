"""The operator's buttons."""

import threading

from jigsaw_core.errors import Cancelled, JigsawError


class Controls:
    """Any thread may press a button. The job obeys at the next moment when that is safe."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self.paused = False
        self.skipping = False
        self.ending: JigsawError | None = None

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        with self._changed:
            self.paused = False
            self._changed.notify_all()

    def skip(self) -> None:
        """Set aside the piece in hand, or else the next one."""
        self.skipping = True

    def cancel(self) -> None:
        self.abort(Cancelled("the job was cancelled; resume it to carry on"))

    def abort(self, error: JigsawError) -> None:
        """Make the job set down what it holds, if it still can, and raise `error`."""
        self.ending = error
        self.resume()

    @property
    def interrupting(self) -> bool:
        """Whether the piece in hand is to be set down rather than seated."""
        return self.skipping or self.ending is not None

    def take_skip(self) -> bool:
        skipping, self.skipping = self.skipping, False
        return skipping

    def wait_while_paused(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.ending or not self.paused)

    def raise_if_ending(self) -> None:
        if self.ending:
            raise self.ending
