"""An Android phone with a camera app, reached through a stand-in adb executable."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jigsaw_sim.emulators import adb_client
from jigsaw_sim.emulators.sockets import serving

ACTIVITY = "org.example.camera/.Camera"
FOLDER = "/sdcard/DCIM/Camera"


class _Refused(Exception):
    pass


class Phone:
    """Its public attributes can be changed from outside, as mishaps."""

    def __init__(self, photograph: Callable[[], bytes]) -> None:
        self.photos: dict[str, bytes] = {}
        self.in_front = "org.example.launcher/.Home"
        self.connected = True
        self.locked = False
        self.saves_after = 0  # listings of the folder, before a new photo shows in it
        self.partial_reads = 0  # so many reads find their photo half written
        self.photograph = photograph
        self._unsaved: list[bytes] = []
        self._shots = 0

    @contextmanager
    def serving(self, executable: Path) -> Iterator[None]:
        """Write the stand-in adb, and answer it. No real adb or adb server takes part."""
        link = executable.with_name("phone")
        with serving(link, lambda request: self._answer(request.decode().split("\0"))):
            client = shlex.join([sys.executable, "-IS", adb_client.__file__, str(link.resolve())])
            executable.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
            executable.chmod(0o755)
            yield

    def _answer(self, arguments: list[str]) -> bytes:
        """Return the exit status as one byte, then the output."""
        _, *command = arguments[2:] if arguments[0] == "-s" else arguments
        try:
            if not self.connected:
                raise _Refused("adb: no devices/emulators found")
            return b"\0" + self._run(shlex.split(" ".join(command)))
        except _Refused as refusal:
            return f"\1{refusal}\n".encode()

    def _run(self, command: list[str]) -> bytes:
        match command:
            case ["dumpsys", "activity", "activities"]:
                return f"  mFocusedWindow=Window{{1f u0 {self.in_front}}}\n".encode()
            case ["am", "start", "-S", "-n", activity]:
                self._unsaved.clear()
                self.in_front = self.in_front if self.locked else activity
            case ["input", "tap", _, _] | ["input", "keyevent", "KEYCODE_CAMERA"]:
                if self.in_front == ACTIVITY:
                    self._unsaved.append(self.photograph())
            case ["input", "keyevent", "KEYCODE_WAKEUP"] | ["wm", "dismiss-keyguard"]:
                pass
            case ["ls", "-1", folder] if folder == FOLDER:
                self._save_shots()
                return "".join(f"{name}\n" for name in sorted(self.photos)).encode()
            case ["cat", path]:
                return self._read(self._name_of(path))
            case ["head", "-c", count, path]:
                return self.photos[self._name_of(path)][: int(count)]
            case ["rm", path]:
                del self.photos[self._name_of(path)]
            case _:
                raise _Refused(f"{shlex.join(command)}: not found")
        return b""

    def _save_shots(self) -> None:
        if self._unsaved and self.saves_after:
            self.saves_after -= 1
            return
        while self._unsaved:
            self._shots += 1
            self.photos[f"20240101_{self._shots:06}.jpg"] = self._unsaved.pop(0)

    def _read(self, name: str) -> bytes:
        data = self.photos[name]
        if self.partial_reads:
            self.partial_reads -= 1
            return data[: len(data) * 3 // 4]
        return data

    def _name_of(self, path: str) -> str:
        name = path.removeprefix(f"{FOLDER}/")
        if name not in self.photos:
            raise _Refused(f"{path}: No such file or directory")
        return name
