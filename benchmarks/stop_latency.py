"""How soon each way of stopping gets a feed hold to grblHAL's own simulator.

python benchmarks/stop_latency.py GRBLHAL_SIM    # built with four axes; ROS is included if it is sourced
"""

import os
import pty
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.device_settings import CameraSettings, FolderSettings
from jigsaw_core.machine import load_machine, save_machine
from jigsaw_motion.drivers.grbl_replies import Status, parse_reply
from jigsaw_sim.calibration.careful import careful_calibration
from measure import ISOLATED, print_table

PORT = 2323
# The simulator has no switch that follows its position. Z homes on one worked by time, and the rest in place.
SETTINGS = "5=0 6=0 14=0 1=255 22=33 44=4 45=0 46=0 47=0 24=20 25=100 27=1 110=1500 111=1500 112=1500"
SETTINGS += " 120=200 121=200 122=200 100=20 101=20 102=20 130=900 131=600 132=90"
SWITCH_TOGGLES = (1.0, 0.3, 2.5, 0.3)  # seconds before each


class Simulator:
    """Relays between a pseudo-terminal and the simulator, and notes when each request passes."""

    def __init__(self, program: str, folder: Path) -> None:
        self.process = subprocess.Popen(
            [program, "-n", "-p", str(PORT), "-b", os.devnull], cwd=folder, stdin=subprocess.PIPE, bufsize=0
        )
        time.sleep(2)
        self._socket = socket.create_connection(("127.0.0.1", PORT))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._board, host = pty.openpty()
        tty.setraw(host)
        self.port, self.let_home = os.ttyname(host), True
        self.requests: list[tuple[float, bytes]] = []
        self.replies = b""
        threading.Thread(target=self._relay, daemon=True).start()
        for setting in SETTINGS.split():
            self._socket.sendall(f"${setting}\n".encode())
            time.sleep(0.3)

    def heard_at(self, text: bytes) -> float:
        deadline = time.monotonic() + 120
        while not (times := [when for when, data in self.requests if text in data]):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} was never sent; the simulator said {self.replies[-300:]!r}")
            time.sleep(0.005)
        return times[0]

    def status(self) -> Status:
        self.replies = b""
        self._socket.sendall(b"?")
        time.sleep(0.5)
        replies = map(parse_reply, self.replies.decode().split())
        return [reply for reply in replies if isinstance(reply, Status)][-1]

    def press(self, button: bytes) -> None:
        self.process.stdin.write(button)
        threading.Timer(0.3, self.process.stdin.write, [button]).start()

    def _relay(self) -> None:
        while True:
            ready, _, _ = select.select([self._board, self._socket], [], [])
            if self._board in ready:
                self.requests.append((time.monotonic(), data := os.read(self._board, 4096)))
                self._socket.sendall(data)
                if b"$H" in data and self.let_home:
                    threading.Thread(target=self._work_switch).start()
            if self._socket in ready:
                self.replies += (data := self._socket.recv(4096))
                os.write(self._board, data)

    def _work_switch(self) -> None:
        for seconds in SWITCH_TOGGLES:
            time.sleep(seconds)
            self.process.stdin.write(b"z")


def write_machine(folder: Path, port: str) -> Path:
    machine = load_machine(SHIPPED_MACHINES["grbl"])
    grbl = replace(machine.controller.grbl, port=port, origin=(-900.0, -600.0, -81.0))
    (folder / "unused.png").touch()
    machine = replace(
        machine,
        controller=replace(machine.controller, boot_seconds=0, emulated=True, grbl=grbl),
        camera=CameraSettings("folder", folder=FolderSettings(folder)),
        calibration=folder / "calibration.yaml",
    )
    save_calibration(careful_calibration(machine), machine, machine.calibration)
    save_machine(machine, folder / "machine.yaml")
    return folder / "machine.yaml"


@contextmanager
def at_a_terminal(command: list[str], folder: Path) -> Iterator[tuple[subprocess.Popen, int]]:
    keyboard, terminal = pty.openpty()
    with (folder / "log").open("a") as log:
        process = subprocess.Popen(
            command, cwd=folder, stdin=terminal, stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield process, keyboard
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def trial(simulator: Simulator, homing: bool, stop: Callable[[], object]) -> dict[str, object]:
    """Stop a job that has been started, as it homes or on the way to its first photo."""
    simulator.heard_at(b"$H" if homing else b"G0 X")
    time.sleep(1.0)
    asked = time.monotonic()
    stop()
    milliseconds = (simulator.heard_at(b"!") - asked) * 1000
    time.sleep(1.5)
    first, second = simulator.status(), simulator.status()
    still = first.position == second.position and not second.moving
    return {
        "During": "homing" if homing else "a move",
        "Hold, ms": milliseconds,
        "State": second.state,
        "Still": still,
    }


def signalled(
    simulator: Simulator, folder: Path, name: str, command: list[str], ways: list
) -> Iterator[dict]:
    for way, act, homing in ways:
        simulator.requests, simulator.let_home = [], not homing
        with at_a_terminal(command, folder) as (process, keyboard):
            stop = partial(act, process, keyboard)
            yield {"Through": name, "Way": way} | trial(simulator, homing, stop)


def command_line_ways(simulator: Simulator) -> list:
    def send(number: int) -> Callable:
        return lambda process, _: process.send_signal(number)

    def type_in(keys: bytes) -> Callable:
        return lambda _, keyboard: os.write(keyboard, keys)

    ways = [(each.name, send(each), False) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]
    ways += [("x, Enter", type_in(b"x\n"), False), ("c, Enter", type_in(b"c\n"), False)]
    ways += [("the board's reset button", lambda *_: simulator.press(b"r"), False)]
    return [*ways, ("SIGINT", send(signal.SIGINT), True)]


def launch_ways() -> list:
    targets = {"group": os.killpg, "launch": os.kill}
    return [
        (f"{number.name} to the {name}", lambda process, _, k=kill, n=number: k(process.pid, n), False)
        for number in (signal.SIGINT, signal.SIGTERM)
        for name, kill in targets.items()
    ]


def through_services(simulator: Simulator, folder: Path, launch: list[str]) -> Iterator[dict]:
    from action_msgs.srv import CancelGoal
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState
    from std_srvs.srv import Trigger

    from jigsaw_bringup.ros.client import JigsawClient
    from jigsaw_core.errors import JigsawError
    from jigsaw_core.ros.peer import Peer

    def run_job() -> None:
        with suppress(JigsawError):
            client.run_job()

    with at_a_terminal([*launch, "autostart:=false"], folder), JigsawClient() as client:
        peers = job, head, gantry = [Peer(client.node, name) for name in ("job", "head", "gantry")]
        deactivate = partial(
            gantry.service(ChangeState, "change_state").send, transition=Transition(label="deactivate")
        )
        ways = {
            "job/stop": job.service(Trigger, "stop").send,
            "job/cancel": job.service(Trigger, "cancel").send,
            "cancelling job/run": job.service(CancelGoal, "run/_action/cancel_goal").send,
            "cancelling head/move": head.service(CancelGoal, "move/_action/cancel_goal").send,
            "head/stop": head.service(Trigger, "stop").send,
            "deactivating gantry": deactivate,
        }
        for peer in peers:
            peer.connect()
        for way, homing in [*((way, False) for way in ways), ("job/cancel", True)]:
            simulator.requests, simulator.let_home = [], not homing
            (running := threading.Thread(target=run_job)).start()
            yield {"Through": "ROS", "Way": way} | trial(simulator, homing, ways[way])
            client.cancel()
            running.join()


def trials(simulator: Simulator, folder: Path) -> Iterator[dict]:
    machine = write_machine(folder, simulator.port)
    run = [sys.executable, "-m", "jigsaw_bringup", "run", "--machine", str(machine)]
    yield from signalled(simulator, folder, "command line", run, command_line_ways(simulator))
    if find_spec("jigsaw_msgs"):
        launch = ["ros2", "launch", "jigsaw_bringup", "solve.launch.py", "use_mock_hardware:=false"]
        launch.append(f"machine:={machine}")
        yield from through_services(simulator, folder, launch)
        yield from signalled(simulator, folder, "ROS", launch, launch_ways())


if __name__ == "__main__":
    if "JIGSAW_ISOLATED" not in os.environ:  # the simulator listens on every interface
        os.execvpe(ISOLATED[0], [*ISOLATED, sys.executable, *sys.argv], os.environ | {"JIGSAW_ISOLATED": "1"})
    with tempfile.TemporaryDirectory() as temporary:
        simulator = Simulator(sys.argv[1], Path(temporary))
        try:
            print_table(trials(simulator, Path(temporary)))
        except TimeoutError:
            print(Path(temporary, "log").read_text()[-2000:], file=sys.stderr)
            raise
        finally:
            simulator.process.kill()
