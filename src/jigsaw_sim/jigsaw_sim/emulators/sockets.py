"""One request and one answer a connection, on a Unix socket that only this user can reach."""

import socket
import socketserver
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jigsaw_sim.emulators.port import WAKE_SECONDS


@contextmanager
def serving(link: Path, answer: Callable[[bytes], bytes], end: bytes | None = None) -> Iterator[None]:
    """Answer each request, which lasts until `end` or until the caller stops writing."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            request = b""
            while not (end and request.endswith(end)) and (more := self.request.recv(1 << 16)):
                request += more
            with suppress(BrokenPipeError):  # the caller timed out
                self.request.sendall(answer(request.removesuffix(end or b"")))

    # A socket's path is limited to about 100 bytes, so it lies elsewhere, behind a link.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.UnixStreamServer(f"{folder}/socket", Handler) as server,
    ):
        link.symlink_to(f"{folder}/socket")
        threading.Thread(target=server.serve_forever, args=(WAKE_SECONDS,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            link.unlink()


def ask(link: Path, request: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(link.resolve()))
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as answer:
            return answer.read()
