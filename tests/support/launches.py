"""Running the launch files as a user does, and watching their graph."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from jigsaw_msgs.msg import JobStatus

from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_core.machine import load_machine, save_machine
from jigsaw_core.ros.latched import LATCHED
from support.waiting import PATIENCE, heed_signals, wait_for

# Slow enough that a test can step in while pieces are being placed.
WATCHABLE = {"grid": "3x4", "speed": 25}
WATCHABLE_PIECES = 12
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def listen(node, kind, topic, qos=LATCHED):
    """Return a list that fills with the topic's messages."""
    messages = []
    node.create_subscription(kind, topic, messages.append, qos)
    return messages


def area_mm2(marker):
    """Return the area of a triangle list."""
    corners = np.array([complex(point.x, point.y) for point in marker.points]).reshape(-1, 3) * 1000
    return abs(((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag).sum() / 2


def replacement(folder, name, source):
    """Write a node of a lab's own, as a program."""
    path = folder / f"{name}.py"
    path.write_text(source)
    path.chmod(0o755)
    return path


def mock_machine_file(folder, **settings):
    """Write the mock's machine file, with settings that no launch argument gives."""
    machine = load_machine(MOCK_MACHINE)
    save_machine(replace(machine, mock=replace(machine.mock, **settings)), folder / "machine.yaml")
    return folder / "machine.yaml"


def diagnoses(reports, node):
    return [
        status for report in list(reports) for status in report.status if status.name.endswith(f": {node}")
    ]


def mock_verdict(out):
    return json.loads((out / "mock.json").read_text())


class Launch:
    def __init__(self, process, log):
        self._process, self._log = process, log

    @property
    def output(self):
        return self._log.read_text()

    def processes(self, argument=None):
        def is_ours(process):
            with suppress(OSError, psutil.Error):
                alive = (
                    os.getsid(process.pid) == self._process.pid and process.status() != psutil.STATUS_ZOMBIE
                )
                return alive and (argument is None or argument in process.cmdline())

        return list(filter(is_ours, psutil.process_iter()))

    def kill(self, executable):
        (process,) = (each for each in self.processes() if each.name() == executable)
        process.kill()

    def signal_group(self, number):
        os.killpg(self._process.pid, number)

    def signal_launch(self, number):
        self._process.send_signal(number)

    def exit_status(self):
        return self._process.wait(PATIENCE)


@contextmanager
def launched(folder, file="solve.launch.py", on=(), terminal=None, **arguments):
    """`on` is the prefix that runs a command on another computer."""
    folder.mkdir(exist_ok=True)
    command = [
        *on,
        "ros2",
        "launch",
        *([file] if os.path.isabs(file) else ["jigsaw_bringup", file]),  # noqa: PTH117
        *(f"{name}:={value}" for name, value in arguments.items()),
    ]
    with (folder / "launch.log").open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ
            | {"ROS_LOG_DIR": str(folder / "log"), "ROS_HOME": str(folder), "PYTHONUNBUFFERED": "1"},
            stdin=terminal or subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=heed_signals,
        )
    launch = Launch(process, folder / "launch.log")
    try:
        yield launch
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(launch.output)


class JobWatch:
    """The statuses of the job in one folder."""

    def __init__(self, client, out):
        self._out = str(out)
        self._messages = listen(client.node, JobStatus, "job/status")

    @property
    def latest(self):
        ours = [status for status in self._messages if status.out == self._out]
        return ours[-1] if ours else JobStatus()

    def wait_for_phase(self, phase, done=0):
        wait_for(lambda: self.latest.phase == phase and self.latest.done >= done)

    def wait_until_placing(self):
        self.wait_for_phase(JobStatus.ASSEMBLING, done=1)
