"""The gantry node by itself, as someone who jogs it from a script meets it."""

import pytest
from geometry_msgs.msg import Point
from jigsaw_msgs.action import Home
from jigsaw_msgs.srv import GetPosition, Move
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters

from jigsaw_bringup.ros.peer import Peer
from jigsaw_core.errors import Fault
from support.emulated import raises_fault
from support.launches import launched


@pytest.fixture(scope="module", autouse=True)
def launch(network, tmp_path_factory):
    with launched(tmp_path_factory.mktemp("launch"), role="motion"):
        yield


def test_the_gantry_makes_only_safe_moves(client):
    gantry = Peer(client.node, "gantry")
    change_state, home = gantry.service(ChangeState, "change_state"), gantry.action(Home, "home")
    move, get_position = gantry.service(Move, "move"), gantry.service(GetPosition, "get_position")
    gantry.connect()
    low = Point(x=0.1, y=0.2, z=0.001)
    with raises_fault(Fault.NODE_LOST, "not active"):
        home()
    assert all(
        change_state(transition=Transition(label=label)).success for label in ("configure", "activate")
    )
    with raises_fault(Fault.NOT_HOMED, "must be homed"):
        move(target=low)
    home()
    with raises_fault(Fault.UNSAFE_MOVE, "lift the head"):
        move(target=low)
    for x in (10.0, float("nan")):
        with raises_fault(Fault.OUT_OF_RANGE, "outside the travel"):
            move(target=Point(x=x, y=0.2, z=0.1))
    move(target=Point(x=0.1, y=0.2, z=0.1))
    move(target=low)
    assert get_position().position == low


def test_parameters_have_descriptions_and_ranges(client):
    gantry = Peer(client.node, "gantry")
    describe = gantry.service(DescribeParameters, "describe_parameters")
    gantry.connect()
    (rate,) = describe(names=["joint_state_rate"]).descriptors
    assert rate.description and rate.read_only and rate.floating_point_range[0].to_value == 200
