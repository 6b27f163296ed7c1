"""A Python client for scripts, which hides the action plumbing."""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from jigsaw_msgs.action import Calibrate, EstimateDifficulty, FindPieces, RunJob
from jigsaw_msgs.msg import JobStatus
from std_srvs.srv import Trigger

from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.ros.findings_messages import from_findings
from jigsaw_core.ros.messages import to_compressed_image
from jigsaw_core.ros.peer import POLL_SECONDS, Peer
from jigsaw_core.ros.private_node import private_node
from jigsaw_core.solution import Solution, SolveOptions
from jigsaw_core.storage import read_bytes
from jigsaw_job.ros.remote_computing import RemoteSolver, as_feedback_callback


class JigsawClient:
    """Each call waits for its node and its result, and raises the library's own errors. Ctrl-C cancels it."""

    def __init__(self, namespace: str = "") -> None:
        self._opened = ExitStack()
        self.node, self._executor = self._opened.enter_context(private_node("jigsaw_client", namespace))
        self._job, self._finder, self._solver = (
            Peer(self.node, name) for name in ("job", "piece_finder", "solver")
        )
        self._run = self._job.action(RunJob, "run")
        self._calibrate = self._job.action(Calibrate, "calibrate")
        self._controls = {
            name: self._job.service(Trigger, name) for name in ("stop", "pause", "resume", "skip", "cancel")
        }
        self._find_pieces = self._finder.action(FindPieces, "find_pieces")
        self._solve = RemoteSolver(self._solver)
        self._estimate_difficulty = self._solver.action(EstimateDifficulty, "estimate_difficulty")
        self._closed = False
        self._spinner = threading.Thread(target=self._spin, daemon=True)
        self._spinner.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._spinner.join()
        self._opened.close()

    def run_job(
        self,
        out: Path | str = "",
        *,
        resume: bool = False,
        pieces: int = 0,
        dry_run: bool = False,
        on_status: Callable[[JobStatus], Any] = lambda _: None,
    ) -> RunJob.Result:
        self._job.connect()
        goal = {"out": str(out), "resume": resume, "pieces": pieces, "dry_run": dry_run}
        return self._run(lambda feedback: on_status(feedback.status), **goal)

    def calibrate(self, out: Path | str = "", progress: Progress = no_progress) -> Calibrate.Result:
        self._job.connect()
        return self._calibrate(as_feedback_callback(progress), out=str(out))

    def stop(self) -> None:
        """Halt the machine at once. The job waits for `resume`."""
        self._call("stop")

    def pause(self) -> None:
        self._call("pause")

    def resume(self) -> None:
        self._call("resume")

    def skip(self) -> None:
        self._call("skip")

    def cancel(self) -> None:
        """Return once the job has halted the machine and ended."""
        self._call("cancel")

    def solve(
        self,
        inputs: Iterable[Path | str],
        options: SolveOptions | None = None,
        tile: tuple[int, int] = (0, 0),
        progress: Progress = no_progress,
        backs: Path | str = "",
    ) -> Solution:
        """Solve photos or tiles that are on the piece finder's computer. `tile` splits one picture."""
        self._finder.connect()
        self._solver.connect()
        found = self._find_pieces(
            as_feedback_callback(progress),
            inputs=[str(Path(given).absolute()) for given in inputs],
            tile_width=tile[0],
            tile_height=tile[1],
            backs=str(Path(backs).absolute()) if backs else "",
        )
        return self._solve(from_findings(found.findings), options, progress=progress)

    def estimate_difficulty(
        self, picture: Path | str, grid: tuple[int, int] = (0, 0), nuclei: int = 1, seed: int = 0
    ) -> EstimateDifficulty.Result:
        image = to_compressed_image(read_bytes(Path(picture)))
        self._solver.connect()
        return self._estimate_difficulty(picture=image, rows=grid[0], cols=grid[1], nuclei=nuclei, seed=seed)

    def _call(self, name: str) -> None:
        self._job.connect()
        self._controls[name]()

    def _spin(self) -> None:
        while not self._closed:
            self._executor.spin_once(POLL_SECONDS)
