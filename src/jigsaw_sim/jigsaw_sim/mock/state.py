"""All that changes on the mock table, and a store for it that a kill at any moment leaves whole."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose
from jigsaw_core.machine import Travel
from jigsaw_core.mock_settings import FaultRates
from jigsaw_core.pieces import Face
from jigsaw_core.storage import check_format, write_atomically
from jigsaw_sim.puzzles.puzzle import NO_PIECE, Puzzle

FORMAT = 2
FAULTS = tuple(field.name for field in fields(FaultRates))
IN_THE_AIR = -1
_PUZZLE_FILE = "puzzle.npz"
_STATE_FILE = "state.npy"

PIECE = np.dtype(
    [
        ("shift", complex),  # with `angle`, the pose from the puzzle's frame to the table
        ("angle", float),
        ("level", np.int8),  # 0 flat on the table, 1 on a piece that is, and so on; or IN_THE_AIR
        ("damaged", bool),
        ("placed", bool),  # it has been set down in the assembly area, or beside a neighbour
        ("misses", np.int32),  # touchdowns there at which it rode high
        ("group", np.int64),  # shared by the pieces that interlock
        ("sunk", float),  # thicknesses below its level
        ("face_down", bool),
        ("batch", np.int32),  # in which it was last laid out; 0 until it leaves the box, to lie IN_THE_AIR
    ]
)


@dataclass
class HeadState:
    commanded: complex
    z: float
    carriage: complex  # where backlash leaves the head
    jitter: complex = 0j
    angle: float = 0.0
    goal_angle: float = 0.0
    angle_time: float = 0.0  # when the cup was at `angle`
    vacuum: bool = False
    seal_time: float = np.inf
    held: int = NO_PIECE
    grip_shift: complex = 0j  # with `grip_angle`, the held piece's pose on the cup
    grip_angle: float = 0.0
    just_picked: bool = False
    askew: bool = False
    slipping: bool = False  # the held piece will fall in transit
    seconds: float = 0.0
    commands: int = 0
    photos: int = 0
    limit_breaches: int = 0
    drags: int = 0
    lifted_again: int = 0
    vent_time: float = np.inf  # when the cup will let go
    origin: complex = 0j  # where homing truly put it


_HEAD = np.dtype([(field.name, field.type) for field in fields(HeadState)])


class TableState:
    """Saving fills the idle one of two slots in a mapped file, and then switches to it with one byte."""

    def __init__(self, head: HeadState, pieces: np.ndarray, faults: np.ndarray) -> None:
        self.head, self.pieces, self.faults = head, pieces, faults
        self._store: np.ndarray | None = None

    @staticmethod
    def fresh(travel: Travel, poses: Sequence[Pose]) -> "TableState":
        pieces = np.zeros(len(poses), PIECE)
        pieces["shift"], pieces["angle"] = [pose.shift for pose in poses], [pose.angle for pose in poses]
        pieces["group"] = np.arange(len(poses))
        return TableState(HeadState(travel.low, travel.z[1], travel.low), pieces, np.zeros(len(FAULTS), int))

    def keep_in(self, folder: Path, puzzle: Puzzle) -> None:
        slots = [("head", _HEAD, 2), ("pieces", PIECE, (2, len(puzzle))), ("faults", int, (2, len(FAULTS)))]
        self._store = np.zeros((), [("current", np.uint8), *slots])
        self.save()
        encoded = io.BytesIO()
        np.save(encoded, self._store)
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / _PUZZLE_FILE, _encode_puzzle(puzzle))
        write_atomically(folder / _STATE_FILE, encoded.getvalue())
        self._store = _map(folder)

    def save(self) -> None:
        if self._store is not None:
            idle = 1 - int(self._store["current"])
            self._store["head"][idle] = tuple(vars(self.head).values())
            self._store["pieces"][idle] = self.pieces
            self._store["faults"][idle] = self.faults
            self._store["current"] = idle

    @staticmethod
    def exists_in(folder: Path) -> bool:
        return (folder / _STATE_FILE).exists()

    @staticmethod
    def reopen(folder: Path) -> tuple[Puzzle, "TableState"]:
        try:
            puzzle, store = _load_puzzle(folder / _PUZZLE_FILE), _map(folder)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"the mock table in {folder} is damaged: {error}") from error
        slot = int(store["current"])
        head = HeadState(*store["head"][slot].item())
        state = TableState(head, _upgraded(store["pieces"][slot]), store["faults"][slot].copy())
        if store["pieces"].dtype == PIECE:
            state._store = store
        else:
            state.keep_in(folder, puzzle)
        return puzzle, state


def _upgraded(stored: np.ndarray) -> np.ndarray:
    """Copy pieces of any format. Format 1 has no groups: flat pieces that interlock share their pose."""
    pieces, names = np.zeros(len(stored), PIECE), list(stored.dtype.names or ())
    pieces[names] = stored
    if "group" not in names:
        same_pose = np.unique(stored["shift"], return_inverse=True)[1]
        pieces["group"] = np.where(stored["level"] == 0, same_pose, len(stored) + np.arange(len(stored)))
    return pieces


def _map(folder: Path) -> np.ndarray:
    return np.asarray(np.load(folder / _STATE_FILE, mmap_mode="r+"))


def _encode_puzzle(puzzle: Puzzle) -> bytes:
    arrays: dict[str, Any] = {field.name: getattr(puzzle, field.name) for field in fields(puzzle)} | {
        "format": FORMAT
    }
    if picture := arrays.pop("picture"):
        arrays |= vars(picture)
    encoded = io.BytesIO()
    np.savez(encoded, **{name: value for name, value in arrays.items() if value is not None})
    return encoded.getvalue()


def _load_puzzle(path: Path) -> Puzzle:
    with np.load(path) as stored:
        arrays = {name: stored[name][()] for name in stored}
    check_format(arrays["format"].item(), FORMAT, path)
    picture = Face(arrays["image"], arrays["origin"], arrays["step"]) if "image" in arrays else None
    return Puzzle(
        arrays["cells"], arrays["sides"], picture, *map(arrays.get, ("ink", "thickness", "touching"))
    )
