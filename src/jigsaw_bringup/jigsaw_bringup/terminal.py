"""What the subcommands share: common options and the progress bar."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from tqdm import tqdm

from jigsaw_bringup.machines import SHIPPED_MACHINES, find_machine
from jigsaw_core.errors import InputError
from jigsaw_core.lock import release_folder
from jigsaw_core.progress import Progress
from jigsaw_core.storage import claim_output_folder

SECONDS_BETWEEN_LINES = 3
PATH = click.Path(path_type=Path)

machine_option = click.option(
    "--machine",
    "machine_file",
    required=True,
    metavar="FILE",
    callback=lambda _context, _option, given: find_machine(given),
    help=f"A machine file, or a shipped one: {', '.join(SHIPPED_MACHINES)}.",
)
out_option = click.option(
    "--out", type=PATH, metavar="DIR", help="A new or empty folder for the results.  [default: under ./out]"
)


def new_folder(requested: Path | None, kind: str) -> Path:
    """Claim the command's output folder. If it is new and the command leaves it empty, it is removed."""
    existed = requested is not None and requested.exists()
    folder = claim_output_folder(requested, kind)

    @click.get_current_context().call_on_close
    def give_up_claim() -> None:
        if not existed:
            with suppress(OSError):
                folder.rmdir()
        release_folder(folder)

    return folder


def parse_grid(text: str) -> tuple[int, int]:
    """Read a size such as 25x40."""
    match = re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX×]\s*([1-9]\d{0,5})\s*", text)
    if match is None:
        raise InputError(f"{text!r} is not a size such as 25x40")
    return int(match[1]), int(match[2])


def parse_tile(text: str) -> tuple[int, int]:
    """Read a tile's width and height, such as 28 or 40x24."""
    return parse_grid(f"{text}x{text}" if text.isdigit() else text)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show long work on standard error: as a bar on a terminal, and in a log as a line now and then."""
    live = sys.stderr.isatty()
    bar = tqdm(leave=False, disable=not live, unit="")
    current, next_line = None, time.monotonic() + SECONDS_BETWEEN_LINES

    def show(phase: str, done: int, total: int) -> None:
        nonlocal current, next_line
        if live:
            if (phase, total) != current:
                current = phase, total
                bar.set_description(phase, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)
        elif time.monotonic() >= next_line:
            next_line = time.monotonic() + SECONDS_BETWEEN_LINES
            click.echo(f"{phase}: {done} of {total}", err=True)

    with bar:
        yield show
