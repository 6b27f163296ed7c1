"""Solve generated puzzles that are partly built, from photos, and check every piece's `goes_at`."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np

from jigsaw_core.geometry import Flags, as_points
from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.puzzles.built_part import HandCamera, write_built_part
from jigsaw_sim.puzzles.cutter import PITCH, puzzle_for
from jigsaw_sim.puzzles.photo_set import write_photo_set
from jigsaw_sim.puzzles.puzzle import Puzzle
from measure import measure_jigsaw, print_table

TILT = np.radians(20)
PHOTO_WIDTH = 4000  # pixels, about
CLOSE_UP = 8 + 6j  # pieces in view
RIGHT = 0.25  # of a piece's side, between `goes_at` and the true place


@dataclass(frozen=True)
class Case:
    holes: int = 0  # with none, half of the puzzle is built
    printed: bool = True
    left: bool = False  # the left half, which ends in a straight line, and not the ragged upper one
    close_up: bool = False
    strangers: bool = False  # the loose pieces are of another puzzle, so none has a place


CASES = {
    "half": Case(),
    "left-half": Case(left=True),
    "holes": Case(holes=12),
    "white-holes": Case(holes=12, printed=False),
    "white-half": Case(printed=False),
    "close-up": Case(close_up=True),
    "white-strangers": Case(holes=12, printed=False, strangers=True),
}


def choose_built(puzzle: Puzzle, case: Case, rng: np.random.Generator) -> Flags:
    """Leave out some pieces at random, or all beyond a line across the puzzle."""
    if case.holes:
        return rng.permutation(len(puzzle)) >= case.holes
    (rows, cols), (row, col) = puzzle.grid, puzzle.cells.T
    if case.left:
        return col < cols // 2
    front = rng.integers(-1, 2, cols).cumsum()
    return row < (rows / 2 + front - front.mean()).clip(2, rows - 2)[col]


def write_case(case: Case, grid: tuple[int, int], seed: int, folder: Path) -> None:
    """Write the photos to `scan/`, and to `truth.json` each loose piece's place in the built part's."""
    rng, settings = np.random.default_rng(seed), MockSettings(seed=seed, grid=grid, printed=case.printed)
    puzzle = puzzle_for(settings)
    built = choose_built(puzzle, case, rng)
    source = puzzle_for(replace(settings, seed=seed + 1)) if case.strangers else puzzle
    write_photo_set(replace(source, cells=source.cells[~built], sides=source.sides[~built]), folder, seed)
    camera = HandCamera.showing(puzzle.outlines, min(PHOTO_WIDTH / (1.3 * PITCH * grid[1]), 5), TILT, rng)
    if case.close_up:
        front = puzzle.centres[~built & built[puzzle.neighbours[:, 0]] & (puzzle.cells[:, 1] == grid[1] // 2)]
        camera = replace(camera, target=front[0] + 1j * PITCH, extent=8 * PITCH * CLOSE_UP, pixels_per_mm=8)
    write_built_part(puzzle, built, camera, folder / "scan" / "built.jpg", seed)
    truth = json.loads((folder / "truth.json").read_text())
    for entry in truth["pieces"]:
        outline = camera.project(puzzle.outlines[entry["row"] * grid[1] + entry["col"]])
        entry["place"] = [outline.mean().real, outline.mean().imag]
        entry["within"] = 0 if case.strangers else RIGHT * 2 * np.abs(outline - outline.mean()).mean()
    (folder / "truth.json").write_text(json.dumps(truth))


def score(folder: Path) -> dict[str, object]:
    truth = json.loads((folder / "truth.json").read_text())["pieces"]
    result = json.loads((folder / "out" / "solution.json").read_text())
    pieces = result["loose"] + [piece for each in result["assemblies"] for piece in each["pieces"]]
    right = wrong = 0
    for piece in (each for each in pieces if "goes_at" in each):
        shown = [each for each in truth if each["views"][0]["photo"] == Path(piece["photo"]).name]
        centres = as_points([each["views"][0]["centre"] for each in shown] or np.zeros((0, 2)))
        entry = shown[np.abs(centres - as_points(piece["photo_outline"]).mean()).argmin()] if shown else None
        if entry and abs(complex(*piece["goes_at"]["centre"]) - complex(*entry["place"])) < entry["within"]:
            right += 1
        else:
            wrong += 1
    return {"Loose pieces": len(truth), "Placed rightly": right, "Wrongly": wrong}


def run_case(name: str, grid: tuple[int, int], seed: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_case(CASES[name], grid, seed, folder)
        cost = measure_jigsaw("solve", folder / "scan", "--out", folder / "out")
        return {"Case": name, "Seed": seed, **score(folder), "CPU s": round(cost.cpu)}


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--grid", nargs=2, default=(25, 40), metavar="ROWS COLS", show_default=True)
@click.option("--seed", "seeds", multiple=True, default=[0], show_default=True)
def main(cases: tuple[str, ...], grid: tuple[int, int], seeds: tuple[int, ...]) -> None:
    print_table(run_case(name, grid, seed) for seed in seeds for name in cases or CASES)


if __name__ == "__main__":
    main()
