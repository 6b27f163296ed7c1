"""The other nodes as the job node sees them: found, brought up in order, watched and shut down in reverse."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jigsaw_msgs.srv import Command, LayTable
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.node import Node

from jigsaw_bringup.ros.peer import Peer
from jigsaw_bringup.ros.remote_computing import RemoteFinder, RemoteSolver
from jigsaw_bringup.ros.remote_devices import RemoteCamera, RemoteClock, RemoteGantry, RemoteGripper
from jigsaw_core.devices import Devices
from jigsaw_core.errors import MachineFault
from jigsaw_core.geometry import Points
from jigsaw_job.controls import Controls

NODES = ("gantry", "gripper", "camera", "piece_finder", "solver", "calibration")
WATCH_PERIOD = 0.5


class _Lifecycle:
    """A device node, which a dead job or an operator may have left in any state."""

    def __init__(self, device: Peer) -> None:
        self._get_state = device.service(GetState, "get_state")
        self._change_state = device.service(ChangeState, "change_state")
        self._check = device.service(Command, "check")

    def bring_up(self) -> None:
        self._change("unconfigured", "configure")
        self._change("inactive", "activate")
        self._check()

    def shut_down(self) -> None:
        with suppress(MachineFault):
            self._change("active", "deactivate")
            self._change("inactive", "cleanup")

    def _change(self, state: str, transition: str) -> None:
        if self._get_state().current_state.label == state:
            self._change_state(transition=Transition(label=transition))


class RemoteRobot:
    def __init__(self, node: Node, mock: bool, on_outlines: Callable[[list[Points]], None]) -> None:
        self._peers = [Peer(node, name) for name in NODES]
        gantry, gripper, camera, piece_finder, solver, _ = self._peers
        self.devices = Devices(
            RemoteCamera(camera), RemoteGantry(gantry), RemoteGripper(gripper), RemoteClock(gantry)
        )
        self.finder = RemoteFinder(piece_finder, on_outlines)
        self.solve = RemoteSolver(solver)
        self._lifecycles = [_Lifecycle(device) for device in (gantry, gripper, camera)]
        self._lay_table = None
        if mock:
            self._peers.append(Peer(node, "mock_table"))
            self._lay_table = self._peers[-1].service(LayTable, "lay")
        self._controls: Controls | None = None
        node.create_timer(WATCH_PERIOD, self._watch)

    @contextmanager
    def running(
        self, controls: Controls, folder: Path, *, resume: bool = False, target: bool = False
    ) -> Iterator[None]:
        """Keep the devices open, and abort the work through `controls` if any node dies."""
        for peer in self._peers:
            peer.connect(controls.raise_if_ending)
        self._controls = controls
        try:
            if self._lay_table is not None:
                self._shut_down()
                self._lay_table(out=str(folder), resume=resume, target=target)
            for lifecycle in self._lifecycles:
                lifecycle.bring_up()
            yield
        finally:
            self._controls = None
            self._shut_down()

    def disconnect(self) -> None:
        for peer in self._peers:
            peer.disconnect()

    def _shut_down(self) -> None:
        for lifecycle in reversed(self._lifecycles):
            lifecycle.shut_down()

    def _watch(self) -> None:
        if (controls := self._controls) is None:
            return
        for peer in self._peers:
            try:
                peer.raise_if_lost()
            except MachineFault as fault:
                controls.abort(fault)
