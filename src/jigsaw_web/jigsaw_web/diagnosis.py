"""How each stage went, and what to change where it went wrong."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np

from jigsaw_core.pieces import Findings
from jigsaw_core.solution import Solution

FEW_PIXELS_A_SIDE = 70
SURE = 0.9  # a join with less confidence is worth a person's check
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
    return [_reading(solution.findings), _finding(solution.findings), _joining(solution)]


def summarise(solution: Solution) -> str:
    """Say in one line what was solved."""
    if not solution.findings.pieces:
        return "No piece found"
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


def notices(findings: Findings) -> list[str]:
    """Say in a line for each cause what was seen and cannot be placed as it lies."""
    causes = Counter(reject.reason for reject in findings.rejects)
    lines = [f"{count(number, 'shape')} left out: {reason}" for reason, number in causes.items()]
    down = sum(piece.face_down for piece in findings.pieces)
    return [*lines, f"{count(down, 'piece')} face down"] if down else lines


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
