"""Whole jobs on the mock table. Every figure but the CPU time is simulated.

python benchmarks/job.py [NAME[:FIRST_SEED:COUNT]]...

The names are tables, faults, blind, doubled, heaps, beds, rehearsals, speed, reference and kills.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_bringup.mock.files import TABLE_FOLDER, VERDICT_NAME
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_bringup.mock.table import Mock, fit_machine, open_mock
from jigsaw_core.area import Area
from jigsaw_core.batch import BATCH_NAME, read_batch
from jigsaw_core.machine import Machine, load_machine, save_machine
from jigsaw_core.mock_settings import FaultRates, Heap
from jigsaw_core.solution_file import load_solution
from jigsaw_job.events import Event
from jigsaw_job.journal import JOURNAL_NAME, Journal
from jigsaw_job.outcome import OUTCOME_NAME, Outcome
from jigsaw_sim.mock.table import MockTable
from jigsaw_sim.mock.verdict import seated_pieces
from measure import SHARED, measure_call, measure_jigsaw, print_table
from reference_strategy import run_reference

REAL_SETS = ("flatbed-48", "blue-card-54", "owl-300", "white-1000")
BEDS = ((300 + 180j, (5, 7)), (800 + 800j, (15, 20)), (800 + 800j, (20, 25)))
SPEED_SEED = 300
FAULT_RATE = 0.02
RIDERS, RIDING_OFFSETS = 5, (0.3, 0.6, 1.0)  # mm
KILLS = 50
KILLED_GRID = (3, 4)
KILLED_SPEED = 40  # simulated seconds a real one, so that a kill can fall inside a move
LONGEST_JOURNAL = 45  # records of such a job
STEP_SECONDS = 4.0  # from one record to the next

Row = dict[str, object]
Figures = dict[str, float]


def mock_machine(**settings: object) -> Machine:
    """Computing takes no time, so that a seed gives one result."""
    machine = load_machine(MOCK_MACHINE)
    return replace(machine, mock=replace(machine.mock, **({"computing": "none"} | settings)))


def hundred(seed: int, **settings: object) -> Machine:
    """Printed and white puzzles take turns."""
    return mock_machine(**({"grid": (10, 10), "seed": seed, "printed": seed % 2 == 0} | settings))


def run(
    machine: Machine,
    folder: Path,
    puzzle: MockPuzzle | None = None,
    spoil: Callable[[Mock], None] | None = None,
) -> Figures:
    """Run a job, or with `spoil` resume a finished one after that has changed its table."""
    events: list[Event] = []
    folder.mkdir(exist_ok=True)
    with open_mock(machine, puzzle or MockPuzzle(), folder, resume=bool(spoil)) as mock:
        if spoil:
            spoil(mock)
        outcome, cost = measure_call(
            partial(simulate_job, mock, folder, resume=bool(spoil), watch=events.append)
        )
        verdict, false_claims = mock.table.verdict(), count_false_claims(mock, folder, outcome)
    kinds = Counter(type(event).__name__ for event in events)
    return {
        "pieces": verdict.pieces,
        "seated": verdict.seated,
        "claimed falsely": false_claims,
        "unconfirmed": verdict.seated - outcome.seated + false_claims,
        "drags and breaches": verdict.drags + verdict.limit_breaches,
        "faults": sum(verdict.faults.values()),
        "requests": kinds["TurnOver"] + kinds["Refill"],
        "photos": verdict.photos,
        "minutes": verdict.machine_seconds / 60,
        "CPU s": cost.cpu,
    }


def count_false_claims(mock: Mock, folder: Path, outcome: Outcome) -> int:
    """Each piece that the job claims must have a truly seated one of its own at its seat."""
    records, surface = Journal(folder, resume=True).state.pieces, mock.table.surface
    seats = []
    for assembly in load_solution(folder).assemblies:
        claimed = {p.piece.id: p for p in assembly.placements if p.piece.id not in outcome.left}
        # A puzzle drifts as it grows, so only its latest piece says where it is now.
        if latest := next((each for each in reversed(records.values()) if each.id in claimed), None):
            frame = claimed[latest.id].pose.inverse().then(latest.seat)
            seats += [frame.apply(complex(placed.layout_outline.mean())) for placed in claimed.values()]
    middles = np.array([surface.outline(piece).mean() for piece in range(len(surface.puzzle))])
    truly = set(seated_pieces(surface).tolist())
    near = [np.abs(middles - seat) for seat in seats]
    found = {int(apart.argmin()) for apart in near if apart.min() < mock.machine.piece_size / 4}
    return outcome.seated - len(found & truly)


def leave_riding(seed: int, mock: Mock) -> None:
    dice, surface = np.random.default_rng(seed), mock.table.surface
    for piece in dice.choice(seated_pieces(surface), RIDERS, replace=False):
        offset = RIDING_OFFSETS[seed % len(RIDING_OFFSETS)] * np.exp(2j * np.pi * dice.random())
        surface.unseat(int(piece), complex(offset))


def campaign(seeds: range, **trials: Callable[[int], Figures]) -> Iterator[Row]:
    totals = {name: Counter[str]() for name in trials}
    for seed in seeds:
        for name, trial in trials.items():
            totals[name].update(figures := trial(seed))
            yield {"job": name, "seed": seed} | figures
    for name, total in totals.items():
        yield {"job": name, "seed": "all"} | dict(total)


def tables(scratch: Path, seeds: range = range(400, 430)) -> Iterator[Row]:
    return campaign(
        seeds,
        rough=lambda seed: run(hundred(seed), scratch / f"rough-{seed}"),
        riding=lambda seed: run(hundred(seed), scratch / f"rough-{seed}", spoil=partial(leave_riding, seed)),
        ideal=lambda seed: run(hundred(seed, table="ideal"), scratch / f"ideal-{seed}"),
    )


def faults(scratch: Path, seeds: range = range(400, 430)) -> Iterator[Row]:
    rates = FaultRates.every(FAULT_RATE)
    return campaign(seeds, faults=lambda seed: run(hundred(seed, faults=rates), scratch / str(seed)))


def blind(scratch: Path, seeds: range = range(100, 110)) -> Iterator[Row]:
    return campaign(seeds, blind=lambda seed: run(hundred(seed, seat_sensor=False), scratch / str(seed)))


def doubled(scratch: Path, seeds: range = range(400, 410)) -> Iterator[Row]:
    return campaign(seeds, doubled=lambda seed: run(hundred(seed, roughness=2), scratch / str(seed)))


def heaps(scratch: Path, seeds: range = range(400, 403)) -> Iterator[Row]:
    heap = Heap(puzzles=2, overlapping=0.1, face_down=0.05)
    return campaign(seeds, heap=lambda seed: run(mock_machine(seed=seed, heap=heap), scratch / str(seed)))


def beds(scratch: Path, seeds: range = range(100, 101)) -> Iterator[Row]:
    def on_bed(size: complex, grid: tuple[int, int], seed: int) -> Figures:
        bed, machine = Area.between(300 + 300j, 300 + 300j + size), mock_machine(seed=seed, grid=grid)
        return run(replace(machine, staging=bed, assembly=bed), scratch / f"{grid[0]}-{seed}")

    trials = {f"{size.real:g}×{size.imag:g} mm, {grid}": partial(on_bed, size, grid) for size, grid in BEDS}
    return campaign(seeds, **trials)


@cache
def solved(scratch: Path, name: str) -> Path:
    measure_jigsaw("solve", SHARED / "data" / name / "scan", "--out", scratch / name)
    return scratch / name


def rehearsals(scratch: Path, seeds: range = range(400, 401)) -> Iterator[Row]:
    def rehearse(name: str, seed: int) -> Figures:
        puzzle = MockPuzzle(pieces_from=solved(scratch, name))
        return run(mock_machine(seed=seed), scratch / f"{name}-{seed}", puzzle)

    return campaign(seeds, **{name: partial(rehearse, name) for name in REAL_SETS})


def speed(scratch: Path) -> Iterator[Row]:
    """The machine waits for the computing here, as it would for real."""
    machine = mock_machine(table="ideal", computing="cpu", seed=SPEED_SEED)
    for layout, as_scanned in (("all round", False), ("as scanned", True)):
        puzzle = MockPuzzle(pieces_from=solved(scratch, "white-1000"), as_scanned=as_scanned)
        yield {"layout": layout} | run(machine, scratch / layout, puzzle)


def reference(scratch: Path) -> Iterator[Row]:
    machine, ours, theirs = mock_machine(table="ideal", seed=SPEED_SEED), scratch / "ours", scratch / "theirs"
    puzzle = MockPuzzle(pieces_from=solved(scratch, "white-1000"), as_scanned=True)
    positions = read_batch(SHARED / "data" / "white-1000" / "scan" / BATCH_NAME).values()
    ours.mkdir(), theirs.mkdir()
    with open_mock(machine, puzzle, ours) as mock:
        simulate_job(mock, ours, dry_run=True)
    with open_mock(machine, puzzle, theirs) as mock:
        run_reference(mock, load_solution(ours), positions)
        verdict = mock.table.verdict()
    yield {"seated": verdict.seated, "photos": len(positions), "minutes": verdict.machine_seconds / 60}


def read_result(folder: Path, name: str = VERDICT_NAME) -> dict:
    return json.loads((folder / name).read_text())


def kills(scratch: Path) -> Iterator[Row]:
    """Kill each job at a random moment, cut the power to every other one, and resume it."""
    dice, slow, fast = random.Random(0), scratch / "slow.yaml", scratch / "fast.yaml"
    save_machine(mock_machine(), fast)
    rows: list[dict[str, int]] = []
    while len(rows) < KILLS:
        machine = mock_machine(grid=KILLED_GRID, seed=dice.randrange(10**6), speed=KILLED_SPEED)
        folder = scratch / str(machine.mock.seed)
        save_machine(machine, slow)
        records = dice.randrange(1, LONGEST_JOURNAL)
        if not _kill_job(slow, folder, records, dice.uniform(0, STEP_SECONDS / KILLED_SPEED)):
            continue
        table = MockTable.open(fit_machine(machine, MockPuzzle(), folder), folder / TABLE_FOLDER)
        on_cup, power_cut = table.verdict().on_cup, len(rows) % 2
        if power_cut:
            table.power_cut()
        measure_jigsaw("run", "--machine", fast, "--out", folder, "--resume")
        verdict = read_result(folder)
        rows.append(
            {
                "piece on the cup": on_cup,
                "power cut": power_cut,
                "complete": int(read_result(folder, OUTCOME_NAME)["complete"]),
                "pieces lost": verdict["pieces"] - verdict["seated"],
                "placed twice": verdict["lifted_again"],
            }
        )
        yield {"killed after record": records} | rows[-1]
    yield {"killed after record": "all"} | _totals(rows)


def _kill_job(machine_file: Path, folder: Path, records: int, delay: float) -> bool:
    """Kill a job `delay` seconds after its journal has `records`, and say whether it was still running."""
    journal = folder / JOURNAL_NAME
    command = [sys.executable, "-m", "jigsaw_bringup", "run", "--machine", machine_file, "--out", folder]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as job:
        while job.poll() is None and not (journal.exists() and journal.read_text().count("\n") >= records):
            time.sleep(0.02)
        try:
            job.wait(delay)
        except subprocess.TimeoutExpired:
            job.kill()
            return True
    if job.returncode:
        raise RuntimeError(f"{command} ended with status {job.returncode}")
    return False


def _totals(rows: list[dict[str, int]]) -> Row:
    return {name: sum(row[name] for row in rows) for name in rows[0]}


if __name__ == "__main__":
    every = tables, faults, blind, doubled, heaps, beds, rehearsals, speed, reference, kills
    benchmarks = {benchmark.__name__: benchmark for benchmark in every}
    for chosen in sys.argv[1:] or benchmarks:
        name, *numbers = chosen.split(":")
        seeds = [range(int(numbers[0]), sum(map(int, numbers)))] if numbers else []
        with tempfile.TemporaryDirectory() as temporary:
            print(f"\n## {name}\n")
            print_table(benchmarks[name](Path(temporary), *seeds))
