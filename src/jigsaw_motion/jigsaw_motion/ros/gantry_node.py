"""The `gantry` node. It guards every move itself, because any node may ask for one."""

from collections.abc import Iterator
from contextlib import contextmanager

from jigsaw_msgs.action import Home
from jigsaw_msgs.srv import Dwell, GetPosition, Move
from rclpy.action.server import ServerGoalHandle

from jigsaw_core.devices import Clock, Gantry
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_core.ros.device_node import DeviceNode, Opener
from jigsaw_core.ros.messages import MM, from_point, from_ros_length, to_point
from jigsaw_motion.guard import GuardedGantry
from jigsaw_motion.ros.joints import Joints

MAX_DWELL = 60.0


class GantryNode(DeviceNode[tuple[GuardedGantry, Clock]]):
    def __init__(self, machine: Machine, open_gantry: Opener[tuple[Gantry, Clock]]) -> None:
        @contextmanager
        def open_guarded() -> Iterator[tuple[GuardedGantry, Clock]]:
            with open_gantry() as (gantry, clock):
                yield GuardedGantry(machine, gantry), clock

        super().__init__("gantry", machine.controller.driver, open_guarded)
        self._speeds = machine.speeds
        corner = _in_metres(machine.travel.low, machine.travel.z[1])
        self._joints = Joints(self, machine, ["x", "y", "z"], corner)
        self.serve_action(Home, "~/home", self._home)
        self.serve(Move, "~/move", self._move)
        self.serve(GetPosition, "~/get_position", self._get_position)
        self.serve(Dwell, "~/dwell", self._dwell)

    def _home(self, goal: ServerGoalHandle, result: Home.Result) -> None:
        gantry, _ = self.device
        self.progress_of(goal, Home)("homing", 0, 1)
        gantry.home()
        self._joints.head_for(_in_metres(*gantry.position()))

    def _move(self, request: Move.Request, response: Move.Response) -> None:
        gantry, _ = self.device
        xy, z = from_point(request.target), from_ros_length(request.target.z)
        gantry.check_reach(xy, z)
        start_xy, start_z = gantry.position()
        self._joints.head_for(_in_metres(xy, z), self._speeds.move_seconds(xy - start_xy, z - start_z))
        try:
            gantry.move_to(xy, z)
        except Exception:
            self._joints.head_for(_in_metres(start_xy, start_z))
            raise
        self._joints.head_for(_in_metres(xy, z))

    def _get_position(self, request: GetPosition.Request, response: GetPosition.Response) -> None:
        gantry, _ = self.device
        response.position = to_point(*gantry.position())

    def _dwell(self, request: Dwell.Request, response: Dwell.Response) -> None:
        _, clock = self.device
        if not 0 <= request.seconds <= MAX_DWELL:
            raise InputError(f"a dwell lasts from 0 to {MAX_DWELL:g} seconds")
        if request.seconds:
            clock.sleep(request.seconds)
        response.now = float(clock.now())


def _in_metres(xy: complex, z: float) -> tuple[float, float, float]:
    return xy.real * MM, xy.imag * MM, z * MM
