"""From no machine file to a built puzzle, with the commands that a maker types, on the emulators. Simulated.

python benchmarks/first_puzzle.py [SEED [MACHINE...]]
"""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_bringup.mock.emulation import open_emulation
from jigsaw_core.machine import load_machine
from measure import print_table

# The shipped file that stands for the hardware, the firmware if it is GRBL, and the answers to `init`.
MACHINES = {
    "grbl-3-axes": ("grbl", "grbl", "y\n\n"),
    "grblhal": ("grbl", "grblhal", "1\ny\n\n"),
    "marlin": ("marlin", "grblhal", "1\ny\n\n"),
    "klipper": ("klipper", "grblhal", "1\ny\n\n"),
    "marlin-camera-only": ("marlin", "grblhal", "5\ny\n\n"),
    "lumenpnp": ("lumenpnp", "grblhal", "3\ny\n\n"),
}


def rehearse(name: str, seed: int, folder: Path) -> dict[str, object]:
    shipped, firmware, answers = MACHINES[name]
    hardware = load_machine(SHIPPED_MACHINES[shipped])
    mock = replace(hardware.mock, table="rough", grid=(4, 6), seed=seed, machine_seed=seed)
    (emulators := folder / "emulators").mkdir(parents=True)
    os.chdir(folder)
    row: dict[str, object] = {"machine (simulated)": name, "seed": seed, "questions": answers.count("\n")}
    with open_emulation(replace(hardware, mock=mock), emulators, firmware) as emulation:
        for command in (
            "init --emulator emulators",
            "calibrate machine --machine robot.yaml",
            "check --machine robot.yaml",
            "run --machine robot.yaml --out job",
        ):
            result = CliRunner().invoke(main, command, input=answers, catch_exceptions=False)
            row[f"{command.split()[0]} exit"] = result.exit_code
            print(f"$ jigsaw {command}\n{result.output}", file=sys.stderr)
            if result.exit_code:
                break
        verdict = emulation.table.verdict()
    solution = folder / "job" / "solution.json"
    solved = solution.exists() and json.loads(solution.read_text())["complete"]
    return row | {
        "solved": solved,
        "seated": verdict.seated,
        "drags": verdict.drags,
        "limit breaches": verdict.limit_breaches,
    }


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    with tempfile.TemporaryDirectory() as temporary:
        print_table(rehearse(name, seed, Path(temporary, name)) for name in sys.argv[2:] or MACHINES)
