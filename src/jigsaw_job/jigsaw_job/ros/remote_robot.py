"""The other nodes as the job node sees them: found, brought up in order, watched and shut down in reverse."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jigsaw_msgs.srv import LayTable
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.node import Node
from std_srvs.srv import Trigger

from jigsaw_core.devices import Devices, Photo
from jigsaw_core.errors import Fault, InputError, MachineFault
from jigsaw_core.geometry import Points
from jigsaw_core.ros.latched import STEADY
from jigsaw_core.ros.peer import Peer
from jigsaw_core.stop import StopLatch
from jigsaw_job.controls import Controls
from jigsaw_job.ros.job_setup import JobSetup
from jigsaw_job.ros.remote_computing import RemoteFinder, RemoteSolver
from jigsaw_job.ros.remote_devices import RemoteCamera, RemoteClock, RemoteHand
from jigsaw_motion.ros.remote_axes import RemoteGantry, RemoteGripper

NODES = ("gantry", "gripper", "camera", "head", "piece_finder", "solver", "calibration")
WATCH_PERIOD = 0.5


class _Lifecycle:
    """A device node, which a dead job or an operator may have left in any state. A lab's may have none."""

    def __init__(self, device: Peer) -> None:
        self._device = device
        self._get_state = device.service(GetState, "get_state", optional=True)
        self._change_state = device.service(ChangeState, "change_state", optional=True)
        self._check = device.service(Trigger, "check", optional=True)

    def bring_up(self) -> None:
        worked = self._change("unconfigured", "configure") and self._change("inactive", "activate")
        if self._device.offers("check"):
            self._check()
        if not worked:
            raise MachineFault(Fault.NODE_LOST, f"the {self._device.name} node could not be activated")

    def shut_down(self) -> None:
        with suppress(MachineFault):
            self._change("active", "deactivate")
            self._change("inactive", "cleanup")

    def _change(self, state: str, transition: str) -> bool:
        if self._device.offers("get_state") and self._get_state().current_state.label == state:
            return self._change_state(transition=Transition(label=transition)).success
        return True


class RemoteRobot:
    def __init__(self, node: Node, setup: JobSetup, on_photo: Callable[[Photo, list[Points]], None]) -> None:
        wrapped = [Peer(node, name) for name in setup.wrapped_devices]
        self._peers = [Peer(node, name) for name in NODES] + wrapped
        gantry, gripper, camera, head, piece_finder, solver, *_ = self._peers
        self.stop = StopLatch()
        axes = RemoteGantry(gantry, self.stop), RemoteGripper(gripper, self.stop)
        self.devices = Devices(*axes, RemoteClock(head), self.stop, RemoteCamera(camera))
        self.hand = RemoteHand(head, self.devices.gripper, self.stop, setup.machine.piece_thickness)
        self.finder = RemoteFinder(piece_finder, setup.machine, on_photo)
        self.solve = RemoteSolver(solver)
        self._lifecycles = [_Lifecycle(device) for device in (*wrapped, gantry, gripper, camera)]
        self._mock_table, self._lay_table = Peer(node, "mock_table"), None
        if setup.machine.is_mock:
            self._peers.append(self._mock_table)
            self._lay_table = self._mock_table.service(LayTable, "lay")
        self._controls: Controls | None = None
        node.create_timer(WATCH_PERIOD, self._watch, clock=STEADY)

    @contextmanager
    def running(
        self, controls: Controls, folder: Path, *, resume: bool = False, target: bool = False
    ) -> Iterator[None]:
        """Keep the devices open, and abort the work through `controls` if any node dies."""
        for peer in self._peers:
            peer.connect(controls.raise_if_ending)
        if self._lay_table is None and self._mock_table.is_running():
            raise InputError("the motion nodes are the mock's, but this job is for real hardware")
        self._controls = controls
        try:
            if self._lay_table is not None:
                self._shut_down()
                self._lay_table(out=str(folder), resume=resume, target=target)
            for lifecycle in self._lifecycles:
                lifecycle.bring_up()
            with self.stop.listening(self.hand.follow_stop):
                self.hand.follow_stop()  # a person has asked for this work, which ends any earlier stop
                self.hand.await_stop_state()
                yield
        finally:
            self._controls = None
            self._shut_down()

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
