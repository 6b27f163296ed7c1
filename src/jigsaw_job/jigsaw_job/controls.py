"""The operator's buttons."""

import threading
from collections.abc import Collection

from jigsaw_core.errors import Cancelled, Fault, JigsawError, MachineFault
from jigsaw_core.stop import StopLatch

# After one of these the machine stands stopped, and homing will put it right once a person says so.
MACHINE_STOPS = frozenset(
    {
        Fault.STOPPED,
        Fault.SOFT_STOP,
        Fault.EMERGENCY_STOP,
        Fault.ALARM,
        Fault.CONTROLLER_RESET,
        Fault.DISCONNECTED,
        Fault.TIMEOUT,
        Fault.GARBLED_REPLY,
    }
)


class Controls:
    """Any thread may press a button. `stop`, `cancel` and `abort` halt the machine at once.

    A job waits for `resume` after the stops in `waits_after`. Any other ends it.
    """

    def __init__(self, latch: StopLatch, waits_after: Collection[Fault] = ()) -> None:
        self._latch, self.waits_after = latch, waits_after
        self._changed = threading.Condition()
        self._resumed_after = -1  # the stop, by the latch's count
        self.paused = False
        self.skipping = False
        self.ending: JigsawError | None = None

    def pause(self) -> None:
        self.paused = True

    def stop(self) -> None:
        with self._changed:
            self._resumed_after = -1
            self._latch.engage(MachineFault(Fault.STOPPED, "the operator stopped the machine"))
            self._changed.notify_all()

    def resume(self) -> None:
        """End a pause, or the present stop. It never counts for a stop that is yet to come."""
        with self._changed:
            self.paused, self._resumed_after = False, self._latch.count
            self._changed.notify_all()

    def skip(self) -> None:
        """Set aside the piece in hand, or else the next one."""
        self.skipping = True

    def cancel(self) -> None:
        self.abort(Cancelled("cancelled; the machine is stopped, with its vacuum as it was"))

    def abort(self, error: JigsawError) -> None:
        with self._changed:
            self.ending = self.ending or error
            self._latch.engage(error)
            self._changed.notify_all()

    def take_skip(self) -> bool:
        skipping, self.skipping = self.skipping, False
        return skipping

    def wait_while_paused(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.ending or self._latch.cause or not self.paused)

    def wait_for_resume(self) -> None:
        """Return once a person has released the stop, or raise what ends the job instead."""
        with self._changed:
            self._changed.wait_for(lambda: self.ending or self._resumed_after == self._latch.count)
            self.raise_if_ending()
            self._latch.release()

    def raise_if_ending(self) -> None:
        if self.ending:
            raise self.ending
