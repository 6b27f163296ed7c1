"""`jigsaw check`: test a machine."""

from pathlib import Path

import click

from jigsaw_bringup.bench import open_bench
from jigsaw_bringup.console import stop_on_signal
from jigsaw_bringup.terminal import machine_option
from jigsaw_core.errors import EXIT_PARTIAL, MachineFault
from jigsaw_job.selfcheck.checklist import Checklist

COLOURS = {"ok": "green", "FAIL": "red", "skip": "yellow"}


@click.command()
@machine_option
@click.pass_context
def check(context: click.Context, machine_file: Path) -> None:
    """Test a machine, and name the fix for each failure.

    The machine moves. Clear the assembly area, and lay a few pieces in the middle of the staging area.
    """
    verdicts = set()
    with open_bench(machine_file) as bench, stop_on_signal(bench.stop):
        click.echo(f"Checking {machine_file}" + " (simulated)" * bench.machine.is_simulated)
        for result in Checklist(bench).run():
            verdicts.add(result.verdict)
            verdict = click.style(f"{result.verdict:4}", fg=COLOURS[result.verdict])
            click.echo(f"{verdict}  {result.name:11}  {result.detail}")
    context.exit(
        MachineFault.exit_status if "FAIL" in verdicts else EXIT_PARTIAL if "skip" in verdicts else 0
    )
