"""The `gantry` node. It guards every move itself, because any node may ask for one."""

from collections.abc import Iterator
from contextlib import contextmanager

from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import Point
from jigsaw_msgs.action import Home, Move
from jigsaw_msgs.srv import GetPosition

from jigsaw_core.devices import Gantry
from jigsaw_core.machine import Machine
from jigsaw_core.ros.device_node import Opener
from jigsaw_core.ros.messages import to_point, to_position
from jigsaw_core.stop import StopLatch
from jigsaw_motion.guard import GuardedGantry
from jigsaw_motion.ros import trajectories
from jigsaw_motion.ros.axes_node import AxesNode


class GantryNode(AxesNode[GuardedGantry]):
    def __init__(self, name: str, machine: Machine, stop: StopLatch, open_gantry: Opener[Gantry]) -> None:
        @contextmanager
        def open_guarded() -> Iterator[GuardedGantry]:
            with open_gantry() as gantry:
                yield GuardedGantry(machine, gantry, stop)

        super().__init__(name, machine, stop, open_guarded)
        self._last_point = to_point(machine.travel.low, machine.travel.z[1])
        self.motions.serve(
            Home, "~/home", lambda *_: self.device.home(), lambda: Home.Feedback(position=self.point())
        )
        self.motions.serve(Move, "~/move", self._move, lambda: Move.Feedback(position=self.point()))
        self.serve_at_once(GetPosition, "~/get_position", self._get_position)
        self.motions.serve(
            FollowJointTrajectory,
            "~/follow_joint_trajectory",
            lambda goal, _: trajectories.follow(goal.trajectory, self.device, stop),
            lambda: trajectories.feedback(self.joints()),
        )

    def point(self) -> Point:
        if gantry := self._device:
            self._last_point = to_point(*gantry.live_position())
        return self._last_point

    def joints(self) -> dict[str, float]:
        point = self.point()
        return {"x": point.x, "y": point.y, "z": point.z}

    def _move(self, goal: Move.Goal, result: Move.Result) -> None:
        self.device.move_to(*to_position(goal.target))

    def _get_position(self, request: GetPosition.Request, response: GetPosition.Response) -> None:
        response.position = self.point()
        if not (self.motions.busy.locked() or self._stop.cause):
            response.position = to_point(*self.device.position())
