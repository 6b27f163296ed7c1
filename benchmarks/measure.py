"""Time and memory of a call or a command, and the table that every benchmark prints."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float = float("nan")


def measure_call(call: Callable[[], Result]) -> tuple[Result, Cost]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = call()
    return result, Cost(time.perf_counter() - wall, time.process_time() - cpu)


def measure_command(*command: object) -> Cost:
    """Run a command that ends complete or partial; CPU time includes the children that it waited for."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert process.stderr is not None
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        raise RuntimeError(f"{command} ended with status {process.returncode}:\n{errors.decode()}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_jigsaw(*arguments: object) -> Cost:
    return measure_command(sys.executable, "-m", "jigsaw_bringup", *arguments)


def print_table(rows: Iterable[Mapping[str, object]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    for index, row in enumerate(rows):
        if index == 0:
            print("| " + " | ".join(row) + " |\n|" + "---|" * len(row))
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print("| " + " | ".join(cells) + " |", flush=True)
