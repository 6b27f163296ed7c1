"""Laying a puzzle out on the mock table, with a machine whose areas suit it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from jigsaw_bringup.machine_option import SHIPPED_MACHINES
from jigsaw_core.devices import Devices
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose
from jigsaw_core.images import encode_image
from jigsaw_core.machine import Area, Machine, load_machine, save_machine
from jigsaw_core.solution_file import load_solution
from jigsaw_core.storage import write_atomically
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.scatter import staging_side
from jigsaw_sim.mock.table import MockTable
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_sim.puzzles.puzzle import Puzzle
from jigsaw_sim.puzzles.rehearsal import rehearsal_puzzle

MOCK_MACHINE = SHIPPED_MACHINES["mock"]
TABLE_FOLDER = "mock"
SAVED_MACHINE = f"{TABLE_FOLDER}/machine.yaml"
VERDICT_NAME = "mock.json"
BEFORE_NAME, AFTER_NAME = "before.jpg", "after.jpg"
MOCK_FILES = TABLE_FOLDER, VERDICT_NAME, BEFORE_NAME, AFTER_NAME
MARGIN = 10.0  # mm between the pieces and the edge of their area


@dataclass(frozen=True)
class MockPuzzle:
    """What is not given here comes from the machine file's `mock` section."""

    grid: tuple[int, int] | None = None
    seed: int | None = None
    picture: Path | None = None
    pieces_from: Path | None = None  # a solved scan, whose pieces replace the cut ones


@dataclass(frozen=True)
class Mock:
    machine: Machine
    table: MockTable
    devices: Devices


def fit_machine(machine: Machine, puzzle: MockPuzzle, resumed: Path | None = None) -> Machine:
    """Return the machine that `open_mock` would give, for a new job or the one in the folder `resumed`."""
    return (resumed and _saved_machine(machine, resumed)) or _lay_out(machine, puzzle)[0]


@contextmanager
def open_mock(machine: Machine, puzzle: MockPuzzle, folder: Path, resume: bool = False) -> Iterator[Mock]:
    """Give a new table, or with `resume` the folder's own as it was left. Leave pictures and its verdict."""
    saved = _saved_machine(machine, folder)
    if saved and not resume:
        raise InputError(f"{folder} already holds a mock table; resume its job, or choose a new folder")
    if saved:
        machine, table = saved, MockTable.open(saved, folder / TABLE_FOLDER)
    else:
        machine, pieces, poses = _lay_out(machine, puzzle)
        table = MockTable.create(machine, pieces, folder / TABLE_FOLDER, poses)
        write_atomically(folder / BEFORE_NAME, encode_image(table.overview(), ".jpg"))
        save_machine(machine, folder / SAVED_MACHINE)
    try:
        yield Mock(machine, table, mock_devices(table))
    finally:
        write_atomically(folder / VERDICT_NAME, json.dumps(asdict(table.verdict()), indent=1).encode())
        write_atomically(folder / AFTER_NAME, encode_image(table.overview(), ".jpg"))


def _saved_machine(machine: Machine, folder: Path) -> Machine | None:
    if not (folder / SAVED_MACHINE).exists():
        return None
    saved = load_machine(folder / SAVED_MACHINE)
    return replace(saved, calibration=machine.calibration, mock=replace(saved.mock, speed=machine.mock.speed))


def _lay_out(machine: Machine, puzzle: MockPuzzle) -> tuple[Machine, Puzzle, list[Pose] | None]:
    given = {
        name: value for name in ("grid", "seed", "picture") if (value := getattr(puzzle, name)) is not None
    }
    machine = replace(machine, mock=replace(machine.mock, **given))
    if puzzle.pieces_from:
        pieces, poses = rehearsal_puzzle(load_solution(puzzle.pieces_from), machine.staging)
    else:
        pieces, poses = puzzle_for(machine.mock), None
    machine = replace(machine, piece_size=max(machine.piece_size, 2 * float(np.median(pieces.radii))))
    if poses:
        lying = Area.around(
            np.array([pose.apply(sides) for pose, sides in zip(poses, pieces.sides, strict=True)])
        )
        staging = Area.between(*map(machine.staging.clamp, (lying.grown(1).low, lying.grown(1).high)))
        return replace(machine, staging=staging), pieces, poses
    needed = staging_side(pieces) ** 2
    machine = _enlarged(machine, needed, Area.around(pieces.sides).grown(MARGIN))
    return (
        replace(machine, staging=_nearest_part(machine.staging, needed, machine.assembly.centre)),
        pieces,
        None,
    )


def _enlarged(machine: Machine, staging_area: float, puzzle: Area) -> Machine:
    """Scale the whole table up, if that is what it takes to hold the loose pieces and the puzzle."""
    staging = machine.staging.size
    needed, room = (np.sort([size.real, size.imag]) for size in (puzzle.size, machine.assembly.size))
    scale = float(max(1, *(needed / room), (staging_area / (staging.real * staging.imag)) ** 0.5))

    def scaled(pair: tuple[float, float]) -> tuple[float, float]:
        return pair[0] * scale, pair[1] * scale

    areas = {name: getattr(machine, name) for name in ("travel", "staging", "assembly")}
    areas = {name: replace(area, x=scaled(area.x), y=scaled(area.y)) for name, area in areas.items()}
    strips = machine.strips and replace(machine.strips, corner=scaled(machine.strips.corner))
    return replace(machine, strips=strips, **areas)


def _nearest_part(whole: Area, area: float, near: complex) -> Area:
    """Return the squarest part of `whole` that has this area, as near to a point as it can be."""
    height = min(whole.size.imag, max(area**0.5, area / whole.size.real))
    half = complex(min(whole.size.real, area / height), height) / 2
    centre = Area.between(whole.low + half, whole.high - half).clamp(near)
    return Area.between(whole.clamp(centre - half), whole.clamp(centre + half))
