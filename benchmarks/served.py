"""Use `jigsaw serve` as the page does: send photos, wait for the puzzle, tick a piece and end it.

Usage: served.py DIR PHOTO...
"""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener


def use(url: str, photos: list[Path]) -> None:
    def ask(path: str, body: bytes | None = None) -> dict:
        request = Request(url + path, body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)

    for photo in photos:
        ask(f"photo?name={photo.name}", photo.read_bytes())
    while (state := ask("state"))["progress"]:
        time.sleep(0.1)
    if state["problem"] or not ask("puzzle")["groups"]:
        raise SystemExit(f"nothing was solved: {state['problem']}")
    ask("laid", b'{"piece": 0, "laid": true}')


if __name__ == "__main__":
    command = [sys.executable, "-m", "jigsaw_bringup", "serve", sys.argv[1]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            use(re.search(r"http\S+", server.stdout.readline())[0], list(map(Path, sys.argv[2:])))
        finally:
            server.send_signal(signal.SIGTERM)
