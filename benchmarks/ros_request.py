"""Launch the piece finder and solver nodes, and wait for one answer. `scaling.py` times this program.

Usage: ros_request.py solve|difficulty PATH ROWSxCOLS
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

from jigsaw_bringup.ros.client import JigsawClient
from jigsaw_bringup.terminal import parse_grid
from jigsaw_core.solution import SolveOptions


def ask(request: str, path: Path, grid: tuple[int, int]) -> None:
    command = ["ros2", "launch", "jigsaw_bringup", "solve.launch.py", "role:=vision"]
    with subprocess.Popen(command, start_new_session=True) as launch:
        try:
            with JigsawClient() as client:
                if request == "solve":
                    client.solve([path], SolveOptions(grid))
                else:
                    client.estimate_difficulty(path, grid=grid)
        finally:
            os.killpg(launch.pid, signal.SIGINT)


if __name__ == "__main__":
    ask(sys.argv[1], Path(sys.argv[2]), parse_grid(sys.argv[3]))
