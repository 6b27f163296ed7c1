"""Time and memory of a call or a command, and the table that every benchmark prints."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2

Result = TypeVar("Result")

SHARED = Path(__file__).resolve().parents[2] / "shared"
# A network with only loopback, so that no real robot can hear the benchmark.
ISOLATED = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")

_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float = float("nan")


def measure_call(call: Callable[[], Result]) -> tuple[Result, Cost]:
    """Run a call. Its peak memory is the whole process's, counted afresh from now."""
    Path("/proc/self/clear_refs").write_text("5")
    wall, cpu = time.perf_counter(), time.process_time()
    result = call()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak_kb = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return result, Cost(wall, cpu, int(peak_kb) / 1024)


def measure_command(*command: object) -> Cost:
    """Run a command that ends complete or partial; CPU time includes the children that it waited for."""
    # Linux starts a child's peak memory at its parent's, so a small process stands in between.
    timer = subprocess.run(
        [sys.executable, "-S", "-c", _TIMER, *map(str, command)], capture_output=True, text=True
    )
    if timer.returncode not in (0, 3):
        raise RuntimeError(f"{command} ended with status {timer.returncode}:\n{timer.stderr}")
    return Cost(*map(float, timer.stdout.split()))


def measure_jigsaw(*arguments: object) -> Cost:
    return measure_command(sys.executable, "-m", "jigsaw_bringup", *arguments)


def decode_all(paths: Iterable[Path], flags: int = cv2.IMREAD_COLOR) -> None:
    """Do the work that no reader of photos can avoid."""
    for path in paths:
        cv2.imread(str(path), flags)


def print_table(rows: Iterable[Mapping[str, object]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    for index, row in enumerate(rows):
        if index == 0:
            print("| " + " | ".join(row) + " |\n|" + "---|" * len(row))
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print("| " + " | ".join(cells) + " |", flush=True)
