"""How each stage went, and what to change where it went wrong."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np

from jigsaw_core.pieces import Findings, Reject
from jigsaw_core.solution import Solution

FEW_PIXELS_A_SIDE = 70
SURE = 0.9  # a join with less confidence is worth a person's check
WRONG_BOX = "the box's picture is not this puzzle's, or shows too little detail, so it was not used"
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
        return [Stage("Finding pieces", "No photo gave a piece.", BACKDROP_ADVICE)]
    stages = [_reading(solution.findings), _finding(solution.findings), _joining(solution)]
    if solution.box:
        outcome = f"{count(len(solution.box.corners), 'piece')} placed on it."
        stages.append(Stage("The box", outcome, "" if solution.box.corners else f"{WRONG_BOX.capitalize()}."))
    return stages


def summarise(solution: Solution) -> str:
    """Say in one line what was solved."""
    if not solution.findings.pieces:
        return "No piece found"
    if solution.goes_at:
        return (
            f"{len(solution.goes_at)} of {count(len(solution.findings.pieces), 'piece')} fit the built part"
        )
    if not solution.assemblies and solution.box and solution.box.corners:
        return f"{len(solution.box.corners)} of {len(solution.loose)} pieces have a place on the box"
    if not solution.assemblies:
        return f"No join is sure among {count(len(solution.loose), 'piece')}"
    largest = solution.assemblies[0]
    joined = sum(len(assembly.placements) for assembly in solution.assemblies)
    shape = f"{largest.rows}×{largest.cols}" if largest.has_grid else "one group"
    if len(solution.assemblies) > 1:
        size = shape if largest.has_grid else f"of {len(largest.placements)}"
        shape = f"{len(solution.assemblies)} groups, the largest {size}"
    holes = f" with {count(len(largest.holes), 'hole')}" if largest.holes else ""
    loose = f", {len(solution.loose)} loose" if solution.loose else ""
    verdict = "Solved" if solution.complete else "Best guess" if _is_guess(solution) else "Partly solved"
    return f"{verdict}: {joined} pieces in {shape}{holes}{loose}"


def left_out(findings: Findings) -> list[Reject]:
    """Return the rejects but for built sections, which are in the way only on a robot's table."""
    return [each for each in findings.rejects if findings.on_table or each.kind != "section"]


def notices(findings: Findings) -> list[str]:
    """Say in a line for each cause what was seen and cannot be placed as it lies."""
    causes = Counter(reject.reason for reject in left_out(findings))
    lines = [f"{count(number, 'shape')} left out: {reason}" for reason, number in causes.items()]
    down = sum(piece.face_down for piece in findings.pieces)
    return [*lines, f"{count(down, 'piece')} face down"] if down else lines


def box_notices(solution: Solution) -> list[str]:
    if not solution.box:
        return []
    return [
        f"{count(len(solution.box.corners), 'piece')} placed on the box"
        if solution.box.corners
        else WRONG_BOX
    ]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _is_guess(solution: Solution) -> bool:
    """Say whether unsure joins are more than a stray few."""
    unsure = [join.confidence < SURE for assembly in solution.assemblies for join in assembly.joins]
    return sum(unsure) > 0.02 * len(unsure)


def _lacks_pieces(solution: Solution) -> bool:
    """Say whether the pieces found are too few for the puzzle that they belong to."""
    pieces = solution.findings.pieces
    largest = solution.assemblies[0] if solution.assemblies else None
    if largest and largest.rows * largest.cols > len(pieces):
        return True
    # A whole rectangle of n pieces has at least 4√n straight sides. A share of its pieces has fewer.
    straight = sum(sum(piece.straight) for piece in pieces)
    return all(piece.four_sided for piece in pieces) and straight < 0.9 * 4 * len(pieces) ** 0.5


def _reading(findings: Findings) -> Stage:
    if not findings.skipped:
        return Stage("Reading photos", "Every photo was read.")
    outcome = f"{count(len(findings.skipped), 'photo')} left out."
    return Stage("Reading photos", outcome, "Copy or take the photos listed below again.")


def _finding(findings: Findings) -> Stage:
    outcome, advice = f"{count(len(findings.pieces), 'piece')} found.", ""
    if findings.sections:
        outcome += f" {count(len(findings.sections), 'built part')} found."
    if lines := notices(findings):
        outcome += "".join(f" {line}." for line in lines)
        advice = "What was left out is outlined in red in the photos. Face-down pieces are listed as loose."
    return Stage("Finding pieces", outcome, advice)


def _joining(solution: Solution) -> Stage:
    pieces = solution.findings.pieces
    outcome = " ".join(f"{line[0].upper()}{line[1:]}." for line in (summarise(solution), *solution.notes))
    side = median(np.abs(np.diff(piece.photo_corners)).mean() for piece in pieces)
    if solution.complete:
        advice = ""
    elif solution.goes_at:
        advice = "Lay the pieces that join the built part, and add a new photo of it."
    elif _is_guess(solution):
        advice = "The joins marked in amber are guesses. Check them by eye."
    elif pieces[0].is_tile:
        advice = "The tiles' edges do not decide their places. Give the puzzle's size with --grid."
    elif len(solution.assemblies) == 1 and not solution.loose:
        advice = "Every piece found has a place. Add photos of the missing ones."
    elif _lacks_pieces(solution):
        advice = (
            "The photos show only part of the puzzle, so some pieces have no neighbour here to join. "
            "Add photos of the other pieces."
        )
    elif side < FEW_PIXELS_A_SIDE:
        advice = f"A side is only {side:.0f} pixels long. Take closer photos, with fewer pieces in each."
    else:
        advice = (
            "First add photos of any pieces that are in none yet. If there are none, the loose ones are "
            f"strays or have unclear outlines, and new photos of them may help. {BACKDROP_ADVICE}"
        )
    return Stage("Joining pieces", outcome, advice)
