"""Piece finding and solving, served by the piece_finder and solver nodes."""

from collections.abc import Callable
from typing import Any

from jigsaw_msgs.action import Solve
from jigsaw_msgs.srv import AddPhoto, Command, FinishScan

from jigsaw_bringup.ros.peer import Peer
from jigsaw_core.devices import Photo
from jigsaw_core.geometry import Points
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.ros.findings_messages import from_findings, to_findings
from jigsaw_core.ros.messages import from_curve, to_compressed_image, to_point
from jigsaw_core.ros.solution_messages import from_solution
from jigsaw_core.solution import Solution, SolveOptions


def as_feedback_callback(progress: Progress) -> Callable[[Any], None]:
    return lambda feedback: progress(feedback.progress.phase, feedback.progress.done, feedback.progress.total)


class RemoteFinder:
    def __init__(self, piece_finder: Peer, on_outlines: Callable[[list[Points]], None]) -> None:
        self._start_scan = piece_finder.service(Command, "start_scan")
        self._add_photo = piece_finder.service(AddPhoto, "add_photo")
        self._finish_scan = piece_finder.service(FinishScan, "finish_scan")
        self._on_outlines = on_outlines

    def restarted(self) -> "RemoteFinder":
        self._start_scan()
        return self

    def add(self, photo: Photo) -> None:
        assert photo.position is not None
        image = to_compressed_image(photo.data)
        seen = self._add_photo(name=photo.name, image=image, position=to_point(photo.position))
        self._on_outlines([from_curve(outline) for outline in seen.outlines])

    def finish(self) -> Findings:
        return from_findings(self._finish_scan().findings)


class RemoteSolver:
    def __init__(self, solver: Peer) -> None:
        self._solve = solver.action(Solve, "solve")

    def __call__(
        self, findings: Findings, options: SolveOptions | None = None, *, progress: Progress = no_progress
    ) -> Solution:
        options = options or SolveOptions()
        rows, cols = options.grid or (0, 0)
        result = self._solve(
            as_feedback_callback(progress),
            findings=to_findings(findings),
            rows=int(rows),
            cols=int(cols),
            upright=options.upright,
            baseline=options.baseline,
        )
        return from_solution(result.solution, findings)
