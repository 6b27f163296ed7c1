"""Time every feature through every interface, on a small and a ten-times-larger input from a fresh seed."""

import multiprocessing
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from features import FEATURES
from measure import Cost, measure_call, print_table

MOST_TIME_RATIO, MOST_MEMORY_RATIO = 20, 12


def measure_apart(call: Callable[[], object]) -> Cost:
    """Use a fresh process, so that no other call's memory or caches count."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_cost_of, call).result()


def _cost_of(call: Callable[[], object]) -> Cost:
    return measure_call(call)[1]


def measure_feature(feature: str, scale: int, seed: int) -> tuple[str, dict[str, Cost], Cost]:
    """Return the input's size, each interface's cost and the floor, which may read what the library wrote."""
    with tempfile.TemporaryDirectory() as folder:
        case = FEATURES[feature](scale, seed, Path(folder))
        costs = {"library": measure_apart(case.library)}
        if case.command_line:
            costs["command line"] = case.command_line()
        if case.ros and shutil.which("ros2"):
            costs["ROS"] = case.ros()
        return case.size, costs, measure_apart(case.floor)


def compare_scales(feature: str, seed: int) -> Iterator[dict[str, object]]:
    sizes, costs, floors = zip(*(measure_feature(feature, scale, seed) for scale in (1, 10)), strict=True)
    for interface in costs[0]:
        small, large = (cost[interface] for cost in costs)
        time_ratio, memory_ratio = large.cpu / small.cpu, large.peak_mb / small.peak_mb
        yield {
            "Feature": feature,
            "Through": interface,
            "Input": " / ".join(sizes),
            "CPU s": f"{small.cpu:.2g} / {large.cpu:.3g}",
            "Floor, s": " / ".join(f"{floor.cpu:.2g}" for floor in floors),
            "Peak MB": f"{small.peak_mb:.0f} / {large.peak_mb:.0f}",
            "Floor, MB": " / ".join(f"{floor.peak_mb:.0f}" for floor in floors),
            "Time ×": _marked(time_ratio, MOST_TIME_RATIO),
            "Memory ×": _marked(memory_ratio, MOST_MEMORY_RATIO),
        }


def _marked(ratio: float, limit: float) -> str:
    return f"{ratio:.1f}" + (" (over the limit)" if ratio > limit else "")


@click.command(help=__doc__)
@click.argument("features", nargs=-1, type=click.Choice(list(FEATURES)))
@click.option("--seed", type=int, default=lambda: secrets.randbelow(10**6), help="[default: a fresh one]")
def main(features: tuple[str, ...], seed: int) -> None:
    print(f"Seed {seed}\n")
    print_table(row for feature in features or FEATURES for row in compare_scales(feature, seed))


if __name__ == "__main__":
    main()
