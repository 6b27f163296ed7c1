"""Launch the piece finder and solver nodes, and wait for one answer. `scaling.py` times this program."""

import os
import signal
import subprocess
from pathlib import Path

import click

from jigsaw_bringup.ros.client import JigsawClient
from jigsaw_bringup.terminal import parse_grid
from jigsaw_core.solution import SolveOptions


@click.command(help=__doc__)
@click.argument("request", type=click.Choice(["solve", "difficulty"]))
@click.argument("path", type=Path)
@click.option("--grid", metavar="ROWSxCOLS")
@click.option("--backs", default="")
def ask(request: str, path: Path, grid: str | None, backs: str) -> None:
    size = parse_grid(grid) if grid else None
    command = ["ros2", "launch", "jigsaw_bringup", "solve.launch.py", "role:=vision"]
    with subprocess.Popen(command, start_new_session=True) as launch:
        try:
            with JigsawClient() as client:
                if request == "solve":
                    client.solve([path], SolveOptions(size), backs=backs)
                else:
                    client.estimate_difficulty(path, grid=size or (0, 0))
        finally:
            os.killpg(launch.pid, signal.SIGINT)


if __name__ == "__main__":
    ask()
