"""A machine worked from the page: one task at a time, and a stop that needs no turn."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from jigsaw_core.calibration_file import load_calibration
from jigsaw_core.devices import Camera
from jigsaw_core.errors import Fault, InputError, MachineFault, explain
from jigsaw_core.machine import Machine
from jigsaw_core.progress import Progress
from jigsaw_job.controls import MACHINE_STOPS, Controls
from jigsaw_job.events import Event, Notice, Phase, Status, Watcher
from jigsaw_job.journal import JOURNAL_NAME
from jigsaw_job.outcome import OUTCOME_NAME, Outcome
from jigsaw_job.selfcheck.bench import Bench
from jigsaw_job.selfcheck.checklist import Checklist
from jigsaw_web.table import TableDisplay

MAX_JOG = 100.0  # mm
_LOG_LINES = 30


class Procedures(Protocol):
    """The long tasks, which differ between a real, an emulated and a mock machine.

    Each shows its camera to `tap`, and takes its photos through the one that is returned.
    """

    def calibrate(self, folder: Path, progress: Progress, tap: Callable[[Camera], Camera]) -> str: ...

    def run_job(
        self,
        folder: Path,
        tap: Callable[[Camera], Camera],
        on_start: Callable[[Machine], None],
        *,
        controls: Controls,
        watch: Watcher,
        resume: bool,
        pieces: int,
        dry_run: bool,
    ) -> Outcome: ...


class Console:
    """Any thread may call it.

    A command that can move the machine names the `stops` that its page has seen, so that one which was
    under way when Stop was pressed cannot undo it.
    """

    def __init__(self, bench: Bench, procedures: Procedures, folder: Path) -> None:
        self._bench, self._procedures, self._folder = bench, procedures, folder.resolve()
        self._lock = threading.Lock()  # never held while a device is waited for
        self._devices = threading.Lock()
        self._controls = Controls(bench.stop)
        self._worker: threading.Thread | None = None
        self._task, self._stops, self._closed = "", 0, False
        self._status: dict[str, Any] | None = None
        self._log: deque[str] = deque(maxlen=_LOG_LINES)
        self._result, self._failed = "", False
        self._checks: list[dict[str, str]] = []
        self._position: list[float] | None = None
        self._uncalibrated = self._why_uncalibrated()
        self._frames = 0
        self.frame: bytes | None = None
        self.table = TableDisplay(bench.machine)

    @property
    def last_job(self) -> Path | None:
        return max(self._folder.glob("job-[0-9][0-9][0-9]"), default=None)

    def state(self) -> dict[str, Any]:
        job, cause = self.last_job, self._bench.stop.cause
        return {
            "task": self._task,
            "status": self._status,
            "paused": self._controls.paused,
            "stopped": cause and str(cause),
            "stops": self._seen_stops(),
            "log": list(self._log),
            "result": self._result,
            "failed": self._failed,
            "checks": list(self._checks),
            "position": None if cause else self._position,
            "simulated": self._bench.machine.is_simulated,
            "uncalibrated": self._uncalibrated,
            "unfinished": bool(job and (job / JOURNAL_NAME).exists() and not (job / OUTCOME_NAME).exists()),
            "hasReport": bool(job and (job / "report.html").exists()),
            "frames": self._frames,
            "table": self.table.changes(),
        }

    def stop(self) -> None:
        with self._lock:
            self._stops += 1
            self._controls.stop()

    def cancel(self) -> None:
        with self._lock:
            self._stops += 1
            self._controls.cancel()

    def close(self) -> None:
        """Halt any task, and wait for it to end."""
        with self._lock:
            self._closed = True
            if self._task:
                self._controls.cancel()
        if self._worker:
            self._worker.join()

    def pause(self) -> None:
        self._controls.pause()

    def skip(self) -> None:
        self._controls.skip()

    def resume(self, stops: int) -> None:
        with self._lock:
            self._check_current(stops)
            self.table.forget_request()
            self._controls.resume()

    def look(self) -> None:
        """Take a photo, unless a task has the machine."""
        if self._devices.acquire(blocking=False):
            try:
                self._tap(self._bench).capture()
            finally:
                self._devices.release()

    def home(self, stops: int) -> None:
        self._start("home", lambda: self._bench.head.home(), stops, release=True)

    def park(self, stops: int) -> None:
        self._start("park", self._bench.park, stops)

    def set_vacuum(self, stops: int, on: bool) -> None:
        self._start("vacuum", lambda: self._bench.devices.gripper.set_vacuum(on), stops)

    def jog(self, stops: int, axis: str, mm: float) -> None:
        if axis not in ("x", "y", "z") or not abs(mm) <= MAX_JOG:
            raise InputError(f"a jog is along x, y or z, by at most {MAX_JOG:g} mm")

        def move() -> None:
            head = self._bench.head
            if axis == "z":
                head.move_z(head.z + mm)
            else:
                head.travel(head.xy + (mm if axis == "x" else mm * 1j), head.z)

        self._start("jog", move, stops)

    def check(self, stops: int) -> None:
        def run() -> str:
            self._checks = []
            for result in Checklist(self._bench).run():
                self._checks.append(asdict(result))
            failures = sum(each["verdict"] != "ok" for each in self._checks)
            return f"{len(self._checks) - failures} of {len(self._checks)} checks passed."

        self._start("check", run, stops, release=True, homes=True)

    def calibrate(self, stops: int) -> None:
        def progress(phase: str, done: int, total: int) -> None:
            self._status = {"phase": phase, "done": done, "total": total}

        def run() -> str:
            summary = self._procedures.calibrate(self._new_folder("calibration"), progress, self._tap)
            self._uncalibrated = self._why_uncalibrated()
            return summary

        self._start("calibrate", run, stops, release=True, homes=True)

    def run_job(self, stops: int, *, resume: bool, dry_run: bool, pieces: int) -> None:
        def run() -> str:
            folder = self.last_job if resume else self._new_folder("job")
            if folder is None:
                raise InputError("there is no job to go on with")
            outcome = self._procedures.run_job(
                folder,
                self._tap,
                self.table.reset,
                controls=self._controls,
                watch=self._watch,
                resume=resume,
                pieces=max(pieces, 0),
                dry_run=dry_run,
            )
            self._failed = not outcome.complete
            return outcome.summary()

        self._start("job", run, stops, release=True, homes=True)

    def _start(
        self,
        task: str,
        action: Callable[[], str | None],
        stops: int,
        release: bool = False,
        homes: bool = False,
    ) -> None:
        """A task that begins by homing may `release` a stop. One that `homes` leaves jogs unhomed."""
        with self._lock:
            self._check_current(stops)
            if self._task or self._closed:
                raise MachineFault(Fault.BUSY, "the machine is busy; let it finish, or stop it")
            if release:
                self._bench.stop.release()
            self._bench.stop.check()
            self._controls = Controls(self._bench.stop, MACHINE_STOPS)
            self._task, self._result, self._failed = task, "", False
            self._log.clear()
            self._worker = threading.Thread(target=self._work, args=(action, homes), daemon=True)
            self._worker.start()

    def _work(self, action: Callable[[], str | None], homes: bool) -> None:
        with self._devices:
            if homes:
                self._position = None
            try:
                self._result = action() or ""
            except Exception as error:
                if not (known := explain(error)):
                    logging.getLogger(__name__).exception("a task failed")
                    self._controls.stop()
                self._result, self._failed = str(known or "that failed; the terminal has the details"), True
            if homes:
                with suppress(AttributeError):
                    del self._bench.head
            self._position = None
            if self._bench.homed:
                head = self._bench.head
                self._position = [head.xy.real, head.xy.imag, head.z, math.degrees(head.angle)]
        self._task, self._status = "", None

    def _seen_stops(self) -> int:
        return self._stops + self._bench.stop.count

    def _check_current(self, stops: int) -> None:
        if stops != self._seen_stops():
            raise MachineFault(
                Fault.STOPPED, "the machine has been stopped since; look at it, and press again"
            )

    def _watch(self, event: Event) -> None:
        self.table.watch(event)
        if isinstance(event, Notice):
            self._log.append(event.text)
        elif isinstance(event, Status):
            self._status = asdict(event)
            if event.phase is not Phase.PAUSED:
                self.table.forget_request()

    def _tap(self, camera: Camera) -> Camera:
        return _TappedCamera(camera, self._keep_frame)

    def _keep_frame(self, data: bytes) -> None:
        self.frame = data
        self._frames += 1

    def _new_folder(self, kind: str) -> Path:
        last = max(self._folder.glob(f"{kind}-[0-9][0-9][0-9]"), default=None)
        folder = self._folder / f"{kind}-{int(last.name[-3:]) + 1 if last else 1:03}"
        folder.mkdir()
        return folder

    def _why_uncalibrated(self) -> str:
        try:
            load_calibration(self._bench.machine)
        except InputError as error:
            return str(error)
        return ""


class _TappedCamera:
    def __init__(self, camera: Camera, keep: Callable[[bytes], None]) -> None:
        self._camera, self._keep = camera, keep

    def capture(self) -> bytes:
        self._keep(data := self._camera.capture())
        return data
