"""`use_mock_hardware:=false`, with emulated boards and a stand-in phone behind the real drivers."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from support.emulated import emulated_job
from support.launches import launched
from support.networks import computers
from support.waiting import PATIENCE, wait_for

UNHEARD, UNHEARD_SECONDS = 7, 10
HOME_THE_GANTRY = f"""
import sys, rclpy
from jigsaw_msgs.action import Home
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.action import ActionClient

rclpy.init()
node = rclpy.create_node("visitor")
change, home = node.create_client(ChangeState, "gantry/change_state"), ActionClient(node, Home, "gantry/home")
if not (change.wait_for_service(float(sys.argv[1])) and home.wait_for_server()):
    sys.exit({UNHEARD})

def ask(send):
    while True:  # a server drops its reply to a client that it has yet to discover
        rclpy.spin_until_future_complete(node, answer := send(), timeout_sec=5)
        if answer.done():
            return answer.result()

for label in ("configure", "activate"):
    ask(lambda: change.call_async(ChangeState.Request(transition=Transition(label=label))))
sys.exit(ask(ask(lambda: home.send_goal_async(Home.Goal())).get_result_async).result.error.code)
"""


@pytest.fixture(autouse=True)
def stock_dds(monkeypatch):
    for name in ("CYCLONEDDS_URI", "FASTRTPS_DEFAULT_PROFILES_FILE"):
        monkeypatch.delenv(name)


def test_a_grbl_machine_that_a_params_file_names_assembles_24_pieces(tmp_path):
    with emulated_job("grbl", tmp_path) as rig:
        (tmp_path / "robot.yaml").write_text(
            f"job:\n  ros__parameters:\n    use_mock_hardware: false\n    machine: {rig.machine_file}\n"
            "gantry:\n  ros__parameters:\n    joint_state_rate: 5.0\n"
        )
        with launched(tmp_path, params_file="robot.yaml") as launch:
            assert launch.exit_status() == 0
        assert rig.verdict().seated == 24


@pytest.mark.parametrize("name", ["marlin", "klipper"])
def test_a_printer_assembles_a_puzzle(name, tmp_path):
    with emulated_job(name, tmp_path, grid=(2, 2)) as rig:
        with launched(tmp_path, use_mock_hardware="false", machine=rig.machine_file) as launch:
            assert launch.exit_status() == 0
        assert rig.verdict().seated == 4


def test_the_reference_robot_assembles_24_pieces_from_four_computers(tmp_path):
    with emulated_job("reference", tmp_path) as rig, computers(4) as hosts, ExitStack() as stack:
        common = {"use_mock_hardware": "false", "machine": rig.machine_file, "discovery": "subnet"}
        launches = [
            stack.enter_context(launched(tmp_path / role, on=host, role=role, **common))
            for role, host in zip(("job", "camera", "motion", "vision"), hosts, strict=True)
        ]
        assert launches[0].exit_status() == 0
        assert rig.verdict().seated == 24


@pytest.mark.parametrize("discovery", ["localhost", "subnet"])
def test_another_computer_moves_only_a_gantry_that_was_opened_to_it(discovery, tmp_path):
    """The other computer names the robot's as a static peer, which gets past ROS's own LOCALHOST range."""
    with (
        computers(2) as (robot, other),
        launched(tmp_path, on=robot, role="motion", discovery=discovery) as launch,
    ):
        wait_for(lambda: launch.output.count("]: ready") == 5)
        # As sourcing ROS leaves it, and as the manual advises.
        for host, settings, reaches in (
            (robot, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, True),
            (robot, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, discovery == "localhost"),
            (
                other,
                {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "10.9.0.2"},
                discovery == "subnet",
            ),
        ):
            if reaches or host is other:
                seconds = PATIENCE if reaches else UNHEARD_SECONDS
                command = [*host, sys.executable, "-c", HOME_THE_GANTRY, str(seconds)]
                result = subprocess.run(command, env=os.environ | settings, timeout=2 * PATIENCE)
                assert result.returncode == (0 if reaches else UNHEARD)
