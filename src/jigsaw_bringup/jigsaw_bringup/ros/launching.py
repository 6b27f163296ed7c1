"""The processes that the launch files start."""

import atexit
import dataclasses
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import launch.logging
import xacro
from ament_index_python import get_package_share_path
from launch.actions import OpaqueFunction, SetEnvironmentVariable, SetLaunchConfiguration, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from jigsaw_bringup.ros.job_parameters import JobParameters
from jigsaw_bringup.ros.launch_arguments import declare_arguments, job_parameters
from jigsaw_core.errors import InputError, JigsawError, MachineFault
from jigsaw_core.machine import Machine
from jigsaw_core.ros.messages import MM
from jigsaw_core.ros.process import DISCOVERY_VARIABLE
from launch import Action, LaunchContext, LaunchDescription

STOP_SECONDS = 60  # for a job to set its piece down after Ctrl-C
MAX_RESPAWNS = 10
TF_IN_NAMESPACE = [("/tf", "tf"), ("/tf_static", "tf_static")]


def describe_launch(*, calibrate: bool) -> LaunchDescription:
    return LaunchDescription(
        [*declare_arguments(calibrate), OpaqueFunction(function=_start, args=[calibrate])]
    )


def _start(context: LaunchContext, calibrate: bool) -> list[Action]:
    arguments = context.launch_configurations
    try:
        settings = job_parameters(arguments, calibrate)
        processes = _processes(arguments, settings, settings.working_machine())
    except JigsawError as error:
        launch.logging.get_logger("jigsaw").error(str(error))
        _exit_with(error.exit_status)
        return []
    return [
        SetEnvironmentVariable(DISCOVERY_VARIABLE, arguments["discovery"]),
        SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", arguments["discovery"].upper()),
        # Idle BLAS threads spin, and starve the other processes.
        SetEnvironmentVariable("OPENBLAS_NUM_THREADS", os.environ.get("OPENBLAS_NUM_THREADS", "1")),
        SetLaunchConfiguration("sigterm_timeout", str(STOP_SECONDS)),
        *processes,
    ]


def _processes(arguments: Mapping[str, str], settings: JobParameters, machine: Machine) -> list[Node]:
    def node(package: str, executable: str, values: Mapping[str, Any], **options: Any) -> Node:
        typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
        return Node(
            package=package,
            executable=executable,
            namespace=arguments["namespace"],
            parameters=[typed, *filter(None, [arguments["params_file"]])],
            remappings=TF_IN_NAMESPACE,
            ros_arguments=["--log-level", arguments["log_level"]],
            output="both",
            **options,
        )

    def robot(package: str, executable: str, **options: Any) -> Node:
        # A launch that waits for goals restarts a dead node, so that its job can be resumed.
        lasting = not settings.autostart or arguments["role"] not in ("all", "job")
        values = dataclasses.asdict(settings)
        return node(package, executable, values, respawn=lasting, respawn_max_retries=MAX_RESPAWNS, **options)

    share, mock = get_package_share_path("jigsaw_bringup"), settings.use_mock_hardware
    description = {"robot_description": _urdf(share, machine)}
    by_role = {
        "job": [
            robot("jigsaw_bringup", "job", on_exit=_end_launch if settings.autostart else None),
            robot("jigsaw_vision", "calibration"),
            node("robot_state_publisher", "robot_state_publisher", description),
        ],
        "vision": [robot("jigsaw_vision", "piece_finder"), robot("jigsaw_solver", "solver")],
        "motion": [robot("jigsaw_bringup", "mock_hardware" if mock else "motion")],
        "camera": [] if mock else [robot("jigsaw_bringup", "camera")],
    }
    processes = [
        each for role, nodes in by_role.items() if arguments["role"] in (role, "all") for each in nodes
    ]
    if not processes:
        raise InputError(
            "the mock's camera runs with role:=motion; a real one needs use_mock_hardware:=false"
        )
    if arguments["launch_rviz"] == "true":
        processes.append(node("rviz2", "rviz2", {}, arguments=["-d", str(share / "rviz" / "jigsaw.rviz")]))
    return processes


def _urdf(share: Path, machine: Machine) -> str:
    sizes = {"z_low": machine.travel.z[0], "z_high": machine.travel.z[1]}
    for name in ("travel", "staging", "assembly"):
        area = getattr(machine, name)
        sizes |= {f"{name}_x": area.centre.real, f"{name}_y": area.centre.imag}
        sizes |= {f"{name}_width": area.size.real, f"{name}_depth": area.size.imag}
    sizes |= {"xy_speed": machine.speeds.xy_speed, "z_speed": machine.speeds.z_speed}
    mappings = {name: str(size * MM) for name, size in sizes.items()}
    return xacro.process_file(str(share / "urdf" / "gantry.urdf.xacro"), mappings=mappings).toxml()


def _end_launch(event: ProcessExited, context: LaunchContext) -> list[Action]:
    _exit_with(event.returncode if event.returncode >= 0 else MachineFault.exit_status)
    return [] if context.is_shutdown else [Shutdown(reason="the job has ended")]


def _exit_with(status: int) -> None:
    """`ros2 launch` has no way to choose its exit status, so replace it once all else has ended."""
    if status:
        atexit.register(os._exit, status)
        atexit.register(logging.shutdown)
