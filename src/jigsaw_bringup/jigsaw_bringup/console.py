"""A job at the terminal: its folder, its progress, and the operator's keys."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import click
from tqdm import tqdm

from jigsaw_bringup.mock.files import MOCK_FILES
from jigsaw_bringup.terminal import new_folder, progress_bars
from jigsaw_core.errors import InputError
from jigsaw_core.signals import on_stop_signal
from jigsaw_core.stop import StopLatch
from jigsaw_job.controls import MACHINE_STOPS, Controls
from jigsaw_job.events import Event, Notice, Phase, Status, Watcher
from jigsaw_job.journal import JOURNAL_NAME

KEYS_HINT = "Type x to stop at once, p to pause, r to resume, s to skip a piece or c to cancel, then Enter."
HALT_HINTS = {
    Phase.PAUSED: "paused; type r and Enter to resume",
    Phase.STOPPED: "stopped; once the machine is clear, type r and Enter to home it and go on",
}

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
def terminal_controls(latch: StopLatch) -> Iterator[tuple[Controls, Watcher]]:
    """Yield controls that are bound to the keyboard and to signals, and a watcher that shows progress.

    With no keyboard nobody can resume a stopped job, so a stop ends it.
    """
    keyboard = sys.stdin.isatty()
    controls = Controls(latch, MACHINE_STOPS if keyboard else ())
    if keyboard:
        click.echo(KEYS_HINT, err=True)
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # or reading keys would suspend a job in the background
        threading.Thread(target=_read_keys, args=(controls,), daemon=True).start()
    with on_stop_signal(controls.cancel, raise_on_second=True), progress_bars() as progress:

        def watch(event: Event) -> None:
            if isinstance(event, Notice):
                tqdm.write(f"jigsaw: {event.text}", sys.stderr)
            elif isinstance(event, Status) and event.phase in HALT_HINTS:
                tqdm.write(f"jigsaw: {HALT_HINTS[event.phase]}", sys.stderr)
            elif isinstance(event, Status):
                progress(event.phase.capitalize(), event.done, event.total)

        yield controls, watch


def stop_on_signal(latch: StopLatch) -> AbstractContextManager[None]:
    """Make Ctrl-C halt the machine, in a command other than a job."""
    return on_stop_signal(Controls(latch).cancel, raise_on_second=True)


def _read_keys(controls: Controls) -> None:
    actions = {
        "pause": controls.pause,
        "resume": controls.resume,
        "skip": controls.skip,
        "cancel": controls.cancel,
    }
    actions |= {word[0]: action for word, action in actions.items()}
    actions |= dict.fromkeys(("x", "stop"), controls.stop)
    # Unbuffered, as a thread that holds a buffer's lock would stop Python from exiting cleanly.
    with suppress(OSError), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
        for line in keyboard:
            action = actions.get(line.decode(errors="replace").strip().lower())
            action() if action else click.echo(KEYS_HINT, err=True)
