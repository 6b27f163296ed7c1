"""The device protocols, served by the camera, gantry and gripper nodes."""

from jigsaw_msgs.action import Home
from jigsaw_msgs.srv import Capture, Command, Dwell, GetLift, GetPosition, GetSeal, Move, SetVacuum, StartTurn

from jigsaw_bringup.ros.peer import Peer
from jigsaw_core.ros.messages import from_point, from_ros_length, to_point


class RemoteCamera:
    def __init__(self, camera: Peer) -> None:
        self._capture = camera.service(Capture, "capture")

    def capture(self) -> bytes:
        return self._capture().image.data.tobytes()


class RemoteGantry:
    def __init__(self, gantry: Peer) -> None:
        self._home = gantry.action(Home, "home")
        self._move = gantry.service(Move, "move")
        self._get_position = gantry.service(GetPosition, "get_position")

    def home(self) -> None:
        self._home()

    def move_to(self, xy: complex, z: float) -> None:
        self._move(target=to_point(xy, z))

    def position(self) -> tuple[complex, float]:
        position = self._get_position().position
        return from_point(position), from_ros_length(position.z)


class RemoteGripper:
    def __init__(self, gripper: Peer) -> None:
        self._home = gripper.action(Home, "home")
        self._start_turn = gripper.service(StartTurn, "start_turn")
        self._finish_turn = gripper.service(Command, "finish_turn")
        self._set_vacuum = gripper.service(SetVacuum, "set_vacuum")
        self._get_lift = gripper.service(GetLift, "get_lift")
        self._get_seal = gripper.service(GetSeal, "get_seal")

    def home(self) -> None:
        self._home()

    def start_turn(self, angle: float) -> None:
        self._start_turn(yaw=float(angle))

    def finish_turn(self) -> None:
        self._finish_turn()

    def set_vacuum(self, on: bool) -> None:
        self._set_vacuum(enabled=bool(on))

    def cup_lift(self) -> float:
        return from_ros_length(self._get_lift().lift)

    def holding(self) -> bool | None:
        seal = self._get_seal()
        return seal.sealed if seal.has_sensor else None


class RemoteClock:
    def __init__(self, gantry: Peer) -> None:
        self._dwell = gantry.service(Dwell, "dwell")

    def now(self) -> float:
        return self._dwell().now

    def sleep(self, seconds: float) -> None:
        self._dwell(seconds=float(seconds))
