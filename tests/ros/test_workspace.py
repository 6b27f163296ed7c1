import os
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
PREFIXES = [*os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep), "/opt/ros/jazzy"]
# The tests often wait for the mock and for DDS, so three files run at once.
BUILD_AND_TEST = """
source "$0/setup.bash"
colcon build --base-paths "$1/src" && source install/setup.bash &&
printf '%s\\0' "$1"/tests/ros/sourced/test_*.py | xargs -0 -n1 -P3 python3 -m pytest -q -p no:cacheprovider
"""


def test_the_workspace_builds_and_passes_its_ros_tests(tmp_path):
    ros = next((prefix for prefix in PREFIXES if prefix and Path(prefix, "share", "rclpy").is_dir()), None)
    if ros is None:
        pytest.skip("ROS 2 is neither sourced nor at /opt/ros/jazzy")
    # ROS needs the system's interpreter, so nothing of a virtual environment may reach it.
    environment = {"HOME": str(tmp_path), "LANG": "C.UTF-8", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    environment |= {name: os.environ[name] for name in ["RMW_IMPLEMENTATION"] if name in os.environ}
    run = subprocess.run(
        ["bash", "-c", BUILD_AND_TEST, ros, PROJECT],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert run.returncode == 0, run.stdout
    if " skipped" in run.stdout:
        pytest.skip("the ROS tests need the right to make network namespaces; try `unshare --map-root-user`")
