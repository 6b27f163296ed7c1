"""The `--machine` option, which takes a file or the name of a shipped one."""

from pathlib import Path

import click

SHIPPED_MACHINES = {
    name: Path(__file__).with_name("machines") / f"{name}.yaml" for name in ("reference", "grbl", "mock")
}

machine_option = click.option(
    "--machine",
    "machine_file",
    required=True,
    metavar="FILE",
    callback=lambda _context, _option, given: SHIPPED_MACHINES.get(given, Path(given)),
    help=f"A machine file, or a shipped one: {', '.join(SHIPPED_MACHINES)}.",
)
