"""The gantry and gripper protocols, served by nodes that may be a lab's own."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from jigsaw_msgs.action import Home, Move, Turn
from jigsaw_msgs.srv import GetLift, GetPosition, GetSeal
from std_srvs.srv import SetBool

from jigsaw_core.devices import Position
from jigsaw_core.errors import Fault, JigsawError, MachineFault
from jigsaw_core.ros.messages import from_ros_length, to_point, to_position
from jigsaw_core.ros.peer import Peer
from jigsaw_core.stop import StopLatch

ARRIVAL_TOLERANCE = 0.1  # mm


@contextmanager
def _obeying(stop: StopLatch) -> Iterator[None]:
    """As with a driver, a failure stops the machine."""
    stop.check()
    try:
        yield
    except JigsawError as error:
        stop.engage(error)
        raise


class RemoteGantry:
    def __init__(self, gantry: Peer, stop: StopLatch) -> None:
        self._stop = stop
        self._home, self._move = gantry.action(Home, "home", stop), gantry.action(Move, "move", stop)
        self._get_position = gantry.service(GetPosition, "get_position")
        self._latest: Position = 0j, 0.0

    def home(self) -> None:
        with _obeying(self._stop):
            self._home()

    def move_to(self, xy: complex, z: float) -> None:
        with _obeying(self._stop):
            self._move(self._follow, target=to_point(xy, z))
            reached, reached_z = self.position()
            if not (miss := math.hypot(abs(reached - xy), reached_z - z)) <= ARRIVAL_TOLERANCE:
                message = f"the gantry node called a move a success, but is {miss:.2f} mm from its target"
                raise MachineFault(Fault.BAD_RESULT, message)

    def position(self) -> Position:
        self._latest = to_position(self._get_position().position)
        return self._latest

    def live_position(self) -> Position:
        return self._latest

    def _follow(self, feedback: Move.Feedback) -> None:
        self._latest = to_position(feedback.position)


class RemoteGripper:
    def __init__(self, gripper: Peer, stop: StopLatch) -> None:
        self._stop = stop
        self._home, self._turn = gripper.action(Home, "home", stop), gripper.action(Turn, "turn", stop)
        self._set_vacuum = gripper.service(SetBool, "set_vacuum")
        self._get_lift = gripper.service(GetLift, "get_lift")
        self._get_seal = gripper.service(GetSeal, "get_seal")
        self._await_turn: Callable[[], Any] | None = None

    def home(self) -> None:
        with _obeying(self._stop):
            self._home()

    def start_turn(self, angle: float) -> None:
        with _obeying(self._stop):
            self._await_turn = self._turn.start(yaw=float(angle))

    def finish_turn(self) -> None:
        await_turn, self._await_turn = self._await_turn, None
        with _obeying(self._stop):
            if await_turn:
                await_turn()

    def set_vacuum(self, on: bool) -> None:
        with _obeying(self._stop):
            self._set_vacuum(data=bool(on))

    def cup_lift(self) -> float:
        with _obeying(self._stop):
            if not 0 <= (lift := from_ros_length(self._get_lift().lift)) < math.inf:
                raise MachineFault(Fault.BAD_RESULT, f"the gripper node read a lift of {lift:g} mm")
            return lift

    def holding(self) -> bool | None:
        with _obeying(self._stop):
            seal = self._get_seal()
            return seal.sealed if seal.has_sensor else None
