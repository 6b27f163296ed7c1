"""Time every feature through every interface, on a small and a ten-times-larger input from a fresh seed."""

import importlib
import multiprocessing
import secrets
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from measure import Cost, print_table

TOPICS = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef scaling_cases(" in path.read_text()
)
MOST_TIME_RATIO, MOST_MEMORY_RATIO = 20, 12

Measured = tuple[str, str, str, Cost, Cost]


def measure_topic(topic: str, scale: int, seed: int) -> list[Measured]:
    with tempfile.TemporaryDirectory() as folder:
        cases = importlib.import_module(topic).scaling_cases(scale, seed, Path(folder))
        return [(case.feature, case.interface, case.size, case.run(), case.floor()) for case in cases]


def measure_apart(topic: str, scale: int, seed: int) -> list[Measured]:
    """Use a fresh process, so that no topic's memory or caches count for another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure_topic, topic, scale, seed).result()


def compare_scales(topic: str, seed: int) -> Iterator[dict[str, object]]:
    for small, large in zip(measure_apart(topic, 1, seed), measure_apart(topic, 10, seed), strict=True):
        feature, interface, small_size, small_cost, small_floor = small
        *_, large_size, large_cost, large_floor = large
        time_ratio, memory_ratio = large_cost.wall / small_cost.wall, large_cost.peak_mb / small_cost.peak_mb
        over = time_ratio > MOST_TIME_RATIO or memory_ratio > MOST_MEMORY_RATIO
        yield {
            "Feature": feature,
            "Through": interface,
            "Input": f"{small_size} / {large_size}",
            "Seconds": f"{small_cost.wall:.2g} / {large_cost.wall:.3g}",
            "Floor, s": f"{small_floor.wall:.2g} / {large_floor.wall:.2g}",
            "Peak MB": f"{small_cost.peak_mb:.0f} / {large_cost.peak_mb:.0f}",
            "Time ×": f"{time_ratio:.1f}",
            "Memory ×": f"{memory_ratio:.1f}" + (" (over the limit)" if over else ""),
        }


@click.command(help=__doc__)
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
@click.option("--seed", type=int, default=lambda: secrets.randbelow(10**6), help="[default: a fresh one]")
def main(topics: tuple[str, ...], seed: int) -> None:
    print(f"Seed {seed}\n")
    print_table(row for topic in topics or TOPICS for row in compare_scales(topic, seed))


if __name__ == "__main__":
    main()
