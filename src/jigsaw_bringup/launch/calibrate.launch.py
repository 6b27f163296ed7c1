"""Calibrate a machine from the printed target on its table."""

from jigsaw_bringup.ros.launching import describe_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe_launch(calibrate=True)
