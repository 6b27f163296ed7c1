"""Settings declared once, as frozen dataclasses, and read from YAML with errors that name the setting."""

import dataclasses
import difflib
import math
import types
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml

from jigsaw_core.errors import InputError
from jigsaw_core.storage import read_bytes

Settings = TypeVar("Settings")

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def setting(
    description: str, default: Any = dataclasses.MISSING, *, low: float = -math.inf, high: float = math.inf
) -> Any:
    """Declare a dataclass field, with the inclusive range of every number in it."""
    return dataclasses.field(default=default, metadata={"description": description, "low": low, "high": high})


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text for its field's type to read, so that 010, 1e3 and "12" are as typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    """Return a YAML file's mappings and lists, with every scalar as text."""
    try:
        return yaml.load(read_bytes(path), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not UTF-8 text") from error


def load_settings(kind: type[Settings], path: Path) -> Settings:
    """Read a YAML file. A path in it is relative to the file."""
    document = read_yaml(path)
    try:
        return _anchor_paths(parse_settings(kind, document), path.parent.absolute())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def parse_settings(kind: type[Settings], values: Any, prefix: str = "") -> Settings:
    """Build a settings dataclass from a mapping. Its `__post_init__` may raise `InputError`."""
    if not isinstance(values, dict):
        raise InputError(f"{prefix.rstrip('.') or 'the file'} must hold `name: value` settings")
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    hints = typing.get_type_hints(kind)
    parsed = {}
    for name, value in values.items():
        if name not in fields:
            raise InputError(
                f"unknown setting {prefix}{name}; did you mean {prefix}{_nearest(name, fields)}?"
            )
        parsed[name] = _parse_value(hints[name], value, prefix + name, fields[name])
    for name, field in fields.items():
        if name not in parsed and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{prefix}{name} is missing")
    return kind(**parsed)


def _parse_value(hint: Any, value: Any, name: str, field: dataclasses.Field) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return None if value in (None, "", "~", "null") else _parse_value(arguments[0], value, name, field)
    if dataclasses.is_dataclass(hint):
        return parse_settings(hint, value or {}, f"{name}.")  # type: ignore[arg-type]
    if origin is tuple:
        any_length = arguments[-1] is ...
        if not isinstance(value, list | tuple) or not (any_length or len(value) == len(arguments)):
            raise InputError(
                f"{name} must be a list" + ("" if any_length else f" of {len(arguments)} values")
            )
        hints = arguments[:1] * len(value) if any_length else arguments
        return tuple(_parse_value(each, item, name, field) for each, item in zip(hints, value, strict=True))
    if isinstance(value, dict | list):
        raise InputError(f"{name} must be a single value")
    if origin is Literal or hint is bool:
        choices = _TRUTH if hint is bool else {choice: choice for choice in arguments}
        if str(value).lower() not in choices:
            raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(choices)}")
        return choices[str(value).lower()]
    if hint is Path and not value:
        raise InputError(f"{name} needs a path")
    if hint in (int, float):
        low, high = field.metadata.get("low", -math.inf), field.metadata.get("high", math.inf)
        return parse_number(hint, value, name, low, high)
    return hint(value)


def parse_number(hint: type, value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Read a finite `int` or `float`, from text or from a number."""
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or hint(number) != number:
        wanted = "a whole number" if hint is int else "a number such as 12.5, with no unit"
        raise InputError(f"{name} must be {wanted}, not {value!r}")
    if not low <= number <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value}")
    return hint(number)


def _anchor_paths(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        return folder / value.expanduser()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(
            value, **{name: _anchor_paths(each, folder) for name, each in vars(value).items()}
        )
    return value


def _nearest(name: str, known: Iterable[str]) -> str:
    return difflib.get_close_matches(str(name), list(known), n=1, cutoff=0)[0]
