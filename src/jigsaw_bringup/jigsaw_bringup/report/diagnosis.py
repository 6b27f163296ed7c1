"""How each stage went, and what to change where it went wrong."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np

from jigsaw_core.pieces import Findings
from jigsaw_core.solution import Solution

FEW_PIXELS_A_SIDE = 70
BACKDROP_ADVICE = (
    "Lay the pieces face up and apart on a plain, matt backdrop whose colour is not in the puzzle, "
    "and photograph them from straight above in even light."
)


@dataclass(frozen=True)
class Stage:
    name: str
    outcome: str
    advice: str = ""  # empty when the stage went well


def diagnose(solution: Solution) -> list[Stage]:
    if not solution.findings.pieces:
        return [Stage("Finding pieces", "No shape in the photos has a piece's outline.", BACKDROP_ADVICE)]
    return [_reading(solution.findings), _finding(solution.findings), _joining(solution)]


def summarise(solution: Solution) -> str:
    """Say in one line what was solved."""
    if not solution.findings.pieces:
        return "No piece found"
    if not solution.assemblies:
        return f"No join is sure among {count(len(solution.loose), 'piece')}"
    largest = solution.assemblies[0]
    joined = sum(len(assembly.placements) for assembly in solution.assemblies)
    shape = f"{largest.rows}×{largest.cols}"
    if len(solution.assemblies) > 1:
        shape = f"{len(solution.assemblies)} assemblies, the largest {shape}"
    holes = f" with {count(len(largest.holes), 'hole')}" if largest.holes else ""
    loose = f", {len(solution.loose)} loose" if solution.loose else ""
    return f"{'Solved' if solution.complete else 'Partly solved'}: {joined} pieces in {shape}{holes}{loose}"


def notices(findings: Findings) -> list[str]:
    """Say in a line for each cause what was seen and cannot be placed as it lies."""
    causes = Counter(reject.reason for reject in findings.rejects)
    lines = [f"{count(number, 'shape')} left out: {reason}" for reason, number in causes.items()]
    down = sum(piece.face_down for piece in findings.pieces)
    return [*lines, f"{count(down, 'piece')} face down"] if down else lines


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _reading(findings: Findings) -> Stage:
    if not findings.skipped:
        return Stage("Reading photos", "Every photo was read.")
    outcome = f"{count(len(findings.skipped), 'photo')} left out."
    return Stage("Reading photos", outcome, "Copy or take the photos listed under Left out again.")


def _finding(findings: Findings) -> Stage:
    outcome, advice = f"{count(len(findings.pieces), 'piece')} found.", ""
    if lines := notices(findings):
        outcome += "".join(f" {line}." for line in lines)
        advice = "What was left out is outlined in red in the photos. Face-down pieces are listed as loose."
    return Stage("Finding pieces", outcome, advice)


def _joining(solution: Solution) -> Stage:
    pieces = solution.findings.pieces
    outcome = f"{summarise(solution)}."
    side = median(np.abs(np.diff(piece.photo_corners)).mean() for piece in pieces)
    if solution.complete:
        advice = ""
    elif len(solution.assemblies) == 1 and not solution.loose:
        advice = (
            "Every piece found has a place. Photograph the missing ones, and solve again with all photos."
        )
    elif side < FEW_PIXELS_A_SIDE:
        advice = f"A side is only {side:.0f} pixels long. Take closer photos, with fewer pieces in each."
    else:
        advice = (
            "Groups stay apart when the pieces between them are missing, and a piece stays loose when it is "
            f"a stray or its outline is unclear. Photograph the loose ones again. {BACKDROP_ADVICE}"
        )
    return Stage("Joining pieces", outcome, advice)
