"""The `gripper` node: the cup's turning, vacuum and sensors."""

import math

from jigsaw_msgs.action import Home
from jigsaw_msgs.srv import Command, GetLift, GetSeal, SetVacuum, StartTurn
from rclpy.action.server import ServerGoalHandle

from jigsaw_core.devices import Gripper
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import Machine
from jigsaw_core.ros.device_node import DeviceNode, Opener
from jigsaw_core.ros.messages import MM
from jigsaw_motion.ros.joints import Joints


class GripperNode(DeviceNode[Gripper]):
    def __init__(self, machine: Machine, open_gripper: Opener[Gripper]) -> None:
        super().__init__("gripper", machine.controller.driver, open_gripper)
        self._turn_speed = math.radians(machine.speeds.turn_degrees_per_second)
        self._yaw = 0.0
        self._joints = Joints(self, machine, ["turn"], [self._yaw])
        self.serve_action(Home, "~/home", self._home)
        self.serve(StartTurn, "~/start_turn", self._start_turn)
        self.serve(Command, "~/finish_turn", self._finish_turn)
        self.serve(SetVacuum, "~/set_vacuum", lambda request, _: self.device.set_vacuum(request.enabled))
        self.serve(GetLift, "~/get_lift", self._get_lift)
        self.serve(GetSeal, "~/get_seal", self._get_seal)

    def _home(self, goal: ServerGoalHandle, result: Home.Result) -> None:
        self.progress_of(goal, Home)("homing", 0, 1)
        self.device.home()
        self._yaw = 0.0
        self._joints.head_for([self._yaw])

    def _start_turn(self, request: StartTurn.Request, response: StartTurn.Response) -> None:
        if not abs(request.yaw) <= math.tau:
            raise MachineFault(Fault.OUT_OF_RANGE, f"a yaw of {request.yaw:g} rad is more than a whole turn")
        self.device.start_turn(request.yaw)
        self._joints.head_for([request.yaw], abs(request.yaw - self._yaw) / self._turn_speed)
        self._yaw = request.yaw

    def _finish_turn(self, request: Command.Request, response: Command.Response) -> None:
        self.device.finish_turn()
        self._joints.head_for([self._yaw])

    def _get_lift(self, request: GetLift.Request, response: GetLift.Response) -> None:
        response.lift = float(self.device.cup_lift()) * MM

    def _get_seal(self, request: GetSeal.Request, response: GetSeal.Response) -> None:
        sealed = self.device.holding()
        response.has_sensor, response.sealed = sealed is not None, bool(sealed)
