"""Piece finding and solving, served by the piece_finder and solver nodes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from jigsaw_msgs.action import Solve
from jigsaw_msgs.srv import AddPhoto, FinishScan
from std_srvs.srv import Trigger

from jigsaw_core.devices import Photo
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import Progress, no_progress
from jigsaw_core.ros.findings_messages import from_findings, to_findings
from jigsaw_core.ros.messages import from_curve, to_compressed_image, to_point
from jigsaw_core.ros.peer import Peer
from jigsaw_core.ros.solution_messages import from_solution
from jigsaw_core.solution import Solution, SolveOptions
from jigsaw_job.validation import bad_result, check_findings, check_solution


def as_feedback_callback(progress: Progress) -> Callable[[Any], None]:
    return lambda feedback: progress(feedback.progress.phase, feedback.progress.done, feedback.progress.total)


@contextmanager
def _reading(node: str) -> Iterator[None]:
    try:
        yield
    except IndexError as error:
        raise bad_result(node, "it names a piece that does not exist") from error
    except (InputError, ValueError, TypeError) as error:
        raise bad_result(node, error) from error


class _Seen(NamedTuple):
    outline: Points


class RemoteFinder:
    def __init__(
        self, piece_finder: Peer, machine: Machine, on_photo: Callable[[Photo, list[Points]], None]
    ) -> None:
        self._start_scan = piece_finder.service(Trigger, "start_scan")
        self._add_photo = piece_finder.service(AddPhoto, "add_photo")
        self._finish_scan = piece_finder.service(FinishScan, "finish_scan")
        self._machine, self._on_photo = machine, on_photo

    def restarted(self) -> "RemoteFinder":
        self._start_scan()
        return self

    def add(self, photo: Photo) -> list[_Seen]:
        assert photo.position is not None
        image = to_compressed_image(photo.data)
        seen = self._add_photo(name=photo.name, image=image, position=to_point(photo.position))
        with _reading("piece_finder"):
            outlines = [from_curve(outline) for outline in seen.outlines]
        self._on_photo(photo, outlines)
        return list(map(_Seen, outlines))

    def finish(self) -> Findings:
        message = self._finish_scan().findings
        with _reading("piece_finder"):
            findings = from_findings(message)
        check_findings(findings, self._machine)
        return findings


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
        with _reading("solver"):
            solution = from_solution(result.solution, findings)
        if findings.on_table:
            check_solution(solution)
        return solution
