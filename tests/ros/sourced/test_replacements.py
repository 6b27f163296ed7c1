"""A lab's own nodes in place of ours."""

from jigsaw_core.errors import MachineFault
from jigsaw_core.solution_file import load_solution
from support.launches import EXAMPLES, launched, mock_verdict, replacement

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
