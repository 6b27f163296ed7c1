"""`jigsaw solve` on the real photo sets: its score, and its cost beside decoding the photos.

Usage: real_sets.py [--restyled] [RUN...]. A run is a set's name, and then --backs or options for derive.py.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2

from jigsaw_core.images import list_images
from measure import SHARED, decode_all, measure_call, measure_jigsaw, print_table

SCANS = ("white-1000", "white-photos")
LOOSE_SETS = (
    "backlit-100",
    "blue-card-54",
    "paper-49",
    "green-16",
    "tray-24",
    "flatbed-48",
    "backs-77",
    "backs-208",
    "fronts-208",
)
PRINTED_SETS = (
    "cartoon-100",
    "hero-48",
    "wood-20",
    "carpet-12",
    "pale-20",
    "owl-300",
    "butterfly-513",
    "poster-500",
    "tower-1008",
    "tower-1008 --backs",
    "painting-3168",
    "painting-3168 --backs",
    "round-15",
    "baffler-69",
)
DEGRADED = (
    "white-1000 --shrink 8",
    "white-1000 --shrink 16",
    "white-1000 --remove 100",
    "white-photos --stride 3 4",
)
RESTYLES = (
    "--turns 1 --mirror",
    "--gain 0.8",
    "--gain 1.25",
    "--scale 0.7",
    "--turns 3 --gain 0.8 --scale 0.7",
)
FAULTS = ("missed", "duplicated", "spurious", "joins_wrong", "seams_overlapping")


def run_tool(name: str, *arguments: object) -> str:
    command = [sys.executable, SHARED / "tools" / name, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def describe(score: dict) -> str:
    words = [verdict for verdict in ("perfect", "filled", "snug") if score.get(verdict)]
    if not words:
        words = [f"{score['joins_right']} joins" if "joins_right" in score else f"largest {score['largest']}"]
    words += [f"{score[fault]} {fault.replace('_', ' ')}" for fault in FAULTS if score.get(fault)]
    if "seam_misfit_worst_mm" in score:
        words.append(f"worst seam {score['seam_misfit_worst_mm']} mm")
    return ", ".join(words)


def measure_run(run: str) -> dict[str, object]:
    name, *options = run.split()
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = SHARED / "data" / name, Path(scratch) / "out"
        backs = [options.pop(), folder / "backs"] if options == ["--backs"] else []
        if options:
            source, folder = folder, Path(scratch) / "set"
            run_tool("derive.py", "degrade" if name in SCANS else "restyle", source, folder, *options)
        flags = cv2.IMREAD_GRAYSCALE if name == "white-1000" else cv2.IMREAD_COLOR
        _, floor = measure_call(partial(decode_all, list_images([folder / "scan", *backs[1:]]), flags))
        cost = measure_jigsaw("solve", folder / "scan", "--out", out, *backs)
        score = json.loads(run_tool("score.py", folder, out / "solution.json"))
    return {
        "set": run,
        "pieces": score["found"],
        "score": describe(score),
        "CPU s": cost.cpu,
        "× decoding": cost.cpu / floor.cpu,
        "cores busy": cost.cpu / cost.wall,
        "peak MB": cost.peak_mb,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help='such as "paper-49 --scale 0.7"; all by default')
    parser.add_argument("--restyled", action="store_true", help="turn, mirror, re-expose and resize each set")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    runs = arguments.runs or (
        LOOSE_SETS if arguments.restyled else SCANS + DEGRADED + LOOSE_SETS + PRINTED_SETS
    )
    if arguments.restyled:
        runs = [f"{name} {options}" for name in runs for options in RESTYLES]
    print_table(map(measure_run, runs))


if __name__ == "__main__":
    main()
