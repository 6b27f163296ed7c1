"""The motion nodes by themselves, as someone who drives them from a script meets them."""

import math

import pytest
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import Point
from jigsaw_msgs.action import Home, Move, Pick, Place, Turn
from jigsaw_msgs.msg import StopState, Touch
from jigsaw_msgs.srv import GetPosition
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters
from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import fit_machine
from jigsaw_core.errors import Cancelled, Fault
from jigsaw_core.machine import load_machine
from jigsaw_core.ros.messages import to_point
from jigsaw_core.ros.peer import Peer
from jigsaw_sim.mock.table import MockTable
from support.emulated import raises_fault
from support.launches import launched, listen
from support.waiting import PATIENCE, in_background, wait_for

HIGH, FAR = Point(x=0.1, y=0.2, z=0.1), Point(x=1.5, y=3.0, z=0.1)


@pytest.fixture(scope="module", autouse=True)
def launch(network, tmp_path_factory):
    with launched(tmp_path_factory.mktemp("launch"), role="motion", grid="2x2", speed=4):
        yield


class Robot:
    def __init__(self, node):
        self.peers = gantry, gripper, head = [Peer(node, name) for name in ("gantry", "gripper", "head")]
        self.lifecycles = [each.service(ChangeState, "change_state") for each in (gantry, gripper)]
        self.home, self.move = gantry.action(Home, "home"), gantry.action(Move, "move")
        self.turn = gripper.action(Turn, "turn")
        self.pick, self.place = head.action(Pick, "pick"), head.action(Place, "place")
        self.stop, self.resume = head.service(Trigger, "stop"), head.service(Trigger, "resume")
        self._get_position = gantry.service(GetPosition, "get_position")
        for peer in self.peers:
            peer.connect()

    def change(self, *labels):
        return [
            each(transition=Transition(label=label)).success for label in labels for each in self.lifecycles
        ]

    def position(self):
        return self._get_position().position


@pytest.fixture
def unopened(client):
    robot = Robot(client.node)
    yield robot
    robot.change("deactivate", "cleanup")
    robot.resume()


@pytest.fixture
def robot(unopened):
    assert all(unopened.change("configure", "activate"))
    unopened.home()
    return unopened


def test_the_gantry_makes_only_safe_moves(unopened):
    robot, low = unopened, Point(x=0.1, y=0.2, z=0.001)
    with raises_fault(Fault.NODE_LOST, "not active"):
        robot.home()
    assert all(robot.change("configure", "activate"))
    with raises_fault(Fault.NOT_HOMED, "must be homed"):
        robot.move(target=low)
    robot.home()
    with raises_fault(Fault.UNSAFE_MOVE, "lift the head"):
        robot.move(target=low)
    for x in (10.0, float("nan")):
        with raises_fault(Fault.OUT_OF_RANGE, "outside the travel"):
            robot.move(target=Point(x=x, y=0.2, z=0.1))
    robot.move(target=HIGH)
    robot.move(target=low)
    assert robot.position() == low


def test_the_gantry_alone_can_be_activated_after_both_were_put_away(robot):
    gantry, gripper = robot.lifecycles
    for change, label in ((gripper, "deactivate"), (gantry, "deactivate"), (gantry, "activate")):
        assert change(transition=Transition(label=label)).success
    robot.home()
    robot.move(target=HIGH)
    assert robot.position() == HIGH


def test_a_cancel_halts_a_move_and_latches(robot, client):
    def cancel_once_under_way(feedback):
        if feedback.position.y > 0:
            raise Cancelled("enough")

    stops = listen(client.node, StopState, "head/stop_state")
    with pytest.raises(Cancelled):
        robot.move(cancel_once_under_way, target=FAR)
    wait_for(lambda: stops and stops[-1].stopped)
    for refused in (robot.home, lambda: robot.turn(yaw=1.0), lambda: robot.pick(point=HIGH)):
        with pytest.raises(Cancelled, match="stopped"):
            refused()
    assert 0 < robot.position().y < FAR.y
    robot.resume()
    with raises_fault(Fault.NOT_HOMED, "must be homed"):
        robot.move(target=HIGH)


@pytest.mark.parametrize("way", ["stop", "deactivate"])
def test_a_move_can_be_watched_has_no_queue_and_is_halted_by(way, robot):
    moving = in_background(robot.move, target=FAR)
    wait_for(lambda: 0 < robot.position().y < FAR.y)
    with raises_fault(Fault.BUSY, "under way"):
        robot.pick(point=HIGH)
    robot.stop() if way == "stop" else robot.change(way)
    assert moving.exception(PATIENCE).code is (Fault.STOPPED if way == "stop" else Fault.NODE_LOST)
    assert robot.position().y < FAR.y


def test_a_piece_is_picked_and_placed_after_a_move_by_hand(robot):
    machine = fit_machine(load_machine(MOCK_MACHINE), MockPuzzle((2, 2)))
    piece, spot = to_point(MockTable.create(machine).surface.centres[0]), to_point(machine.assembly.centre)
    robot.move(target=HIGH)
    robot.turn(yaw=1.0)
    feedback = []
    assert robot.pick(feedback.append, point=piece).touch.value == Touch.ONE_PIECE and feedback
    assert robot.place(point=spot, yaw=math.pi / 2).touch.value == Touch.ONE_PIECE
    felt = [robot.pick(point=point, feel_only=True).touch.value for point in (piece, spot)]
    assert felt == [Touch.NOTHING, Touch.ONE_PIECE]


def test_a_trajectory_is_followed_only_if_all_of_it_is_safe(robot, client):
    follower = ActionClient(client.node, FollowJointTrajectory, "gantry/follow_joint_trajectory")
    follower.wait_for_server()

    def follow(*rows):
        points = [JointTrajectoryPoint(positions=row, time_from_start=Duration()) for row in rows]
        trajectory = JointTrajectory(joint_names=["z", "x", "y"], points=points)
        return follower.send_goal(FollowJointTrajectory.Goal(trajectory=trajectory)).result

    start = robot.position()
    refused = follow([0.1, 0.1, 0.2], [0.001, 0.3, 0.2])
    assert refused.error_code == refused.INVALID_GOAL and refused.error_string.startswith("UNSAFE_MOVE")
    assert robot.position() == start
    assert follow([0.1, 0.3, 0.1], [0.1, 0.1, 0.2]).error_code == refused.SUCCESSFUL
    assert robot.position() == HIGH


def test_parameters_have_descriptions_and_ranges(client):
    gantry = Peer(client.node, "gantry")
    describe = gantry.service(DescribeParameters, "describe_parameters")
    gantry.connect()
    (rate,) = describe(names=["joint_state_rate"]).descriptors
    assert rate.description and rate.read_only and rate.floating_point_range[0].to_value == 200
