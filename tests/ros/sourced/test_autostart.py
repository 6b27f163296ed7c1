import pytest
from jigsaw_msgs.msg import JobStatus
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from jigsaw_bringup.ros.client import JigsawClient
from jigsaw_core.errors import InputError
from jigsaw_core.ros.latched import LATCHED
from jigsaw_core.solution_file import load_solution
from support.launches import JobWatch, launched, listen, mock_machine_file, mock_verdict
from support.waiting import PATIENCE, wait_for

TWO_ROBOTS = """
from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace

SOLVE = str(get_package_share_path("jigsaw_bringup") / "launch" / "solve.launch.py")


def generate_launch_description():
    left = {"namespace": "left", "out": "left", "grid": "2x2", "speed": "25"}
    right = {"out": "right", "grid": "3x3", "machine": "machine.yaml"}
    return LaunchDescription([
        GroupAction([IncludeLaunchDescription(SOLVE, launch_arguments=left.items())]),
        GroupAction([
            PushRosNamespace("right"), IncludeLaunchDescription(SOLVE, launch_arguments=right.items())
        ]),
    ])
"""


def test_two_included_robots_keep_to_their_namespaces_and_outlive_each_other(tmp_path):
    file = tmp_path / "two.launch.py"
    file.write_text(TWO_ROBOTS)
    mock_machine_file(tmp_path, style="free", seed=1)
    with JigsawClient("left") as client, launched(tmp_path, str(file)) as launch:
        watch = JobWatch(client, tmp_path / "left")
        wait_for(lambda: watch.latest.phase)
        client.pause()
        watch.wait_for_phase(JobStatus.PAUSED)
        wait_for(lambda: not launch.processes("__ns:=/right"))
        topics = dict(client.node.get_topic_names_and_types())
        client.resume()
        assert launch.exit_status() == 0
    assert mock_verdict(tmp_path / "left")["seated"] == 4
    assert mock_verdict(tmp_path / "right")["seated"] == 9
    assert not load_solution(tmp_path / "right").assemblies[0].has_grid
    shared = {topic for topic in topics if not topic.startswith(("/left/", "/right/"))}
    assert shared == {"/diagnostics", "/parameter_events", "/rosout"}


def test_a_full_job_exits_cleanly_with_simulated_time_and_a_tf_prefix_in_every_message(tmp_path, client):
    frames = listen(client.node, TFMessage, "tf", 100)
    fixed = listen(client.node, TFMessage, "tf_static", QoSProfile(depth=10, durability=LATCHED.durability))
    markers = listen(client.node, MarkerArray, "job/markers/pieces")
    images = listen(client.node, CompressedImage, "camera/image/compressed")
    with launched(tmp_path, grid="2x2", speed=30, use_sim_time="true", tf_prefix="a_") as launch:
        assert launch.exit_status() == 0
        assert launch.processes() == []
    assert "ERROR" not in launch.output and "Traceback" not in launch.output
    (out,) = (tmp_path / "out").iterdir()
    verdict = mock_verdict(out)
    assert (verdict["pieces"], verdict["seated"], verdict["drags"]) == (4, 4, 0)
    assert len(load_solution(out).assemblies[0].placements) == 4

    transforms = [each for message in frames + fixed for each in message.transforms]
    names = {name for each in transforms for name in (each.header.frame_id, each.child_frame_id)}
    names |= {images[-1].header.frame_id, markers[-1].markers[0].header.frame_id}
    assert {"a_table", "a_cup", "a_camera_optical", "a_ram"} <= names and all(
        n.startswith("a_") for n in names
    )
    seconds = verdict["machine_seconds"]
    assert seconds / 2 < images[-1].header.stamp.sec < seconds + PATIENCE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"machine": "reference"}, "add use_mock_hardware:=false"),
        ({"use_mock_hardware": "false"}, "needs machine:=FILE"),
        ({"speed": "fast"}, "speed must be a number"),
        ({"params_file": "typo.yaml"}, "cannot read typo.yaml"),
        ({"solver": "no_package/solver"}, "neither a file nor an installed"),
    ],
)
def test_bad_arguments_are_named_and_start_nothing(tmp_path, arguments, message):
    with launched(tmp_path, **arguments) as launch:
        assert launch.exit_status() == InputError.exit_status
    assert message in launch.output and "process started" not in launch.output
