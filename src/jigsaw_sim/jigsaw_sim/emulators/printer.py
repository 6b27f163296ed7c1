"""What the Marlin and Klipper boards share: lines taken in turn, but for a stop, and a queue of moves."""

import re
import time
from abc import abstractmethod
from collections import deque
from pathlib import Path

import numpy as np

from jigsaw_core.device_settings import PrinterSettings
from jigsaw_core.geometry import Floats
from jigsaw_sim.emulators.mechanics import LISTEN_SECONDS, GcodeBoard, X, Y, Z
from jigsaw_sim.mock.table import MockTable

QUEUE_SECONDS = 0.1  # of silence, after which queued moves and outputs are done unasked

_WORD = re.compile(r"([A-Z])([-+]?[0-9]*\.?[0-9]*)")


class PrinterBoard(GcodeBoard):
    def __init__(self, path: Path, table: MockTable, settings: PrinterSettings) -> None:
        super().__init__(path, table, settings)
        self._homes_upward = not settings.homing_lift
        self._switches = self._low.copy()
        self._switches[Z] = (self._high if self._homes_upward else self._low)[Z]
        self._lines: deque[str] = deque()
        self._partial = ""
        self._moves: deque[Floats] = deque()
        self._late_outputs: list[str] = []
        self._halts = 0  # counts whatever ends a motion early
        self._homed = self.relative = False

    @abstractmethod
    def _overtake(self, line: str) -> None:
        """Act on a line as it arrives, if the firmware does."""

    @abstractmethod
    def _execute(self, line: str) -> None: ...

    def _step(self) -> None:
        self._listen(0 if self._lines else QUEUE_SECONDS)
        if self._lines:
            self._execute(self._lines.popleft())
        elif self._moves or self._late_outputs:
            self._finish_moves()

    def _listen(self, seconds: float) -> None:
        self._take_strikes()
        *lines, self._partial = (self._partial + self.port.read_all(seconds)).split("\n")
        for line in lines:
            self._lines.append(line.strip())
            self._overtake(line.strip())

    def _abort_motion(self) -> None:
        self._moves.clear()
        self._halts += 1

    def _planned(self) -> Floats:
        return (self._moves[-1] if self._moves else self._position).copy()

    def _target(self, words: dict[str, float], axes: str) -> Floats:
        target = self._planned()
        for axis, letter in enumerate(axes):
            if letter in words:
                target[axis] = words[letter] + target[axis] * self.relative
        return target

    def _finish_moves(self) -> bool:
        """Work through the queue, and say whether nothing interrupted it."""
        while self._late_outputs:
            self._set_output(self._late_outputs.pop(0))
        while self._moves:
            if not self._travel(self._moves.popleft()):
                return False
        return True

    def _travel(self, target: Floats, homing: bool = False) -> bool:
        halts = self._halts
        if mishap := self._take_mishap():
            self._jump((self._position + target) / 2)
            mishap()
            self._listen(0)

        def interrupted(seconds: float) -> bool:
            end = time.monotonic() + seconds
            while (left := end - time.monotonic()) > 0 and not self._strikes:
                if self.port.peek(min(left, LISTEN_SECONDS)):
                    return True
            return bool(self._strikes)

        # The head stands wherever it has got to while anything that arrives is looked at.
        while self._halts == halts and not self._glide(target, interrupted, homing):
            self._listen(0)
        return self._halts == halts

    def _home(self, lift: float, groups: tuple[tuple[int, ...], ...] = ((X, Y), (Z,))) -> bool:
        """The lift is blind, unless the position is known."""
        lifted = self._position + np.array([0, 0, lift, 0])
        lifted[Z] = min(lifted[Z], self._high[Z])
        if lift and not self._travel(lifted, homing=True):
            return False
        for axes in groups:
            if not self._travel(self._towards(self._switches, axes), homing=True):
                return False
            self._zero(self._switches, axes)
        self._homed = True
        return True


def parse_words(text: str) -> dict[str, float]:
    """Read G-code words. A letter with no number is 0."""
    return {letter: float(number.rstrip("+-.") or 0) for letter, number in _WORD.findall(text.upper())}
