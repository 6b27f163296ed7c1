"""The table as a job's events tell of it."""

from typing import Any

from jigsaw_core.area import Area
from jigsaw_core.geometry import as_pairs
from jigsaw_core.machine import Machine
from jigsaw_core.pieces import Findings
from jigsaw_job.events import Event, PieceChanged, PiecesFound, Planned, Refill, TurnOver
from jigsaw_web.drawing import draw_table
from jigsaw_web.sheets import coarse_outline, picture_of


class TableDisplay:
    """`layout` is large and changes seldom, and `changes` is small. Lengths are the table's millimetres."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._findings: Findings | None = None
        self._targets: dict[int, list[float]] = {}
        self._moved: dict[int, list] = {}
        self._asked: dict[str, Any] = {}
        self._revision = 0

    def reset(self, machine: Machine) -> None:
        self._machine, self._findings, self._targets, self._moved, self._asked = machine, None, {}, {}, {}
        self._revision += 1

    def watch(self, event: Event) -> None:
        if isinstance(event, PiecesFound):
            self.reset(self._machine)
            self._findings = event.findings
        elif isinstance(event, Planned):
            self._findings = event.solution.findings
            self._targets = {int(piece): pose.as_numbers() for piece, pose in event.targets.items()}
            self._revision += 1
        elif isinstance(event, PieceChanged):
            self._moved[int(event.piece)] = [
                event.state,
                *(round(each, 3) for each in event.pose.as_numbers()),
            ]
        elif isinstance(event, TurnOver):
            self._asked = {"spots": as_pairs(event.spots).tolist()}
        elif isinstance(event, Refill):
            self._asked = {"keepClear": event.keep_clear and _corners(event.keep_clear)}

    def forget_request(self) -> None:
        self._asked = {}

    def changes(self) -> dict[str, Any]:
        return {"revision": self._revision, "moved": dict(self._moved), **self._asked}

    def layout(self) -> dict[str, Any]:
        machine, findings = self._machine, self._findings
        areas = {"staging": machine.staging, "assembly": machine.assembly}
        layout = {"areas": {name: _corners(area) for name, area in areas.items()}, "targets": self._targets}
        if not findings or not findings.pieces:
            return layout | {"outlines": []}
        canvas = draw_table(findings.pieces).canvas
        picture, step = picture_of(canvas.image), abs(canvas.step)
        return layout | {
            "outlines": [
                as_pairs(coarse_outline(piece)).round(1).ravel().tolist() for piece in findings.pieces
            ],
            "picture": picture.url,
            "pixels": [step, 0, 0, -step, canvas.origin.real - step / 2, canvas.origin.imag + step / 2],
        }


def _corners(area: Area) -> list[float]:
    return [area.x[0], area.y[0], area.x[1], area.y[1]]
