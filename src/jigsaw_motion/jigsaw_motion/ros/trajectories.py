"""`control_msgs/FollowJointTrajectory` for a controller that makes one move at a time."""

import time

from control_msgs.action import FollowJointTrajectory
from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from jigsaw_core.devices import Position
from jigsaw_core.errors import InputError
from jigsaw_core.ros.messages import from_ros_length
from jigsaw_core.stop import StopLatch
from jigsaw_motion.guard import GuardedGantry

JOINTS = ["x", "y", "z"]


def follow(trajectory: JointTrajectory, gantry: GuardedGantry, stop: StopLatch) -> None:
    """Stop at each point, and leave it no earlier than its time. Every move is checked before the first."""
    start, waypoints = time.monotonic(), _waypoints(trajectory)
    gantry.check_path(waypoints)
    for point, waypoint in zip(trajectory.points, waypoints, strict=True):
        gantry.move_to(*waypoint)
        stop.wait(start + Duration.from_msg(point.time_from_start).nanoseconds / 1e9 - time.monotonic())
    stop.check()


def feedback(joints: dict[str, float]) -> FollowJointTrajectory.Feedback:
    actual = JointTrajectoryPoint(positions=list(joints.values()))
    return FollowJointTrajectory.Feedback(joint_names=list(joints), actual=actual)


def _waypoints(trajectory: JointTrajectory) -> list[Position]:
    names = list(trajectory.joint_names)
    if sorted(names) != JOINTS or any(len(point.positions) != len(names) for point in trajectory.points):
        raise InputError("a trajectory needs the joints x, y and z, and a position for each at every point")
    rows = (
        [from_ros_length(point.positions[names.index(name)]) for name in JOINTS]
        for point in trajectory.points
    )
    return [(complex(x, y), z) for x, y, z in rows]
