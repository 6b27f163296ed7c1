"""JSON that people and other programs write. A field's reader raises `ValueError`, naming the field."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, as_points
from jigsaw_core.storage import read_bytes


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def whole_number(entry: dict[str, Any], key: str) -> int:
    if type(value := entry[key]) not in (int, float) or not 0 <= value < 2**31 or value % 1:
        raise ValueError(f'"{key}" is a whole number from 0, not {value!r}')
    return int(value)


def points(entry: dict[str, Any], key: str, shape: tuple[int, ...] = ()) -> Points:
    """Read one [x, y], or an array of them of the given shape."""
    pairs = np.array(entry[key], object)
    if pairs.shape != (*shape, 2) or not all(type(x) in (int, float) and abs(x) < 2**31 for x in pairs.flat):
        wanted = f"{shape[0]} pairs" if shape else "a pair"
        raise ValueError(f'"{key}" is {wanted} of numbers [x, y], not {entry[key]!r}')
    return as_points(pairs)


def file_path(entry: dict[str, Any], key: str) -> Path:
    """Read a path that may have been written on Windows."""
    if not isinstance(value := entry[key], str):
        raise ValueError(f'"{key}" is a file\'s name in quotes, not {value!r}')
    return Path(PureWindowsPath(value).as_posix())
