"""What the job node is given by whoever starts it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from jigsaw_core.machine import Machine
from jigsaw_core.solution import Solution
from jigsaw_job.calibration.report import CalibrationReport


@dataclass(frozen=True)
class JobSetup:
    machine: Machine
    machine_file: str
    machine_to_resume: Callable[[Path], Machine]  # a mock job's folder keeps its own
    wrapped_devices: tuple[str, ...]  # our own device nodes that run behind a lab's
    write_results: Callable[[Solution, Path, bool], None]
    install_calibration: Callable[[Machine, CalibrationReport, Path], Path]
    out: str
    resume: bool
    pieces: int
    dry_run: bool
    autostart: bool
    calibrate: bool
    exit_when_done: bool
