"""The `head` node: whole picks and placements on the gantry and gripper, and the machine's stop latch."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from jigsaw_msgs.action import Home, Move, Pick, Place
from jigsaw_msgs.msg import Error, StopState
from jigsaw_msgs.srv import Dwell, GetPosition
from std_srvs.srv import Trigger

from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.devices import Axes, Clock
from jigsaw_core.errors import Cancelled, Fault, InputError, MachineFault
from jigsaw_core.machine import Machine
from jigsaw_core.ros.latched import LATCHED
from jigsaw_core.ros.messages import MM, from_point, to_error, to_point, to_position
from jigsaw_core.ros.peer import Peer
from jigsaw_core.ros.robot_node import RobotNode
from jigsaw_core.stop import StopLatch
from jigsaw_motion.hand import Approach, Hand, Touch
from jigsaw_motion.ros.gantry_node import GantryNode
from jigsaw_motion.ros.gripper_node import GripperNode
from jigsaw_motion.ros.motions import Motions
from jigsaw_motion.ros.remote_axes import RemoteGantry, RemoteGripper

MAX_DWELL = 60.0


class HeadNode(RobotNode):
    """It calls the gantry and gripper nodes of its own process directly, and any other through ROS."""

    def __init__(
        self,
        machine: Machine,
        stop: StopLatch,
        clock: Callable[[], Clock],
        gantry: GantryNode | None,
        gripper: GripperNode | None,
    ) -> None:
        super().__init__("head", machine.controller.driver)
        self._machine, self._stop, self._machine_clock = machine, stop, clock
        self._peers: list[Peer] = []
        self._gantry = gantry or RemoteGantry(self._add_peer("gantry"), stop)
        self._gripper = gripper or RemoteGripper(self._add_peer("gripper"), stop)
        self._axes: Axes | None = None
        self._hand: Hand
        motions = Motions(self, stop, gantry.motions.busy if gantry else None)
        for kind, name, move in (
            (Home, "~/home", self._home),
            (Move, "~/move", lambda goal, _: self._ready_hand().travel(*to_position(goal.target))),
            (Pick, "~/pick", self._pick),
            (Place, "~/place", self._place),
        ):
            motions.serve(kind, name, move, partial(self._feedback, kind))
        self.serve(GetPosition, "~/get_position", self._get_position)
        self.serve(Dwell, "~/dwell", self._dwell)
        self.serve_at_once(Trigger, "~/stop", self._engage)
        self.serve_at_once(Trigger, "~/resume", lambda *_: self._release())
        self._stop_state = self.create_publisher(StopState, "~/stop_state", LATCHED)
        self._listening = ExitStack()
        self._listening.enter_context(stop.listening(self._publish_stop_state))
        self._publish_stop_state()

    def check(self) -> None:
        self._stop.check()

    def readings(self) -> dict[str, object]:
        return {"stopped": self._stop.cause or False}

    def interrupt(self) -> None:
        super().interrupt()
        self._stop.engage(Cancelled("the motion nodes were told to exit"))

    def close(self) -> None:
        self._listening.close()
        super().close()

    def _add_peer(self, name: str) -> Peer:
        self._peers.append(Peer(self, name))
        return self._peers[-1]

    def _engage(self, request: Trigger.Request, response: Trigger.Response) -> None:
        self._stop.engage(MachineFault(Fault.STOPPED, "the machine was told to stop"))

    def _release(self) -> None:
        if not self._closing:
            self._stop.release()

    def _publish_stop_state(self) -> None:
        cause = self._stop.cause
        self._stop_state.publish(StopState(stopped=bool(cause), cause=to_error(cause) if cause else Error()))

    def _feedback(self, kind: Any) -> Any:
        gantry = self._gantry
        point = gantry.point() if isinstance(gantry, GantryNode) else to_point(*gantry.live_position())
        return kind.Feedback(position=point)

    def _current_hand(self, afresh: bool) -> Hand:
        """The devices are opened anew for each job, and the calibration may have changed by then."""
        gantry = self._gantry.device if isinstance(self._gantry, GantryNode) else self._gantry
        gripper = self._gripper.device if isinstance(self._gripper, GripperNode) else self._gripper
        axes = Axes(gantry, gripper, self._machine_clock(), self._stop)
        if afresh or axes != self._axes:
            for peer in self._peers:
                peer.connect(self._stop.check)
            self._hand, self._axes = Hand(self._machine, load_calibration(self._machine), axes), axes
        return self._hand

    def _ready_hand(self) -> Hand:
        hand = self._current_hand(afresh=False)
        hand.head.catch_up(self._gripper.device.angle if isinstance(self._gripper, GripperNode) else math.nan)
        return hand

    def _home(self, goal: Home.Goal, result: Home.Result) -> None:
        self._current_hand(afresh=True).home()

    def _pick(self, goal: Pick.Goal, result: Pick.Result) -> None:
        if not 0 <= goal.dwell <= MAX_DWELL:
            raise InputError(f"a dwell lasts from 0 to {MAX_DWELL:g} seconds")
        hand, point = self._ready_hand(), from_point(goal.point)
        touch = Touch.of(hand.press(point)) if goal.feel_only else hand.pick(point, goal.dwell or None)
        result.touch.value = int(touch)

    def _place(self, goal: Place.Goal, result: Place.Result) -> None:
        asked = {Approach.INTO_STRIPS: goal.into_strips, Approach.HOP: goal.hop, Approach.SLIDE: goal.slide}
        approach = next((approach for approach, chosen in asked.items() if chosen), Approach.TRAVEL)
        hand, point = self._ready_hand(), from_point(goal.point)
        if goal.hold:
            height = hand.press(point, goal.yaw, approach)
            result.touch.value, result.height = (
                int(Touch.of(height)),
                height * self._machine.piece_thickness * MM,
            )
        else:
            result.touch.value, result.height = int(hand.place(point, goal.yaw, approach)), math.nan

    def _get_position(self, request: GetPosition.Request, response: GetPosition.Response) -> None:
        response.position = to_point(*self._ready_hand().position)

    def _dwell(self, request: Dwell.Request, response: Dwell.Response) -> None:
        if not 0 <= request.seconds <= MAX_DWELL:
            raise InputError(f"a dwell lasts from 0 to {MAX_DWELL:g} seconds")
        clock = self._machine_clock()
        if request.seconds:
            clock.sleep(request.seconds)
        response.now = float(clock.now())
