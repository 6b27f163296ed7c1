"""`batch.json`, the reference robot's list of photos and the gantry position of each."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

from jigsaw_core.errors import InputError
from jigsaw_core.json_fields import file_path, read_json

BATCH_NAME = "batch.json"
REFERENCE_COUNTS_PER_MM = 256.84


def read_batch(path: Path) -> dict[str, complex]:
    """Return each photo's position in millimetres, by file name, in the order that they were taken."""
    batch = read_json(path)
    if not isinstance(batch, dict) or not isinstance(batch.get("photos"), list) or not batch["photos"]:
        raise InputError(f'{path} needs a "photos" list with at least one photo')
    positions: dict[str, complex] = {}
    for number, entry in enumerate(batch["photos"], 1):
        try:
            name, position = _parse_photo(entry)
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError(
                f'{path}: photo {number} needs a "file_name" and a "position" of numbers [X, Y, Z]'
            ) from error
        if positions.setdefault(name, position) != position:
            raise InputError(f"{path} lists {name} at two positions")
    return positions


def encode_batch(positions: Mapping[str, complex]) -> bytes:
    """Write millimetre positions in the reference robot's counts, whatever machine took the photos."""
    photos = [
        {"file_name": name, "position": [round(mm * REFERENCE_COUNTS_PER_MM, 2) for mm in (at.real, at.imag)]}
        for name, at in positions.items()
    ]
    return json.dumps({"photos": photos}, indent=1).encode()


def _parse_photo(entry: dict) -> tuple[str, complex]:
    if not isinstance(entry["position"], list):
        raise TypeError("a position is a list")
    x, y, *_ = map(float, entry["position"])
    if not math.isfinite(x + y):
        raise ValueError("a position is finite")
    return file_path(entry, "file_name").name, complex(x, y) / REFERENCE_COUNTS_PER_MM
