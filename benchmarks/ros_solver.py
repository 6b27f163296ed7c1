"""The piece finder and solver nodes, from launch to answer. Source the built workspace first.

Usage: ros_solver.py solve|difficulty PATH ROWSxCOLS
"""

import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

from cases import Case
from jigsaw_bringup.terminal import parse_grid
from jigsaw_core.images import encode_image
from jigsaw_core.solution import SolveOptions
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.photo_set import write_photo_set
from measure import measure_command, measure_jigsaw
from ros import ISOLATED


def ask(request: str, path: Path, grid: tuple[int, int]) -> None:
    from jigsaw_bringup.ros.client import JigsawClient  # scaling.py imports this file without ROS too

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


def scaling_cases(scale: int, seed: int, folder: Path) -> list[Case]:
    """The floor here is the same request on the command line."""
    if shutil.which("ros2") is None:
        return []
    rows, cols = {1: (5, 8), 10: (20, 20)}[scale]
    picture, grid = paint_picture(100 * cols, 100 * rows, seed), f"{rows}x{cols}"
    (folder / "picture.png").write_bytes(encode_image(picture, ".png"))
    write_photo_set(cut_puzzle(rows, cols, seed, picture=picture), folder, seed)
    requests = {"solve": folder / "scan", "difficulty": folder / "picture.png"}
    return [
        Case(
            request,
            "ROS",
            f"{rows * cols} pieces",
            partial(measure_command, *ISOLATED, sys.executable, __file__, request, path, grid),
            partial(measure_jigsaw, request, path, "--grid", grid, "--out", folder / request),
        )
        for request, path in requests.items()
    ]


if __name__ == "__main__":
    ask(sys.argv[1], Path(sys.argv[2]), parse_grid(sys.argv[3]))
