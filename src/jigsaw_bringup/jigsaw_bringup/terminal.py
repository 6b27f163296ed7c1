"""What the subcommands share: common options and the progress bar."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from tqdm import tqdm

from jigsaw_core.errors import InputError
from jigsaw_core.progress import Progress

PATH = click.Path(path_type=Path)

out_option = click.option(
    "--out", type=PATH, metavar="DIR", help="A new or empty folder for the results.  [default: under ./out]"
)


def parse_grid(text: str) -> tuple[int, int]:
    """Read a size such as 25x40."""
    match = re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX×]\s*([1-9]\d{0,5})\s*", text)
    if match is None:
        raise InputError(f"{text!r} is not a size such as 25x40")
    return int(match[1]), int(match[2])


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show the current phase on standard error: as a bar on a terminal, else as one line a phase."""
    bar: tqdm | None = None
    current = None

    def show(phase: str, done: int, total: int) -> None:
        nonlocal bar, current
        if bar is None or phase != current:
            if bar is not None:
                bar.close()
            bar, current = tqdm(desc=phase, total=total, leave=False, disable=None, unit=""), phase
            if bar.disable:
                click.echo(f"{phase}...", err=True)
        bar.total = total
        bar.update(done - bar.n)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()
