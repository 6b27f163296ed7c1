"""`jigsaw run`."""

from pathlib import Path

import click

from jigsaw_bringup.console import job_folder, resume_option, terminal_controls
from jigsaw_bringup.hardware import local_rig, open_devices
from jigsaw_bringup.terminal import PATH, machine_option, out_option
from jigsaw_core.errors import EXIT_PARTIAL, InputError
from jigsaw_core.images import as_bgr, read_image
from jigsaw_core.lock import hold_machine
from jigsaw_core.machine import load_machine
from jigsaw_job.runner import run_job


@click.command()
@machine_option
@click.option(
    "--pieces",
    type=click.IntRange(1),
    metavar="N",
    help="How many the box holds, if the table cannot hold them all.",
)
@click.option("--dry-run", is_flag=True, help="Scan, solve and show the plan and its time. Touch no piece.")
@click.option("--box", type=PATH, metavar="FILE", help="The box's picture, or a photo of its lid.")
@resume_option
@out_option
def run(
    machine_file: Path, pieces: int | None, dry_run: bool, box: Path | None, resume: bool, out: Path | None
) -> None:
    """Scan, solve and assemble a puzzle on a machine."""
    machine = load_machine(machine_file)
    if box and machine.is_mock:
        raise InputError("the mock makes up its own puzzle, so it takes no --box")
    picture = as_bgr(read_image(box)) if box else None
    with hold_machine(machine_file):
        if machine.is_mock:
            from jigsaw_bringup.commands.demo import run_on_mock
            from jigsaw_bringup.mock.layout import MockPuzzle

            run_on_mock(machine, MockPuzzle(), job_folder(out, "run", resume), resume, dry_run)
            return
        with open_devices(machine) as devices, terminal_controls(devices.stop) as (controls, watch):
            rig, folder = local_rig(machine, devices, picture), job_folder(out, "run", resume)
            if machine.controller.emulated:
                from jigsaw_bringup.mock.emulation import with_operator

                watch = with_operator(machine, controls, watch)
            outcome = run_job(
                rig,
                folder,
                resume=resume,
                controls=controls,
                watch=watch,
                pieces=pieces or 0,
                dry_run=dry_run,
            )
    click.echo(
        f"{outcome.summary()}\nThat took {outcome.seconds / 60:.1f} minutes. See report.html in {folder}"
    )
    if not (outcome.complete or outcome.is_solved_for_hand):
        raise SystemExit(EXIT_PARTIAL)
