"""A job at the terminal: its folder, its progress, and the operator's keys."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from jigsaw_bringup.mock.table import MOCK_FILES
from jigsaw_bringup.terminal import new_folder, progress_bars
from jigsaw_core.errors import InputError
from jigsaw_job.controls import Controls
from jigsaw_job.events import Event, Notice, Phase, Status, Watcher
from jigsaw_job.journal import JOURNAL_NAME

KEYS_HINT = "Type p to pause, r to resume, s to skip a piece or c to cancel, then Enter."

resume_option = click.option(
    "--resume", is_flag=True, help="Carry on with the job in --out, or else the latest one under ./out."
)


def job_folder(requested: Path | None, kind: str, resume: bool) -> Path:
    if not resume:
        if requested and (requested / JOURNAL_NAME).exists():
            raise InputError(f"{requested} already holds a job; add --resume, or choose a new folder")
        return new_folder(requested, kind)
    folder = requested or max(Path("out").glob(f"{kind}-*"), default=Path("out"))
    # A job that died before it began its journal has moved nothing, and left only the mock's files.
    unstarted = folder.is_dir() and all(entry.name in MOCK_FILES for entry in folder.glob("[!.]*"))
    if not (unstarted or (folder / JOURNAL_NAME).exists()):
        raise InputError(f"{folder} holds no job to resume")
    return folder


@contextmanager
def attend() -> Iterator[tuple[Controls, Watcher]]:
    """Give controls that the keyboard and signals work, and a watcher that shows progress."""
    controls = Controls()
    if sys.stdin.isatty():
        click.echo(KEYS_HINT, err=True)
        threading.Thread(target=_read_keys, args=(controls,), daemon=True).start()
    with _signals_cancel(controls), progress_bars() as progress:

        def watch(event: Event) -> None:
            if isinstance(event, Notice):
                tqdm.write(f"jigsaw: {event.text}", sys.stderr)
            elif isinstance(event, Status) and event.phase is Phase.PAUSED:
                tqdm.write("jigsaw: paused; type r and Enter to resume", sys.stderr)
            elif isinstance(event, Status):
                progress(event.phase.capitalize(), event.done, event.total)

        yield controls, watch


def _read_keys(controls: Controls) -> None:
    actions = {
        "pause": controls.pause,
        "resume": controls.resume,
        "skip": controls.skip,
        "cancel": controls.cancel,
    }
    actions |= {word[0]: action for word, action in actions.items()}
    # Unbuffered, as a thread that holds a buffer's lock would stop Python from exiting cleanly.
    with suppress(OSError), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
        for line in keyboard:
            action = actions.get(line.decode(errors="replace").strip().lower())
            action() if action else click.echo(KEYS_HINT, err=True)


@contextmanager
def _signals_cancel(controls: Controls) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the job set its piece down; a second one stops it at once."""

    def cancel(*_: object) -> None:
        if controls.ending:
            raise KeyboardInterrupt
        controls.cancel()

    # Reading keys would otherwise suspend a job that is sent to the background.
    handlers: dict[int, Any] = {signal.SIGINT: cancel, signal.SIGTERM: cancel, signal.SIGTTIN: signal.SIG_IGN}
    earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
