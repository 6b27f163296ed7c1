"""An Android phone's own camera app, worked over adb."""

import io
import shlex
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import PIL.Image

from jigsaw_core.device_settings import AdbSettings, CameraSettings
from jigsaw_core.errors import Fault, MachineFault

POLL_SECONDS = 0.1
JPEG_START = b"\xff\xd8"
FIRST_APP_MARKER, LAST_APP_MARKER = 0xE0, 0xEF
METADATA_MARKERS = (0xE1, 0xED)  # EXIF and XMP; IPTC


class AdbCamera:
    def __init__(self, camera: CameraSettings, settings: AdbSettings) -> None:
        self._settle = camera.settle
        self._timeout = camera.timeout
        self._settings = settings
        self._shot_pending = False
        self._fetcher = ThreadPoolExecutor(1)

    def capture(self) -> bytes:
        return self._fetch(self._shoot())

    def expose(self) -> Callable[[], bytes]:
        """Return once the photo's file has begun. An app may list an empty one before the exposure."""
        before = self._shoot()
        self._await_new_photo(before, ("head", "-c", str(len(JPEG_START))), JPEG_START.__eq__)
        return self._fetcher.submit(self._fetch, before).result

    def _shoot(self) -> set[str]:
        """Press the shutter, and return the photos that were there before."""
        settled_at = time.monotonic() + self._settle
        self._fetcher.submit(lambda: None).result()  # a stopped job may have left a fetch running
        # Restarting the app abandons an overdue shot, which could otherwise pass for this one.
        if self._shot_pending or not self._app_in_front():
            self._restart_app()
        before = self._list_photos()
        time.sleep(max(0.0, settled_at - time.monotonic()))
        self._shot_pending = True
        if self._settings.shutter:
            self._run("shell", "input", "tap", *self._settings.shutter)
        else:
            self._run("shell", "input", "keyevent", "KEYCODE_CAMERA")
        return before

    def _fetch(self, before: set[str]) -> bytes:
        path, data = self._await_new_photo(before, ("cat",), _is_whole_jpeg)
        self._shot_pending = False
        if self._settings.delete_photos:
            self._run("shell", "rm", path)
        return _without_metadata(data)

    def _app_in_front(self) -> bool:
        package = self._settings.activity.partition("/")[0]
        lines = self._run("shell", "dumpsys", "activity", "activities").decode(errors="replace").splitlines()
        return any("mFocusedWindow" in line and f" {package}/" in line for line in lines)

    def _restart_app(self) -> None:
        self._run("shell", "input", "keyevent", "KEYCODE_WAKEUP")
        self._run("shell", "wm", "dismiss-keyguard")
        self._run("shell", "am", "start", "-S", "-n", self._settings.activity)
        time.sleep(self._settings.app_seconds)
        if not self._app_in_front():  # a tap would land in some other app
            raise _fault(f"did not open {self._settings.activity}; unlock it, and check camera.adb.activity")
        for tap in self._settings.setup_taps:
            self._run("shell", "input", "tap", *tap)
            time.sleep(self._settings.app_seconds)

    def _list_photos(self) -> set[str]:
        listing = self._run("shell", "ls", "-1", self._settings.folder).decode(errors="replace")
        return {name for name in listing.splitlines() if name.lower().endswith((".jpg", ".jpeg"))}

    def _await_new_photo(
        self, before: set[str], reader: tuple[str, ...], is_ready: Callable[[bytes], bool]
    ) -> tuple[str, bytes]:
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            if name := self._only_new_photo(before):
                path = f"{self._settings.folder.rstrip('/')}/{name}"
                data = self._run("exec-out", *reader, path)
                if is_ready(data) and self._only_new_photo(before) == name:
                    return path, data
            time.sleep(POLL_SECONDS)
        raise _fault(
            f"saved no whole JPEG in {self._settings.folder} within {self._timeout:g} s;"
            " check camera.adb.shutter, the app's picture format and the free space"
        )

    def _only_new_photo(self, before: set[str]) -> str | None:
        new = self._list_photos() - before
        if len(new) > 1:
            raise _fault(
                f"saved {len(new)} photos at once, so all are left alone; turn off bursts and syncing"
            )
        return next(iter(new), None)

    def _run(self, mode: str, program: str, *arguments: object) -> bytes:
        phone = ["-s", self._settings.serial] if self._settings.serial else []
        remote = shlex.join([program, *map(str, arguments)])  # the phone's shell reads it
        try:
            done = subprocess.run(
                [self._settings.program, *phone, mode, remote],
                stdin=subprocess.DEVNULL,  # adb would swallow keys meant for the job
                capture_output=True,
                timeout=self._timeout,
            )
        except subprocess.TimeoutExpired as error:
            raise _fault(f"did not finish `{remote}` in {self._timeout:g} s; check its cable") from error
        except OSError as error:
            raise MachineFault(
                Fault.CAMERA, f"cannot run {self._settings.program}: {error.strerror}; install Android's adb"
            ) from error
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise _fault(f"failed `{remote}`: {said}; check its cable, and allow USB debugging on it")
        return done.stdout


def _fault(problem: str) -> MachineFault:
    return MachineFault(Fault.CAMERA, f"the phone {problem}")


def _is_whole_jpeg(data: bytes) -> bool:
    """Some apps list a photo while still writing it, and phones put data after the end marker."""
    try:
        image = PIL.Image.open(io.BytesIO(data), formats=["JPEG"])
        image.draft("L", (1, 1))
        image.load()
    except OSError:
        return False
    return True


def _without_metadata(jpeg: bytes) -> bytes:
    """Drop the location, and the orientation tag, which a phone that points down sets at random."""
    kept, at = [JPEG_START], len(JPEG_START)
    while FIRST_APP_MARKER <= jpeg[at + 1] <= LAST_APP_MARKER:
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        if jpeg[at + 1] not in METADATA_MARKERS:
            kept.append(jpeg[at:end])
        at = end
    return b"".join([*kept, jpeg[at:]])
