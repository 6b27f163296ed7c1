"""The launch files' arguments, and the node parameters that they become."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from launch.actions import DeclareLaunchArgument

from jigsaw_bringup.machines import find_machine
from jigsaw_bringup.ros.job_parameters import JobParameters
from jigsaw_bringup.ros.params_file import CHOOSING_HARDWARE
from jigsaw_core.errors import InputError
from jigsaw_core.ros.discovery import chosen_discovery
from jigsaw_core.settings import parse_settings

BOOLEAN = ["true", "false"]
ROLES = ["all", "job", "vision", "motion", "camera"]
WATCHING_SPEED = "5"

_LAUNCH_DEFAULTS = {"machine": "mock", "use_mock_hardware": "true", "autostart": "true", "speed": ""}
_SET_BY_LAUNCH = {"calibrate", "exit_when_done"}
_JOB_ONLY = {"resume", "pieces", "dry_run", "grid", "picture", "pieces_from"}
_PATHS = {"machine", "out", "picture", "pieces_from"}


def declare_arguments(calibrate: bool) -> list[DeclareLaunchArgument]:
    hidden = _SET_BY_LAUNCH | (_JOB_ONLY if calibrate else set())
    fields = [field for field in dataclasses.fields(JobParameters) if field.name not in hidden]
    return [
        *map(_declare_parameter, fields),
        _declare(
            "launch_rviz", "false", f"open rviz, stay open, and default to speed {WATCHING_SPEED}", BOOLEAN
        ),
        _declare("namespace", "", "the namespace of every node, and of tf"),
        _declare("role", "all", "the part of the robot that this computer runs", ROLES),
        _declare("discovery", chosen_discovery(), "who can reach the nodes", ["localhost", "subnet"]),
        _declare("params_file", "", "a ROS parameter file, which overrides these arguments"),
        _declare("log_level", "info", "the nodes' log level", ["debug", "info", "warn", "error", "fatal"]),
    ]


def job_parameters(
    arguments: Mapping[str, str], from_file: Mapping[str, str], calibrate: bool
) -> JobParameters:
    watching = arguments["launch_rviz"] == "true"
    values = {
        field.name: arguments[field.name]
        for field in dataclasses.fields(JobParameters)
        if field.name in arguments and field.name not in _SET_BY_LAUNCH
    }
    for name in set(CHOOSING_HARDWARE) & from_file.keys():
        if values[name] not in (from_file[name], _LAUNCH_DEFAULTS[name]):
            raise InputError(f"{name}:={values[name]} contradicts params_file, which has {from_file[name]}")
    values |= {"calibrate": str(calibrate), "exit_when_done": str(not watching), **from_file}
    values["machine"] = str(find_machine(values["machine"]))
    values["speed"] = values["speed"] or (WATCHING_SPEED if watching else "0")
    values |= {name: str(Path(values[name]).expanduser().absolute()) for name in _PATHS if values.get(name)}
    return parse_settings(JobParameters, values)


def _declare_parameter(field: dataclasses.Field) -> DeclareLaunchArgument:
    default = _LAUNCH_DEFAULTS.get(field.name, str(field.default).lower())
    return _declare(
        field.name, default, field.metadata["description"], BOOLEAN if field.type is bool else None
    )


def _declare(
    name: str, default: str, description: str, choices: list[str] | None = None
) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description, choices=choices)
