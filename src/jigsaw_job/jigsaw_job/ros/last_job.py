"""Which job a goal with `resume` and no `out` means. It is kept on disk, since the node may be restarted."""

import hashlib
import os
from pathlib import Path

from rclpy.node import Node

from jigsaw_core.storage import write_atomically
from jigsaw_job.ros.job_setup import JobSetup


class LastJob:
    def __init__(self, node: Node, setup: JobSetup) -> None:
        robot = repr((setup.machine_file, setup.out, node.context.get_domain_id(), node.get_namespace()))
        folder = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "jigsaw"
        self._path = folder / f"last-job-{hashlib.sha256(robot.encode()).hexdigest()[:16]}"

    def remember(self, job: Path) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, os.fsencode(job))

    def recall(self) -> str:
        return os.fsdecode(self._path.read_bytes()) if self._path.exists() else ""
