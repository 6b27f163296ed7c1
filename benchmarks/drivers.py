"""The time that a driver adds to a move, over a pseudo-terminal and with its emulator included."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cases import Case
from jigsaw_bringup.hardware import open_motion
from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_core.machine import Machine, load_machine
from jigsaw_sim.emulators.rig import emulate_machine
from jigsaw_sim.mock.table import MockTable
from measure import Cost, measure_call, print_table

MACHINES = ("reference", "grbl")
MOVES = 200


def scaling_cases(scale: int, seed: int, folder: Path) -> list[Case]:
    moves = MOVES * scale
    return [
        Case(
            f"{name} driver",
            "library",
            f"{moves} moves",
            partial(_through_driver, name, moves, seed),
            partial(_on_the_table, name, moves, seed),
        )
        for name in MACHINES
    ]


def _set_up(name: str, moves: int, seed: int) -> tuple[Machine, MockTable, list[complex]]:
    machine = load_machine(SHIPPED_MACHINES[name])
    machine = replace(machine, mock=replace(machine.mock, printed=False))
    rng, area = np.random.default_rng(seed), machine.staging
    targets = rng.uniform(*area.x, moves) + 1j * rng.uniform(*area.y, moves)
    return machine, MockTable.create(machine), targets.tolist()


def _on_the_table(name: str, moves: int, seed: int) -> Cost:
    machine, table, targets = _set_up(name, moves, seed)
    return measure_call(lambda: [table.move(xy, machine.heights.travel) for xy in targets])[1]


def _through_driver(name: str, moves: int, seed: int) -> Cost:
    machine, table, targets = _set_up(name, moves, seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        emulate_machine(machine, table, Path(folder)) as emulation,
        open_motion(emulation.machine) as (gantry, _),
    ):
        gantry.home()
        return measure_call(lambda: [gantry.move_to(xy, machine.heights.travel) for xy in targets])[1]


def _rows() -> Iterator[dict[str, object]]:
    for name in MACHINES:
        machine, _, targets = _set_up(name, MOVES, 0)
        travel = np.mean([machine.speeds.move_seconds(step) for step in np.diff(targets)])
        cost = _through_driver(name, MOVES, 0)
        yield {
            "machine": name,
            "CPU ms a move": 1000 * cost.cpu / MOVES,
            "wall ms a move": 1000 * cost.wall / MOVES,
            "share of simulated travel time": cost.wall / MOVES / travel,
        }


if __name__ == "__main__":
    print_table(_rows())
