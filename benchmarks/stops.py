"""Stops, resets and power cuts at random moments of jobs, through the G-code driver and emulators. Simulated.

python benchmarks/stops.py [COUNT [grbl|marlin|klipper]]
"""

import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from jigsaw_bringup.hardware import local_rig
from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_bringup.mock.emulation import open_emulation
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import fit_machine
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.devices import Devices, WallClock
from jigsaw_core.errors import JigsawError
from jigsaw_core.machine import load_machine
from jigsaw_core.stop import StopLatch
from jigsaw_job.controls import MACHINE_STOPS, Controls
from jigsaw_job.events import Event, Phase, Status
from jigsaw_job.outcome import Outcome
from jigsaw_job.runner import run_job
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_sim.calibration.careful import careful_calibration
from jigsaw_sim.emulators.rig import Emulation
from jigsaw_sim.mock.devices import mock_devices
from measure import print_table

WAYS = ("stop", "cancel", "stop button", "reset", "power cut")
STOPS_A_JOB = 5
SPEED = 100  # simulated seconds a real one
LONGEST_RUN = 60  # commands from a start or a resume to the next stop
WATCH_SECONDS = 0.7
MOVE = re.compile(rb"G[01] ")


class Attempt:
    """One `jigsaw run` at a terminal, on a thread."""

    def __init__(self, emulation: Emulation, folder: Path, pool: ThreadPoolExecutor) -> None:
        self.latch = StopLatch()
        self.controls, self.waiting = Controls(self.latch, MACHINE_STOPS), threading.Event()
        self.outcome = pool.submit(self._run, emulation, folder)

    def await_halt(self) -> None:
        while not (self.waiting.wait(0.01) or self.outcome.done()):
            pass

    def _run(self, emulation: Emulation, folder: Path) -> Outcome:
        with open_controller(emulation.machine.controller, self.latch) as controller:
            camera = mock_devices(emulation.table).camera
            devices = Devices(controller.gantry, controller.gripper, WallClock(), self.latch, camera)
            rig = local_rig(emulation.machine, devices)
            return run_job(rig, folder, resume=True, controls=self.controls, watch=self._watch)

    def _watch(self, event: Event) -> None:
        if isinstance(event, Status) and event.phase is Phase.STOPPED:
            self.waiting.set()


def interrupt(way: str, attempt: Attempt, board: Any) -> None:
    def cut_power() -> None:
        board.port.unplug()
        board.restart()
        board.port.plug_in()

    mishaps = {
        "stop button": getattr(board, "emergency_stop", lambda: board.hold(True)),
        "reset": getattr(board, "reset", board.restart),
        "power cut": cut_power,
    }
    if way in mishaps:
        board.strike(mishaps[way])
    else:
        getattr(attempt.controls, way)()


def run_one(name: str, seed: int, folder: Path) -> Counter[str]:
    dice, counts = random.Random(seed), Counter[str]()
    machine = load_machine(SHIPPED_MACHINES[name])
    mock, speeds = replace(machine.mock, speed=SPEED, seal_seconds=0), replace(machine.speeds, vacuum_dwell=0)
    machine, firmware = replace(machine, mock=mock, speeds=speeds), ("grblhal", "fluidnc")[seed % 2]
    (folder / "job").mkdir(parents=True)
    machine = fit_machine(machine, MockPuzzle((3, 3), seed))
    with (
        open_emulation(machine, folder, firmware) as emulation,
        ThreadPoolExecutor(1) as pool,
    ):
        save_calibration(careful_calibration(machine), machine, emulation.machine.calibration)
        (board,), table = emulation.boards, emulation.table
        attempt = Attempt(emulation, folder / "job", pool)
        for _ in range(STOPS_A_JOB):
            due = len(MOVE.findall(board.port.transcript)) + dice.randrange(LONGEST_RUN)
            while len(MOVE.findall(board.port.transcript)) < due and not attempt.outcome.done():
                time.sleep(0.002)
            time.sleep(dice.uniform(0, 0.03))
            held, way = table.verdict().on_cup, dice.choice(WAYS)
            if attempt.outcome.done():
                break
            interrupt(way, attempt, board)
            attempt.await_halt()  # homing ignores the hold button, so the job may end instead
            if attempt.outcome.done() and not attempt.outcome.exception():
                break
            time.sleep(WATCH_SECONDS / 7)
            position, sent = table.position(), len(board.port.transcript)
            time.sleep(WATCH_SECONDS)
            counts.update({way: 1, "stops": 1, "with a piece held": held})
            counts["moved or spoke before resuming"] += (table.position(), len(board.port.transcript)) != (
                position,
                sent,
            )
            if way == "cancel":
                attempt = Attempt(emulation, folder / "job", pool)
            else:
                attempt.waiting.clear()
                attempt.controls.resume()
        attempt.await_halt()
        attempt.controls.cancel()  # if it has stopped unasked
        try:
            outcome = attempt.outcome.result()
            complete, summary = outcome.complete, outcome.summary()
        except JigsawError as error:
            complete, summary = False, str(error)
        verdict = table.verdict()
    if not complete or verdict.seated < verdict.pieces:
        print(f"seed {seed}, with {verdict.seated} truly seated: {summary}", file=sys.stderr)
    counts.update({"jobs": 1, "finished": int(complete and verdict.seated == verdict.pieces)})
    counts.update({"drags": verdict.drags, "limit breaches": verdict.limit_breaches})
    return counts


if __name__ == "__main__":
    wanted, totals, seed = int(sys.argv[1]) if sys.argv[1:] else 200, Counter[str](), 0
    with tempfile.TemporaryDirectory() as temporary:
        while totals["stops"] < wanted:
            totals.update(run_one(sys.argv[2] if sys.argv[2:] else "grbl", seed, Path(temporary, str(seed))))
            seed += 1
    print_table([dict(totals)])
