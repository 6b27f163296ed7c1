"""One mock job through ROS beside the same job through the command line. Source the built workspace first."""

import json
import subprocess
import tempfile
import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_bringup.mock.files import BEFORE_NAME, VERDICT_NAME
from jigsaw_bringup.terminal import parse_grid
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.machine import load_machine, save_machine
from jigsaw_job.outcome import OUTCOME_NAME
from jigsaw_sim.calibration.careful import careful_calibration
from measure import ISOLATED, Cost, measure_command, print_table

TWELVE_MEGAPIXELS = 25.8  # pixels a millimetre
SAMPLE_SECONDS = 1.0
PROCESSES = ("job", "piece_finder", "solver", "calibration", "mock_hardware")


def write_machine(folder: Path, grid: tuple[int, int], seed: int, pixels_per_mm: float) -> Path:
    """The mock's clock ignores computing here, so that both runs meet the very same table."""
    machine = load_machine(MOCK_MACHINE)
    mock = replace(machine.mock, grid=grid, seed=seed, pixels_per_mm=pixels_per_mm, computing="none")
    machine = replace(machine, mock=mock, calibration=folder / "calibration.yaml")
    save_calibration(careful_calibration(machine), machine, machine.calibration)
    save_machine(machine, folder / "machine.yaml")
    return folder / "machine.yaml"


def through_ros(machine: Path, out: Path, launch_file: str = "solve.launch.py", *arguments: str) -> Cost:
    launch = "ros2", "launch", "jigsaw_bringup", launch_file, f"machine:={machine}", f"out:={out}"
    return measure_command(*ISOLATED, *launch, *arguments)


def through_command_line(machine: Path, out: Path) -> Cost:
    return measure_command(
        "ros2", "run", "jigsaw_bringup", "jigsaw", "run", "--machine", machine, "--out", out
    )


def describe(interface: str, out: Path, cost: Cost) -> dict[str, object]:
    """The job's own time runs from the laying of the table to its verdict, which leaves start-up aside."""
    verdict = json.loads((out / VERDICT_NAME).read_text())
    return {
        "Through": interface,
        "Job, s": (out / VERDICT_NAME).stat().st_mtime - (out / BEFORE_NAME).stat().st_mtime,
        "Whole command, s": cost.wall,
        "CPU, s": cost.cpu,
        "Seated": f"{verdict['seated']} of {verdict['pieces']}",
        "Photos taken": verdict["photos"],
        "Scan photos kept": len(list((out / "scan").glob("*.jpg"))),
    }


def layout(out: Path) -> tuple[list[tuple[int, int, int]], np.ndarray]:
    pieces = json.loads((out / "solution.json").read_text())["assemblies"][0]["pieces"]
    cells = [(piece["id"], piece["row"], piece["col"]) for piece in pieces]
    return cells, np.array([piece["layout_corners"] for piece in pieces])


def sample_memory(out: Path, stop: threading.Event, samples: dict[str, dict[str, list[float]]]) -> None:
    """Note the megabytes of each of our nodes, by phase, until the job has ended."""
    while not stop.wait(SAMPLE_SECONDS) and not (out / OUTCOME_NAME).exists():
        if not (out / "scan").exists():
            continue
        phase = "assembly" if (out / "report.html").exists() else "scan"
        listing = subprocess.run(
            ["ps", "-eo", "pid=,ppid=,rss=,comm=,args="], capture_output=True, text=True
        ).stdout
        rows = [line.split(maxsplit=4) for line in listing.splitlines()]
        launches = {pid for pid, *_, arguments in rows if f"out:={out}" in arguments}
        for _, parent, kilobytes, name, _ in rows:
            if parent in launches and name in PROCESSES:
                samples[name][phase].append(int(kilobytes) / 1024)


@click.command(help=__doc__)
@click.option("--grid", default="25x40", show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--pixels-per-mm", default=TWELVE_MEGAPIXELS, show_default=True)
def main(grid: str, seed: int, pixels_per_mm: float) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        machine = write_machine(folder, parse_grid(grid), seed, pixels_per_mm)
        direct, ros = folder / "direct", folder / "ros"
        rows = [describe("command line", direct, through_command_line(machine, direct))]
        stop, samples = threading.Event(), defaultdict(lambda: defaultdict(list))
        threading.Thread(target=sample_memory, args=(ros, stop, samples), daemon=True).start()
        rows.append(describe("ROS", ros, through_ros(machine, ros)))
        stop.set()
        print_table(rows)
        (cells, corners), (ros_cells, ros_corners) = layout(direct), layout(ros)
    same = f"yes, to {np.abs(corners - ros_corners).max():.1g} mm" if cells == ros_cells else "NO"
    print(f"\nTime ratio: {rows[1]['Job, s'] / rows[0]['Job, s']:.2f}. Same solution: {same}.\n")
    print_table(
        {"Process": name}
        | {
            f"MB at a quarter, half and all of the {phase}": ", ".join(
                f"{megabytes[int(share * (len(megabytes) - 1))]:.0f}" for share in (0.25, 0.5, 1)
            )
            for phase, megabytes in phases.items()
        }
        for name, phases in samples.items()
    )


if __name__ == "__main__":
    main()
