"""The processes that the launch files start."""

import atexit
import dataclasses
import logging
import os
import signal
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import launch.logging
import xacro
import yaml
from ament_index_python import PackageNotFoundError, get_package_prefix, get_package_share_path
from launch.actions import EmitEvent, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnShutdown
from launch.events.process import ProcessExited, ShutdownProcess, SignalProcess
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from jigsaw_bringup.ros.job_parameters import EXTERNAL
from jigsaw_bringup.ros.launch_arguments import declare_arguments, job_parameters
from jigsaw_bringup.ros.params_file import split_params_file
from jigsaw_core.errors import InputError, JigsawError, MachineFault
from jigsaw_core.machine import Machine
from jigsaw_core.ros.discovery import discovery_environment
from jigsaw_core.ros.messages import MM
from launch import Action, LaunchContext, LaunchDescription

MAX_RESPAWNS = 10
TF_IN_NAMESPACE = [("/tf", "tf"), ("/tf_static", "tf_static")]
# `ros2 launch` dies at once of SIGTERM, and would leave a job running with nobody to stop it.
SIGINT_ON_PARENT_DEATH = "setpriv --pdeathsig INT"


def describe_launch(*, calibrate: bool) -> LaunchDescription:
    return LaunchDescription(
        [*declare_arguments(calibrate), OpaqueFunction(function=_start, args=[calibrate])]
    )


def _start(context: LaunchContext, calibrate: bool) -> list[Action]:
    try:
        robot = _Robot(dict(context.launch_configurations), calibrate)
    except JigsawError as error:
        launch.logging.get_logger("jigsaw").error(str(error))
        _exit_with(error.exit_status)
        return []
    return [*robot.processes, RegisterEventHandler(OnShutdown(on_shutdown=robot.forward_signal))]


class _Robot:
    """One robot's processes. A launch file that includes it keeps its own settings and processes."""

    def __init__(self, arguments: Mapping[str, str], calibrate: bool) -> None:
        self._arguments = arguments
        from_file, self._other_parameters = _read_params_file(arguments)
        self._settings = job_parameters(arguments, from_file, calibrate)
        self._machine = self._settings.working_machine()
        self._share = get_package_share_path("jigsaw_bringup")
        roles = {"job": self._job, "vision": self._vision, "motion": self._motion, "camera": self._camera}
        chosen = [make for role, make in roles.items() if arguments["role"] in (role, "all")]
        self.processes = [process for make in chosen for process in make()]
        if not self.processes:
            raise InputError(
                "this role has no node to start; the mock's camera runs with role:=motion, "
                "and a real one needs use_mock_hardware:=false"
            )
        if arguments["launch_rviz"] == "true":
            view = (self._share / "rviz" / "jigsaw.rviz").read_text()
            view = _temporary_file(view.replace(" Frame: ", f" Frame: {self._settings.tf_prefix}"), ".rviz")
            self.processes.append(self._node("rviz2", "rviz2", {}, arguments=["-d", view]))

    def forward_signal(self, event: Any, context: LaunchContext) -> list[Action]:
        """At a terminal, launch assumes that every process got its SIGINT, which `kill` sends only to it."""

        def has_started(process: Any) -> bool:
            return process in self.processes and "pid" in (process.process_details or {})

        forward = SignalProcess(signal_number=signal.SIGINT, process_matcher=has_started)
        return [EmitEvent(event=forward)] if event.due_to_sigint else []

    def _job(self) -> list[Node]:
        description = {"robot_description": _urdf(self._share, self._machine, self._settings.tf_prefix)}
        return [
            self._jigsaw_node(
                "jigsaw_bringup", "job", on_exit=self._end if self._settings.autostart else None
            ),
            self._jigsaw_node("jigsaw_vision", "calibration"),
            self._node("robot_state_publisher", "robot_state_publisher", description),
        ]

    def _vision(self) -> list[Node]:
        return [
            *self._builtin_or_replacement("jigsaw_vision", "piece_finder"),
            *self._builtin_or_replacement("jigsaw_solver", "solver"),
        ]

    def _motion(self) -> list[Node]:
        ours = self._jigsaw_node(
            "jigsaw_bringup", "mock_hardware" if self._settings.use_mock_hardware else "motion"
        )
        return [ours, *self._replacement("gantry"), *self._replacement("gripper")]

    def _camera(self) -> list[Node]:
        return (
            self._replacement("camera")
            if self._settings.use_mock_hardware
            else self._builtin_or_replacement("jigsaw_bringup", "camera")
        )

    def _builtin_or_replacement(self, package: str, name: str) -> list[Node]:
        return (
            self._replacement(name) if getattr(self._settings, name) else [self._jigsaw_node(package, name)]
        )

    def _replacement(self, name: str) -> list[Node]:
        given = getattr(self._settings, name)
        if given in ("", EXTERNAL):
            return []
        return [self._jigsaw_node(None, _find_program(name, given), name=name)]

    def _jigsaw_node(self, package: str | None, executable: str, **options: Any) -> Node:
        # A launch that waits for goals restarts a dead node, so that its job can be resumed.
        respawn = not self._settings.autostart or self._arguments["role"] not in ("all", "job")
        values = dataclasses.asdict(self._settings)
        return self._node(
            package, executable, values, respawn=respawn, respawn_max_retries=MAX_RESPAWNS, **options
        )

    def _node(self, package: str | None, executable: str, values: Mapping[str, Any], **options: Any) -> Node:
        values = {"use_sim_time": self._settings.use_sim_time, **values}
        typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
        # Idle BLAS threads spin, and starve the other processes.
        threads = {"OPENBLAS_NUM_THREADS": os.environ.get("OPENBLAS_NUM_THREADS", "1")}
        return Node(
            package=package,
            executable=executable,
            exec_name=Path(executable).stem,
            namespace=self._arguments["namespace"] or None,
            parameters=[typed, *self._other_parameters],
            remappings=TF_IN_NAMESPACE,
            ros_arguments=["--log-level", self._arguments["log_level"]],
            additional_env=discovery_environment(self._arguments["discovery"]) | threads,
            prefix=SIGINT_ON_PARENT_DEATH,
            # A controller that cannot be interrupted has this long to end its move.
            sigterm_timeout=str(self._machine.controller.homing_timeout),
            output="both",
            **options,
        )

    def _end(self, event: ProcessExited, context: LaunchContext) -> list[Action]:
        _exit_with(event.returncode if event.returncode >= 0 else MachineFault.exit_status)
        ending = ShutdownProcess(process_matcher=lambda process: process in self.processes)
        return [] if context.is_shutdown else [EmitEvent(event=ending)]


def _read_params_file(arguments: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return the file's shared settings, and a file of whatever else it holds."""
    if not arguments["params_file"]:
        return {}, []
    namespace = arguments["namespace"]
    if not namespace.startswith("/"):
        namespace = f"{arguments.get('ros_namespace') or ''}/{namespace}"
    shared, rest = split_params_file(Path(arguments["params_file"]).expanduser(), namespace.strip("/"))
    return shared, [_temporary_file(yaml.safe_dump(rest), ".yaml")] if rest else []


def _temporary_file(text: str, suffix: str) -> str:
    with tempfile.NamedTemporaryFile("w", prefix="jigsaw-", suffix=suffix, delete=False) as file:
        file.write(text)
    atexit.register(os.unlink, file.name)
    return file.name


def _find_program(name: str, given: str) -> str:
    program = Path(given).expanduser().absolute()
    if not program.is_file():
        package, _, executable = given.partition("/")
        try:
            program = Path(get_package_prefix(package), "lib", package, executable)
        except (PackageNotFoundError, ValueError) as error:
            raise InputError(
                f"{name}:={given} is neither a file nor an installed PACKAGE/EXECUTABLE"
            ) from error
    if not (program.is_file() and os.access(program, os.X_OK)):
        raise InputError(f"{name}:={given}: {program} is not an executable file")
    return str(program)


def _urdf(share: Path, machine: Machine, tf_prefix: str) -> str:
    sizes = {"z_low": machine.travel.z[0], "z_high": machine.travel.z[1]}
    for name in ("travel", "staging", "assembly"):
        area = getattr(machine, name)
        sizes |= {f"{name}_x": area.centre.real, f"{name}_y": area.centre.imag}
        sizes |= {f"{name}_width": area.size.real, f"{name}_depth": area.size.imag}
    sizes |= {"xy_speed": machine.speeds.xy_speed, "z_speed": machine.speeds.z_speed}
    mappings = {name: str(size * MM) for name, size in sizes.items()} | {"prefix": tf_prefix}
    return xacro.process_file(str(share / "urdf" / "gantry.urdf.xacro"), mappings=mappings).toxml()


def _exit_with(status: int) -> None:
    """`ros2 launch` has no way to choose its exit status, so replace it once all else has ended."""
    if status:
        atexit.register(os._exit, status)
        atexit.register(logging.shutdown)
