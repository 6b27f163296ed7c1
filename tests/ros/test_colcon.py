import os
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parents[2] / "src"
PREFIXES = [*os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep), "/opt/ros/jazzy"]
BUILD_AND_TEST = """
source "$0/setup.bash"
colcon build --base-paths "$1" &&
colcon test --base-paths "$1" --packages-select jigsaw_bringup \\
    --return-code-on-test-failure --event-handlers console_direct+
"""


def test_the_workspace_builds_and_passes_its_ros_tests(tmp_path):
    ros = next((prefix for prefix in PREFIXES if prefix and Path(prefix, "share", "rclpy").is_dir()), None)
    if ros is None:
        pytest.skip("ROS 2 is neither sourced nor at /opt/ros/jazzy")
    # ROS needs the system's interpreter, so nothing of a virtual environment may reach it.
    environment = {"HOME": str(tmp_path), "LANG": "C.UTF-8", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    run = subprocess.run(
        ["bash", "-c", BUILD_AND_TEST, ros, SOURCES],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert run.returncode == 0, run.stdout
    if " passed" not in run.stdout:
        pytest.skip("the ROS tests need the right to make network namespaces; try `unshare --map-root-user`")
