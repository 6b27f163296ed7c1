"""A launch's `params_file`, read before any node starts, so that all of them agree about the robot."""

import dataclasses
import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from jigsaw_bringup.ros.job_parameters import REPLACEABLE, JobParameters
from jigsaw_core.errors import InputError
from jigsaw_core.settings import parse_number, read_yaml
from jigsaw_core.storage import read_bytes

NODES = ("job", "mock_table", "head", "calibration", *REPLACEABLE)
SHARED = [field.name for field in dataclasses.fields(JobParameters)]
NODES_OWN = ["joint_state_rate", "detections_width", "diagnostic_updater", "qos_overrides"]
# ROS refuses 20 or "20.0" for a float, and only once the node has started.
NUMBERS = {"joint_state_rate": float, "detections_width": int, "diagnostic_updater.period": float}
CHOOSING_HARDWARE = ("use_mock_hardware", "machine")
MARK = "ros__parameters"
TYPO_LIKENESS = 0.8


def split_params_file(path: Path, namespace: str) -> tuple[dict[str, str], dict[str, Any]]:
    """Return the settings that all nodes share, as text, and the rest of the file."""
    read_yaml(path)  # for its errors, which name the line
    try:
        return _split(dict(_sections(yaml.safe_load(read_bytes(path)), "")), namespace)
    except (InputError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from error


def _split(sections: dict[str, dict], namespace: str) -> tuple[dict[str, str], dict[str, Any]]:
    nodes = ["/" + f"{namespace}/{node}".strip("/") for node in NODES]
    ours = [name for name in sections if any(_matches(name, node) for node in nodes)]
    shared: dict[str, str] = {}
    for section in ours:
        sections[section] = _typed(sections[section])
        for name in list(sections[section]):
            _check_spelling(str(name))
            if name in SHARED:
                value = sections[section].pop(name)
                text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
                if shared.setdefault(name, text) != text:
                    raise InputError(f"{name} is both {shared[name]} and {text}, but all nodes must agree")
    for section in sections.keys() - ours:
        if unused := [name for name in CHOOSING_HARDWARE if name in sections[section] and name not in shared]:
            raise InputError(f"{unused[0]} is set for {section}, which is no node of this robot; use /**")
    return shared, {name: {MARK: values} for name, values in sections.items() if values}


def _sections(document: Any, name: str) -> Iterator[tuple[str, dict]]:
    if not isinstance(document, dict) or not document:
        raise InputError(
            f"{name or 'the file'} must hold a node's name, then {MARK}, then `name: value` lines"
        )
    for key, value in document.items():
        if key != MARK or not name:
            yield from _sections(value, f"{name}/{str(key).strip('/')}")
        elif isinstance(value, dict):
            yield name, value
        elif value is not None:
            raise InputError(f"{MARK} of {name} must hold `name: value` lines")


def _typed(values: dict, prefix: str = "") -> dict:
    typed = dict(values)
    for key, value in values.items():
        if (name := f"{prefix}{key}") in NUMBERS:
            typed[key] = parse_number(NUMBERS[name], str(value), name)
        elif isinstance(value, dict):
            typed[key] = _typed(value, f"{name}.")
        elif name in NODES_OWN and value is not None:
            raise InputError(f"{name} must hold `name: value` lines, not {value!r}")
    return typed


def _matches(section: str, node: str) -> bool:
    wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
    parts = (wildcards.get(part, f"/{re.escape(part)}") for part in section.strip("/").split("/"))
    return re.fullmatch("".join(parts), node) is not None


def _check_spelling(name: str) -> None:
    """Other names may be meant for replacement nodes, so only a near miss is refused."""
    known = SHARED + NODES_OWN
    if name.partition(".")[0] not in known and (
        near := difflib.get_close_matches(name, known, 1, TYPO_LIKENESS)
    ):
        raise InputError(f"unknown parameter {name}; did you mean {near[0]}?")
