"""The `jigsaw` command."""

import atexit
import gc
import importlib
import os
import warnings
from typing import Any

import click

from jigsaw_core.errors import EXIT_PARTIAL, explain

# The summaries live here so that `jigsaw --help` imports no numerical library.
COMMANDS = {
    "solve": "Solve a puzzle from photos of its pieces.",
    "serve": "Work on a puzzle, or a machine, in a browser.",
    "demo": "Scan, solve and assemble a puzzle on the mock robot.",
    "run": "Scan, solve and assemble a puzzle on a machine.",
    "init": "Measure a machine, and write its machine file.",
    "calibrate": "Calibrate a lens or a whole machine.",
    "check": "Test a machine, and name the fix for each failure.",
    "manual": "Home, jog, switch the vacuum or take a photo.",
    "emulate": "Emulate a machine's boards and camera, to rehearse without hardware.",
    "cut": "Cut a picture into a test puzzle, with its truth.",
    "compare": "Score a solution against a truth file.",
    "difficulty": "Estimate how hard a picture is for people to assemble.",
}


class _Jigsaw(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(importlib.import_module(f"jigsaw_bringup.commands.{cmd_name}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        # The work is spread over our own threads; BLAS's would only spin beside them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # A damaged image gets one line from us, without the decoders' own remarks.
        os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
        warnings.filterwarnings("ignore", module="PIL")
        # Imports and JSON make many small objects, which Python would collect after every 700.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)  # nor need it search them all on the way out
        try:
            return super().invoke(ctx)
        except Exception as error:
            if (problem := explain(error)) is None:
                raise
            click.echo(f"jigsaw: {problem}", err=True)
            ctx.exit(problem.exit_status)
        except KeyboardInterrupt:
            click.echo("jigsaw: interrupted", err=True)
            ctx.exit(EXIT_PARTIAL)


@click.group(cls=_Jigsaw, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Photograph loose jigsaw pieces, solve the puzzle and have a gantry assemble it.

    Exit status: 0 complete, 2 bad input or settings, 3 a partial result, 4 a machine fault.
    """
