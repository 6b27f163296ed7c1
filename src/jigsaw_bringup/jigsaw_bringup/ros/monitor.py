"""What the job node tells the world about a job: its status topic, feedback, log and rviz scene."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from jigsaw_msgs.msg import JobStatus
from rclpy.node import Node

from jigsaw_bringup.ros.scene import Scene
from jigsaw_core.machine import Machine
from jigsaw_core.ros.latched import LATCHED
from jigsaw_job.events import Event, Notice, Status


class Monitor:
    def __init__(self, node: Node, machine: Machine) -> None:
        self.scene = Scene(node, machine)
        self.status = JobStatus()
        self._log = node.get_logger()
        self._publisher = node.create_publisher(JobStatus, "~/status", LATCHED)
        self._feed_back: Callable[[JobStatus], None] | None = None
        self.set_phase(JobStatus.IDLE)

    @contextmanager
    def following(self, folder: Path, feed_back: Callable[[JobStatus], None] | None = None) -> Iterator[None]:
        self.status.out, self.status.notice, self._feed_back = str(folder), "", feed_back
        self.scene.clear()
        try:
            yield
        except Exception as failure:
            self.status.notice = str(failure)
            self.set_phase(JobStatus.STOPPED)
            raise
        else:
            self.set_phase(JobStatus.DONE)
        finally:
            self._feed_back = None

    def watch(self, event: Event) -> None:
        match event:
            case Status(phase, done, total, seconds_left):
                if phase != JobStatus.DONE:  # `following` says so, once the devices are closed
                    self.set_phase(phase.value, done, total, seconds_left)
            case Notice(text):
                self._log.warning(text)
                self.status.notice = text
                self._publish()
            case _:
                self.scene.show(event)

    def set_phase(self, phase: str, done: int = 0, total: int = 1, seconds_left: float | None = None) -> None:
        if phase != self.status.phase:
            self._log.info(phase)
        self.status.phase, self.status.done, self.status.total = phase, int(done), int(total)
        self.status.seconds_left = math.nan if seconds_left is None else float(seconds_left)
        count = f" {done}/{total}" if total > 1 else ""
        left = "" if seconds_left is None else f", {timedelta(seconds=round(seconds_left))} left"
        self.scene.set_caption(phase + count + left)
        self._publish()

    def _publish(self) -> None:
        self._publisher.publish(self.status)
        if self._feed_back is not None:
            self._feed_back(self.status)
