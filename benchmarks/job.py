"""Whole jobs on the mock table. Every figure but the CPU time is simulated.

python benchmarks/job.py [seeds] [rehearsal] [faults] [kills]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from jigsaw_bringup.machines import MOCK_MACHINE
from jigsaw_bringup.mock.files import TABLE_FOLDER, VERDICT_NAME
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_bringup.mock.table import fit_machine, open_mock
from jigsaw_core.batch import BATCH_NAME, read_batch
from jigsaw_core.machine import Machine, load_machine, save_machine
from jigsaw_core.mock_settings import FaultRates
from jigsaw_core.solution_file import load_solution
from jigsaw_job.journal import JOURNAL_NAME
from jigsaw_job.outcome import OUTCOME_NAME
from jigsaw_sim.mock.table import MockTable
from measure import SHARED, Cost, measure_call, measure_jigsaw, print_table
from reference_strategy import run_reference

WHITE_1000 = SHARED / "data" / "white-1000" / "scan"
CAMPAIGN = 50
FAULT_RATE = 0.02
KILLED_GRID = (3, 4)
KILLED_SPEED = 40  # simulated seconds a real one, so that a kill can fall inside a move
LONGEST_JOURNAL = 45  # records of such a job
STEP_SECONDS = 4.0  # from one record to the next

Row = dict[str, object]


def mock_machine(**settings: object) -> Machine:
    machine = load_machine(MOCK_MACHINE)
    return replace(machine, mock=replace(machine.mock, **settings))


def run_in_process(machine: Machine, puzzle: MockPuzzle, folder: Path) -> Cost:
    def run() -> None:
        with open_mock(machine, puzzle, folder) as mock:
            simulate_job(mock, folder)

    folder.mkdir()
    return measure_call(run)[1]


def read_result(folder: Path, name: str = VERDICT_NAME) -> dict:
    return json.loads((folder / name).read_text())


def describe(name: str, folder: Path, cost: Cost, photos: int = 0) -> Row:
    verdict = read_result(folder)
    return {
        "job": name,
        "seated": f"{verdict['seated']} of {verdict['pieces']}",
        "first try": verdict["first_try"],
        "photos": verdict["photos"] + photos,
        "minutes": verdict["machine_seconds"] / 60,
        "CPU s": cost.cpu,
        "wall s": cost.wall,
    }


def seeds(scratch: Path) -> Iterator[Row]:
    yield describe("demo", scratch / "demo", measure_jigsaw("demo", "--out", scratch / "demo"))
    for seed in range(10):
        folder = scratch / str(seed)
        cost = measure_jigsaw("demo", "--grid", "10x10", "--seed", seed, "--out", folder)
        yield describe(f"10x10, seed {seed}", folder, cost)


def rehearsal(scratch: Path) -> Iterator[Row]:
    solved, ours, sensing, theirs = (scratch / name for name in ("solved", "ours", "sensing", "theirs"))
    measure_jigsaw("solve", WHITE_1000, "--out", solved)
    yield describe("ours", ours, measure_jigsaw("demo", "--pieces-from", solved, "--out", ours))
    puzzle = MockPuzzle(pieces_from=solved)
    cost = run_in_process(mock_machine(vacuum_sensor=True), puzzle, sensing)
    yield describe("ours, with a vacuum sensor", sensing, cost)
    positions = read_batch(WHITE_1000 / BATCH_NAME).values()
    theirs.mkdir()
    with open_mock(mock_machine(computing="none"), puzzle, theirs) as mock:
        _, cost = measure_call(partial(run_reference, mock, load_solution(ours), positions))
    yield describe("the reference's strategy", theirs, cost, len(positions))


def faults(scratch: Path) -> Iterator[Row]:
    machine = mock_machine(faults=FaultRates.every(FAULT_RATE), computing="none")
    rows = []
    for seed in range(CAMPAIGN):
        folder = scratch / str(seed)
        run_in_process(machine, MockPuzzle((10, 10), seed), folder)
        verdict, own = read_result(folder), read_result(folder, OUTCOME_NAME)
        unseated = verdict["pieces"] - verdict["seated"]
        rows.append(
            {
                "pieces": verdict["pieces"],
                "seated": verdict["seated"],
                "unreported": max(0, unseated - len(own["left"]) - len(own["problems"])),
                "overclaimed": max(0, own["seated"] - verdict["seated"]),
                "limit breaches": verdict["limit_breaches"],
                "drags": verdict["drags"],
                "faults": sum(verdict["faults"].values()),
            }
        )
        yield {"seed": seed} | rows[-1]
    yield {"seed": "all"} | _totals(rows)


def kills(scratch: Path) -> Iterator[Row]:
    """Kill each job at a random moment, cut the power to every other one, and resume it."""
    dice, slow, fast = random.Random(0), scratch / "slow.yaml", scratch / "fast.yaml"
    save_machine(mock_machine(), fast)
    rows: list[dict[str, int]] = []
    while len(rows) < CAMPAIGN:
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
    benchmarks = {benchmark.__name__: benchmark for benchmark in (seeds, rehearsal, faults, kills)}
    for chosen in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as temporary:
            print(f"\n## {chosen}\n")
            print_table(benchmarks[chosen](Path(temporary)))
