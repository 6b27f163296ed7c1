"""The hand, the camera and the machine's clock, served by the head and camera nodes."""

from typing import Any

from jigsaw_msgs.action import Home, Move, Pick, Place
from jigsaw_msgs.srv import Capture, Dwell, GetPosition
from rclpy.task import Future
from std_srvs.srv import Trigger

from jigsaw_core.devices import Gripper, Position
from jigsaw_core.ros.messages import MM, to_point, to_position
from jigsaw_core.ros.peer import Action, Peer
from jigsaw_core.stop import StopLatch
from jigsaw_motion.hand import Approach, Touch


class RemoteCamera:
    def __init__(self, camera: Peer) -> None:
        self._capture = camera.service(Capture, "capture")

    def capture(self) -> bytes:
        return self._capture().image.data.tobytes()


class RemoteHand:
    """The head node holds the machine's latch, and `follow_stop` keeps it in step with this process's."""

    def __init__(self, head: Peer, gripper: Gripper, stop: StopLatch, piece_thickness: float) -> None:
        self._head, self._stop, self._thickness = head, stop, piece_thickness
        self._home, self._move = head.action(Home, "home"), head.action(Move, "move")
        self._pick, self._place = head.action(Pick, "pick"), head.action(Place, "place")
        self._get_position = head.service(GetPosition, "get_position")
        self._engage, self._release = head.service(Trigger, "stop"), head.service(Trigger, "resume")
        self._switching: Future | None = None
        self.set_vacuum, self.cup_lift, self.holding = gripper.set_vacuum, gripper.cup_lift, gripper.holding

    def follow_stop(self) -> None:
        self._switching = (self._engage if self._stop.cause else self._release).send()

    def request_stop(self) -> None:
        self._engage.send()

    def await_stop_state(self) -> None:
        if switching := self._switching:
            self._head.wait(switching)

    @property
    def position(self) -> Position:
        return to_position(self._get_position().position)

    def home(self) -> None:
        self.await_stop_state()
        self._run(self._home)

    def travel(self, xy: complex, z: float) -> None:
        self._run(self._move, target=to_point(xy, z))

    def press(self, point: complex, angle: float = 0.0, approach: Approach = Approach.TRAVEL) -> float:
        return self._lower(point, angle, approach, hold=True).height / MM / self._thickness

    def pick(self, point: complex, dwell: float | None = None) -> Touch:
        return Touch(self._run(self._pick, point=to_point(point), dwell=float(dwell or 0)).touch.value)

    def place(self, point: complex, angle: float, approach: Approach = Approach.TRAVEL) -> Touch:
        return Touch(self._lower(point, angle, approach, hold=False).touch.value)

    def _lower(self, point: complex, angle: float, approach: Approach, hold: bool) -> Any:
        flag = {} if approach is Approach.TRAVEL else {approach.name.lower(): True}
        return self._run(self._place, point=to_point(point), yaw=float(angle), hold=hold, **flag)

    def _run(self, action: Action, **fields: Any) -> Any:
        self._stop.check()
        return action(**fields)


class RemoteClock:
    def __init__(self, head: Peer) -> None:
        self._dwell = head.service(Dwell, "dwell")

    def now(self) -> float:
        return self._dwell().now

    def sleep(self, seconds: float) -> None:
        self._dwell(seconds=float(seconds))
