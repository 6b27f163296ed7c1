"""`jigsaw serve`."""

import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
import qrcode

from jigsaw_bringup.bench import open_bench
from jigsaw_bringup.machines import find_machine
from jigsaw_bringup.procedures import BenchProcedures
from jigsaw_bringup.results import write_results
from jigsaw_bringup.terminal import PATH, new_folder
from jigsaw_core.errors import InputError
from jigsaw_core.lock import hold_folder
from jigsaw_core.signals import on_stop_signal
from jigsaw_core.solution_file import SOLUTION_NAME
from jigsaw_web.access import LOOPBACK, lan_addresses
from jigsaw_web.console import Console
from jigsaw_web.notes import NOTES_NAME
from jigsaw_web.server import Server
from jigsaw_web.session import Session


@click.command()
@click.argument("folder", type=PATH, required=False, metavar="[DIR]")
@click.option("--machine", "machine_file", metavar="FILE", help="Also work this machine from the page.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]")
@click.option("--lan", is_flag=True, help="Let phones on this network in, by a QR code.")
def serve(folder: Path | None, machine_file: str | None, port: int, lan: bool) -> None:
    """Work on a puzzle in a browser: add photos, and be led piece by piece.

    DIR is a result to carry on with, or a new folder.  [default: under ./out]
    """
    addresses = [LOOPBACK, *(lan_addresses() if lan else ())]
    if lan and len(addresses) == 1:
        raise InputError("--lan found no private network; connect this computer to the phone's Wi-Fi")
    if not folder or not any((folder / name).exists() for name in (SOLUTION_NAME, NOTES_NAME)):
        folder = new_folder(folder, "serve")
    with hold_folder(folder), _open_console(machine_file, folder) as console:
        session, ended = Session(folder, write_results), threading.Event()
        server = Server(session, console, addresses, port)
        with on_stop_signal(ended.set, raise_on_second=True):
            for work in (session.work, server.run):
                threading.Thread(target=work, daemon=True).start()
            if lan:
                show_to_phones(server.urls[1:])
            click.echo(f"Open {server.urls[0]}\nEverything is kept in {folder}. Press Ctrl-C to end.")
            ended.wait()


@contextmanager
def _open_console(machine_file: str | None, folder: Path) -> Iterator[Console | None]:
    if machine_file is None:
        yield None
        return
    path = find_machine(machine_file)
    with open_bench(path) as bench, closing(Console(bench, BenchProcedures(bench, path), folder)) as console:
        yield console


def show_to_phones(urls: list[str]) -> None:
    code, drawn = qrcode.QRCode(border=2), io.StringIO()
    code.add_data(urls[0])
    code.print_ascii(drawn, invert=True)
    click.echo(f"{drawn.getvalue()}On a phone, scan that or open {' or '.join(urls)}")
