"""`jigsaw emulate`: serve a machine's boards and camera with no hardware."""

import shlex
import signal
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from jigsaw_bringup.mock.emulation import MACHINE_NAME, open_emulation
from jigsaw_bringup.terminal import machine_option, new_folder, out_option, parse_grid
from jigsaw_core.machine import load_machine
from jigsaw_sim.emulators.grbl_dialects import DIALECTS


@click.command(context_settings={"show_default": True})
@machine_option
@click.option("--firmware", type=click.Choice(list(DIALECTS)), default="grblhal", help="Of a GRBL machine.")
@click.option("--grid", default="4x6", metavar="ROWSxCOLS", help="The puzzle on the mock table.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Of the puzzle and its scatter.")
@out_option
def emulate(machine_file: Path, firmware: str, grid: str, seed: int, out: Path | None) -> None:
    """Emulate a machine's boards and camera, to rehearse without hardware.

    It serves the other commands, from `jigsaw init` on, until Ctrl-C. It lays on the table whatever they ask
    a person to.
    """
    machine = load_machine(machine_file)
    machine = replace(machine, mock=replace(machine.mock, grid=parse_grid(grid), seed=seed))
    folder = new_folder(out, "emulate").absolute()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_emulation(machine, folder, firmware) as emulation, suppress(KeyboardInterrupt):
        click.echo("Emulating until Ctrl-C. In another terminal:")
        if machine.controller.gcode and machine.camera.driver == "usb":
            click.echo(f"  jigsaw init --emulator {shlex.quote(str(folder))}\nor, to skip that:")
        click.echo(f"  jigsaw calibrate machine --machine {shlex.quote(str(folder / MACHINE_NAME))}")
        while True:
            time.sleep(1)
    verdict = emulation.table.verdict()
    click.echo(f"{verdict.seated} of {verdict.pieces} pieces seated (simulated); see {folder}")
