"""`jigsaw serve` as a user runs it."""

import http.client
import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from support.waiting import PATIENCE, heed_signals


@contextmanager
def serving(*arguments):
    """Yield the printed address, and end the server by Ctrl-C."""
    command = [sys.executable, "-m", "jigsaw_bringup", "serve", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_signals) as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


def ask(url, body=None, **headers):
    """Return the status and the body. With a body, which is bytes or else JSON, it is a POST."""
    parts = urlsplit(url)
    if isinstance(body, dict):
        body, headers = json.dumps(body), headers | {"Content-Type": "application/json"}
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE)
    try:
        connection.request("GET" if body is None else "POST", f"{parts.path}?{parts.query}", body, headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()
