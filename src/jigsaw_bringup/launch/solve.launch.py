"""Scan, solve and assemble a puzzle. With no arguments it runs one mock job and exits."""

from jigsaw_bringup.ros.launching import describe_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe_launch(calibrate=False)
