"""A machine's calibration, read again whenever its file changes."""

from collections.abc import Callable

from jigsaw_core.calibration import Calibration
from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.machine import Machine
from jigsaw_core.ros.latched import STEADY
from jigsaw_core.ros.robot_node import RobotNode

RELOAD_PERIOD = 1.0


class CalibrationWatch:
    def __init__(self, node: RobotNode, machine: Machine, on_load: Callable[[Calibration], None]) -> None:
        self._node, self._machine, self._on_load = node, machine, on_load
        self.calibration: Calibration | None = None
        self._version: int | None = -1
        self._reload_if_changed()
        node.create_timer(RELOAD_PERIOD, self._reload_if_changed, clock=STEADY)

    def _reload_if_changed(self) -> None:
        path = self._machine.calibration
        if (version := path.stat().st_mtime_ns if path.exists() else None) != self._version:
            self._version = version
            self._node.attempt(self._load)

    def _load(self) -> None:
        self.calibration = load_calibration(self._machine)
        self._on_load(self.calibration)
