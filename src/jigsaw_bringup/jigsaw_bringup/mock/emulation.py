"""A copy of a machine file whose ports and camera are emulators on a mock table."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from jigsaw_bringup.mock.files import AFTER_NAME, BEFORE_NAME, VERDICT_NAME
from jigsaw_core.images import encode_image
from jigsaw_core.machine import Machine, save_machine
from jigsaw_core.storage import write_atomically
from jigsaw_job.controls import Controls
from jigsaw_job.events import Event, Notice, Refill, TurnOver, Watcher
from jigsaw_sim.emulators.operator import Operator, attending
from jigsaw_sim.emulators.rig import Emulation, emulate_machine
from jigsaw_sim.mock.table import MockTable

MACHINE_NAME = "machine.yaml"
CALIBRATION_NAME = "calibration.yaml"


@contextmanager
def open_emulation(machine: Machine, folder: Path, firmware: str) -> Iterator[Emulation]:
    """Serve the emulators, and write their own machine file into the folder. Leave pictures and a verdict."""
    machine = replace(machine, calibration=folder.absolute() / CALIBRATION_NAME)
    table = MockTable.create(machine, in_batches=machine.shares_table)
    write_atomically(folder / BEFORE_NAME, encode_image(table.overview(), ".jpg"))
    with (
        emulate_machine(machine, table, folder, firmware) as emulation,
        attending(emulation, table.puzzle, folder),
    ):
        save_machine(emulation.machine, folder / MACHINE_NAME)
        try:
            yield emulation
        finally:
            verdict = asdict(emulation.table.verdict())
            write_atomically(folder / VERDICT_NAME, json.dumps(verdict, indent=1).encode())
            write_atomically(folder / AFTER_NAME, encode_image(emulation.table.overview(), ".jpg"))


def with_operator(machine: Machine, controls: Controls, watch: Watcher) -> Watcher:
    """Have the emulator do at the table what a job asks of a person."""
    operator = Operator.at(machine.controller)

    def act_as_operator(event: Event) -> None:
        watch(event)
        if isinstance(event, Refill):
            operator.refill(machine, event.batch, event.reused, event.keep_clear)
        elif isinstance(event, TurnOver):
            operator.turn_over(machine, event.spots)
        else:
            return
        watch(Notice("the simulated operator does so"))
        controls.resume()

    return act_as_operator
