"""Reading Klipper's state through its API socket, as its G-code terminal does not show the configuration."""

import json
import socket
from pathlib import Path
from typing import Any

END = b"\x03"
LONGEST_ANSWER = 1 << 24


def query_objects(path: Path, objects: dict[str, list[str]], seconds: float) -> dict[str, Any]:
    """Return some fields of printer objects, or raise OSError or ValueError. A missing object is empty."""
    request = {"id": 1, "method": "objects/query", "params": {"objects": objects}}
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        connection.connect(str(path.resolve()))
        connection.sendall(json.dumps(request).encode() + END)
        answer = b""
        while END not in answer and len(answer) < LONGEST_ANSWER and (more := connection.recv(1 << 16)):
            answer += more
    match json.loads(answer.partition(END)[0]):
        case {"result": {"status": dict(status)}}:
            return status
    raise ValueError("the answer holds no status")
