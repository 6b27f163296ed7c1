"""Calibration: accuracy on random mock machines and on real chessboard photos, and the cost of cutting.

Usage: python benchmarks/calibration.py [MACHINES]
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_core.calibration_target import BOARD
from jigsaw_core.images import list_images
from jigsaw_core.machine import load_machine
from jigsaw_job.calibration.procedure import calibrate_machine
from jigsaw_sim.calibration.accuracy import placement_errors
from jigsaw_sim.calibration.target import target_table
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.hidden import random_machine
from jigsaw_vision.calibrate.lens import calibrate_lens
from measure import SHARED, print_table

PUBLISHED_FOCAL_LENGTH = 535.9157


def random_machines(count: int) -> Iterator[dict[str, object]]:
    shipped = load_machine(SHIPPED_MACHINES["mock"])
    for seed in range(count):
        machine = random_machine(replace(shipped, mock=replace(shipped.mock, computing="cpu")), seed)
        with tempfile.TemporaryDirectory() as folder:
            report = calibrate_machine(machine, mock_devices(target_table(machine)), Path(folder))
        errors = machine.mock.errors
        yield {
            "machine (simulated)": seed,
            "tilt, °": errors.tilt_degrees,
            "distortion, %": 100 * errors.distortion,
            "backlash, mm": errors.backlash,
            "runout, mm": errors.runout,
            "passed": report.passed,
            "minutes": report.seconds / 60,
            "reported error, mm": report.residuals[-1].mm,
            "true error (95%), mm": float(np.percentile(placement_errors(machine, report.calibration), 95)),
        }


def chessboard() -> Iterator[dict[str, object]]:
    fit = calibrate_lens(list_images([SHARED / "data" / "chessboard"]), BOARD, 25)
    focal = float(fit.lens.matrix[0, 0])
    yield {
        "photos": fit.photos,
        "focal length, px": focal,
        "from the published, %": 100 * (focal / PUBLISHED_FOCAL_LENGTH - 1),
        "RMS, px": fit.rms,
    }


if __name__ == "__main__":
    print_table(random_machines(int(sys.argv[1]) if sys.argv[1:] else 20))
    if SHARED.is_dir():
        print()
        print_table(chessboard())
