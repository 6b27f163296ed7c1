"""The `gripper` node: the cup's turning, vacuum and sensors."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jigsaw_msgs.action import Home, Turn
from jigsaw_msgs.srv import GetLift, GetSeal
from std_srvs.srv import SetBool

from jigsaw_core.devices import Gripper
from jigsaw_core.machine import Machine
from jigsaw_core.move_estimate import eased
from jigsaw_core.ros.device_node import Opener
from jigsaw_core.ros.messages import MM
from jigsaw_core.stop import StopLatch
from jigsaw_motion.guard import check_turn
from jigsaw_motion.ros.axes_node import AxesNode


class TrackedGripper:
    """A `Gripper` that knows its angle, which no controller reports during a turn, whoever turns it."""

    def __init__(self, machine: Machine, gripper: Gripper) -> None:
        self._gripper, self._speed = gripper, math.radians(machine.speeds.turn_degrees_per_second)
        self.set_vacuum, self.cup_lift, self.holding = gripper.set_vacuum, gripper.cup_lift, gripper.holding
        self.angle = self._start = self._began = 0.0

    def home(self) -> None:
        self._gripper.home()
        self.angle = self._start = 0.0

    def start_turn(self, angle: float) -> None:
        check_turn(angle)
        self._gripper.start_turn(angle)
        self.angle, self._start, self._began = angle, self.angle, time.monotonic()

    def finish_turn(self) -> None:
        self._gripper.finish_turn()
        self._start = self.angle

    def live_angle(self) -> float:
        turn = self.angle - self._start
        return self._start + turn * eased(time.monotonic() - self._began, abs(turn) / self._speed)


class GripperNode(AxesNode[TrackedGripper]):
    def __init__(self, name: str, machine: Machine, stop: StopLatch, open_gripper: Opener[Gripper]) -> None:
        @contextmanager
        def open_tracked() -> Iterator[TrackedGripper]:
            with open_gripper() as gripper:
                yield TrackedGripper(machine, gripper)

        super().__init__(name, machine, stop, open_tracked)
        self.motions.serve(Home, "~/home", lambda *_: self.device.home(), Home.Feedback)
        self.motions.serve(Turn, "~/turn", self._turn, lambda: Turn.Feedback(yaw=self.joints()["turn"]))
        self.serve(SetBool, "~/set_vacuum", lambda request, _: self.device.set_vacuum(request.data))
        self.serve(GetLift, "~/get_lift", self._get_lift)
        self.serve(GetSeal, "~/get_seal", self._get_seal)

    def joints(self) -> dict[str, float]:
        gripper = self._device
        return {"turn": float(gripper.live_angle()) if gripper else 0.0}

    def _turn(self, goal: Turn.Goal, result: Turn.Result) -> None:
        self.device.start_turn(goal.yaw)
        self.device.finish_turn()

    def _get_lift(self, request: GetLift.Request, response: GetLift.Response) -> None:
        response.lift = float(self.device.cup_lift()) * MM

    def _get_seal(self, request: GetSeal.Request, response: GetSeal.Response) -> None:
        sealed = self.device.holding()
        response.has_sensor, response.sealed = sealed is not None, bool(sealed)
