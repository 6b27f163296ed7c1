"""A lifecycle node whose device moves: deactivating it stops the machine."""

from dataclasses import dataclass

from rclpy.lifecycle import State, TransitionCallbackReturn
from sensor_msgs.msg import JointState

from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import Machine
from jigsaw_core.ros.device_node import Device, DeviceNode, Opener
from jigsaw_core.ros.latched import STEADY
from jigsaw_core.ros.parameters import read_parameters
from jigsaw_core.settings import setting
from jigsaw_core.stop import StopLatch
from jigsaw_motion.ros.motions import Motions


@dataclass(frozen=True)
class JointParameters:
    joint_state_rate: float = setting("joint states a second", 20.0, low=1, high=200)


class _Deactivated(MachineFault):
    """The one kind of stop that activating a node ends."""

    def __init__(self, node: str) -> None:
        super().__init__(Fault.NODE_LOST, f"the {node} node is not active; it was deactivated")


class AxesNode(DeviceNode[Device]):
    def __init__(self, name: str, machine: Machine, stop: StopLatch, open_device: Opener[Device]) -> None:
        super().__init__(name, machine.controller.driver, open_device)
        self._stop = stop
        self.motions = Motions(self, stop)
        self._joint_states = self.create_publisher(JointState, "joint_states", 10)
        period = 1 / read_parameters(self, JointParameters).joint_state_rate
        self.create_timer(period, self._publish_joints, clock=STEADY)

    def joints(self) -> dict[str, float]:
        raise NotImplementedError

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        if isinstance(self._stop.cause, _Deactivated):
            self._stop.release()
        return super().on_activate(state)

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        self._stop.engage(_Deactivated(self.get_name()))
        return super().on_deactivate(state)

    def on_shutdown(self, state: State) -> TransitionCallbackReturn:
        self._stop.engage(_Deactivated(self.get_name()))
        return self.on_cleanup(state)

    def _close_device(self) -> None:
        with self.motions.busy:
            super()._close_device()

    def _publish_joints(self) -> None:
        joints = self.joints()
        state = JointState(
            header=self.header(), name=list(joints), position=list(map(float, joints.values()))
        )
        self._joint_states.publish(state)
