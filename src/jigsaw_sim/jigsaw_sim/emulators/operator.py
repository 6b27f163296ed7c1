"""The person at an emulated machine, who does what a command asks for at the table."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.calibration_target import Target
from jigsaw_core.device_settings import ControllerSettings
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose
from jigsaw_core.machine import Machine
from jigsaw_sim.calibration.target import target_table
from jigsaw_sim.emulators.mechanics import GcodeBoard
from jigsaw_sim.emulators.rig import Emulation
from jigsaw_sim.emulators.sockets import ask, serving
from jigsaw_sim.mock.table import MockTable
from jigsaw_sim.puzzles.curves import inland_points, scattered
from jigsaw_sim.puzzles.puzzle import Puzzle

SOCKET_NAME = "operator"
BY_EYE = 1.5  # σ in mm of a piece that is laid under the cup
BY_RULER = 1.0  # the greatest error in mm
OFF_THE_TABLE = 1000 + 1000j


class Operator:
    """A command's end of the conversation. Its machine file may have another origin than the emulator's."""

    def __init__(self, folder: Path) -> None:
        self._link = folder / SOCKET_NAME

    @classmethod
    def at(cls, controller: ControllerSettings) -> "Operator":
        gcode, clearcore = controller.gcode, controller.clearcore
        return cls(Path(gcode.port if gcode else clearcore.gantry_port if clearcore else ".").parent)

    def clear_table(self) -> None:
        self._ask("clear")

    def push_cup(self, pushed: bool) -> None:
        self._ask("push", pushed)

    def lay_piece_under_cup(self) -> None:
        self._ask("piece")

    def gap_under_cup(self) -> int:
        return int(self._ask("gap"))

    def lay_target(self, machine: Machine) -> None:
        """It is printed at the size that suits the camera's view."""
        self._ask("target", _layout(machine), _origin(machine)[2] + machine.heights.photo)

    def lay_puzzle(self, machine: Machine) -> None:
        self._ask("puzzle", _layout(machine))

    def refill(self, machine: Machine, batch: int, reused: Sequence[int], bare: Area | None) -> None:
        self._ask("refill", _layout(machine) | {"bare": bare and asdict(bare)}, batch, reused)

    def turn_over(self, machine: Machine, spots: Sequence[complex]) -> None:
        self._ask("turn_over", _layout(machine), [(spot.real, spot.imag) for spot in spots])

    def _ask(self, *request: object) -> Any:
        try:
            answer = json.loads(ask(self._link, json.dumps(request).encode()))
        except OSError as error:
            raise InputError(f"no emulator runs in {self._link.parent}; start `jigsaw emulate`") from error
        if "error" in answer:
            raise InputError(f"the emulator's {answer['error']}")
        return answer["result"]


def attending(emulation: Emulation, puzzle: Puzzle, folder: Path) -> AbstractContextManager[None]:
    """Serve the emulator's end."""
    hands = _AtTheTable(emulation, puzzle)

    def answer(request: bytes) -> bytes:
        action, *arguments = json.loads(request)
        try:
            return json.dumps({"result": getattr(hands, action)(*arguments)}).encode()
        except InputError as error:
            return json.dumps({"error": str(error)}).encode()

    return serving(folder.absolute() / SOCKET_NAME, answer)


class _AtTheTable:
    def __init__(self, emulation: Emulation, puzzle: Puzzle) -> None:
        self._emulation, self._puzzle, self._machine = emulation, puzzle, emulation.table.machine
        self._rng = np.random.default_rng([self._machine.mock.seed, 16])

    def push(self, pushed: bool) -> None:
        for board in self._emulation.boards:
            if isinstance(board, GcodeBoard):
                board.cup_pushed = pushed

    def gap(self) -> int:
        table = self._emulation.table
        return round(table.position()[1] - table.surface_height() + self._rng.uniform(-BY_RULER, BY_RULER))

    def clear(self) -> None:
        self._lay_one(self._machine.travel.low - OFF_THE_TABLE)

    def piece(self) -> None:
        self._lay_one(self._emulation.table.cup_position() + complex(scattered(self._rng, BY_EYE)))

    def target(self, layout: dict, photo_z: float) -> None:
        machine = self._machine
        rise = photo_z - _origin(machine)[2] - machine.heights.photo
        target = Target.for_view(min(machine.mock.field) * (1 + rise / machine.mock.lens_height))
        self._emulation.swap_table(target_table(machine, target, self._area(layout, "staging").centre))

    def puzzle(self, layout: dict) -> None:
        areas: dict[str, Any] = {name: self._area(layout, name) for name in ("staging", "assembly")}
        machine = replace(self._machine, **areas)
        self._emulation.swap_table(MockTable.create(machine, self._puzzle, in_batches=machine.shares_table))

    def refill(self, layout: dict, batch: int, reused: list[int]) -> None:
        self._emulation.table.refill(batch, reused, layout["bare"] and self._area(layout, "bare"))

    def turn_over(self, layout: dict, spots: list[list[float]]) -> None:
        self._emulation.table.turn_over([complex(*spot) + self._shift(layout) for spot in spots])

    def _lay_one(self, spot: complex) -> None:
        one = _palest_piece(self._puzzle)
        pose = Pose(-complex(inland_points(one.sides)[0])).then(Pose(spot, self._rng.uniform(-np.pi, np.pi)))
        self._emulation.swap_table(MockTable.create(self._machine, one, poses=[pose]))

    def _area(self, layout: dict, name: str) -> Area:
        area, shift = Area(**layout[name]), self._shift(layout)
        return Area.between(area.low + shift, area.high + shift)

    def _shift(self, layout: dict) -> complex:
        return complex(*layout["origin"][:2]) - complex(*_origin(self._machine)[:2])


def _palest_piece(puzzle: Puzzle) -> Puzzle:
    index = 0
    if picture := puzzle.picture:
        pixels = picture.to_pixels(puzzle.outlines).round()
        height, width = picture.image.shape[:2]
        rims = picture.image[
            pixels.imag.astype(int).clip(0, height - 1), pixels.real.astype(int).clip(0, width - 1)
        ]
        index = int(rims.mean(axis=(1, 2)).argmax())
    return replace(puzzle, cells=0 * puzzle.cells[:1], sides=puzzle.sides[[index]], touching=None)


def _layout(machine: Machine) -> dict:
    return {
        "origin": _origin(machine),
        "staging": asdict(machine.staging),
        "assembly": asdict(machine.assembly),
    }


def _origin(machine: Machine) -> tuple[float, float, float]:
    return machine.controller.gcode.origin if machine.controller.gcode else (0.0, 0.0, 0.0)
