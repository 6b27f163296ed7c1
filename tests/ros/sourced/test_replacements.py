"""A lab's own nodes in place of ours."""

import pytest
from geometry_msgs.msg import PointStamped
from jigsaw_msgs.msg import Findings
from sensor_msgs.msg import CompressedImage

from jigsaw_core.errors import MachineFault
from jigsaw_core.ros.findings_messages import from_findings
from jigsaw_core.solution_file import load_solution
from support.launches import EXAMPLES, launched, listen, mock_verdict, replacement
from support.waiting import wait_for

FORWARDING_CAMERA = """#!/usr/bin/env python3
import rclpy
from jigsaw_msgs.srv import Capture
from rclpy.callback_groups import ReentrantCallbackGroup

rclpy.init()
node = rclpy.create_node("any_name")
camera = node.create_client(Capture, "builtin_camera/capture", callback_group=ReentrantCallbackGroup())
camera.wait_for_service()

async def capture(request, response):
    return await camera.call_async(request)

node.create_service(Capture, "~/capture", capture)
rclpy.spin(node)
"""


def test_the_example_solver_and_gantry_complete_a_job(tmp_path):
    nodes = {name: EXAMPLES / f"{name}_node.py" for name in ("solver", "gantry")}
    assert all(len(path.read_text().splitlines()) < 60 for path in nodes.values())
    with launched(tmp_path, out="job", grid="2x3", **nodes) as launch:
        assert launch.exit_status() == 0
    assert mock_verdict(tmp_path / "job")["seated"] == 6
    assert not load_solution(tmp_path / "job").assemblies[0].joins  # as only the example leaves them out


def test_a_camera_and_a_piece_finder_are_replaced_and_a_wrong_solution_moves_no_piece(tmp_path):
    wrong = (EXAMPLES / "solver_node.py").read_text().replace("float(shift.real)", "float(shift.real) * 1000")
    nodes = {
        "camera": replacement(tmp_path, "camera", FORWARDING_CAMERA),
        "solver": replacement(tmp_path, "solver", wrong),
        "piece_finder": "jigsaw_vision/piece_finder",
    }
    with launched(tmp_path, out="job", grid="2x2", **nodes) as launch:
        assert launch.exit_status() == MachineFault.exit_status
    assert "the solver node's result cannot be used" in launch.output
    assert mock_verdict(tmp_path / "job")["seated"] == 0


def test_a_gantry_that_does_not_arrive_stops_the_job(tmp_path):
    source = (EXAMPLES / "gantry_node.py").read_text()
    short = source.replace(
        "            motion = ",
        "            if kind is Move: goal.request.target.x -= 0.001\n            motion = ",
    )
    with launched(tmp_path, grid="2x2", gantry=replacement(tmp_path, "gantry", short)) as launch:
        assert launch.exit_status() == MachineFault.exit_status
    assert "1.00 mm from its target" in launch.output


def test_a_recorded_scan_replays_into_the_piece_finder(tmp_path, client):
    topics = {"image/compressed": CompressedImage, "position": PointStamped}
    recorded = {name: listen(client.node, kind, f"job/scan/{name}", 100) for name, kind in topics.items()}
    found = listen(client.node, Findings, "piece_finder/findings")
    with launched(tmp_path, autostart="false", grid="3x4"):
        client.run_job(tmp_path / "job")
        for name, kind in topics.items():
            player = client.node.create_publisher(kind, f"piece_finder/{name}", 100)
            wait_for(player.get_subscription_count)
            for message in recorded[name]:
                player.publish(message)
        wait_for(lambda: found and len(found[-1].pieces) == 12)
    replayed, original = from_findings(found[-1]), load_solution(tmp_path / "job").findings
    assert [piece.grip for piece in replayed.pieces] == pytest.approx(
        [p.grip for p in original.pieces], abs=1e-3
    )
