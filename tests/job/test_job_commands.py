import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import fit_machine
from jigsaw_core.lock import hold_machine
from jigsaw_core.machine import save_machine
from support.jobs import job_machine


def jigsaw(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def verdict(folder):
    return json.loads((folder / "mock.json").read_text())


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = jigsaw("demo", "--out", folder)
    assert result.exit_code == 0, result.output
    return folder


def test_the_demo_assembles_48_pieces_and_leaves_pictures(demo):
    assert verdict(demo)["seated"] == verdict(demo)["pieces"] == 48
    assert "Simulated: " in (demo / "report.html").read_text()
    assert (demo / "before.jpg").read_bytes() != (demo / "after.jpg").read_bytes()


def test_a_jobs_scan_can_be_solved_and_rehearsed(demo, tmp_path):
    assert jigsaw("solve", demo / "scan", "--out", tmp_path / "solved").exit_code == 0
    result = jigsaw("demo", "--pieces-from", tmp_path / "solved", "--out", tmp_path / "rehearsal")
    assert result.exit_code == 0, result.output
    assert verdict(tmp_path / "rehearsal")["seated"] == 48


def test_a_job_is_neither_overwritten_nor_invented(demo, tmp_path):
    again, missing = jigsaw("demo", "--out", demo), jigsaw("demo", "--resume", "--out", tmp_path / "typo")
    assert (again.exit_code, missing.exit_code) == (2, 2)
    assert "--resume" in again.output
    assert "no job to resume" in missing.output


@pytest.mark.parametrize("grid", [(1, 2), (2, 120), (50, 60)])
def test_a_demo_of_any_grid_fits_on_its_table(grid):
    machine = fit_machine(job_machine(printed=False), MockPuzzle(grid))
    assert machine.staging.size.real * machine.staging.size.imag > grid[0] * grid[1] * 24**2 * 2
    assert max(machine.assembly.size.real, machine.assembly.size.imag) > 24 * max(grid)


def test_a_machine_takes_one_job_at_a_time(tmp_path):
    save_machine(job_machine(), tmp_path / "machine.yaml")
    with hold_machine(tmp_path / "machine.yaml"):
        result = jigsaw("run", "--machine", tmp_path / "machine.yaml", "--out", tmp_path / "job")
    assert result.exit_code == 4
    assert "busy" in result.output


@pytest.mark.parametrize("stop", ["key", signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_resumes(stop, tmp_path):
    slow, fast, folder = tmp_path / "slow.yaml", tmp_path / "fast.yaml", tmp_path / "job"
    save_machine(job_machine(speed=15), slow)
    save_machine(job_machine(), fast)
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "jigsaw_bringup", "run", "--machine", slow, "--out", folder]
    with subprocess.Popen(command, stdin=terminal) as job:
        journal = folder / "journal.jsonl"
        while job.poll() is None and not (journal.exists() and journal.read_text().count('"held"') >= 2):
            time.sleep(0.01)
        os.write(keyboard, b"c\n") if stop == "key" else job.send_signal(stop)
    os.close(keyboard)
    os.close(terminal)
    assert job.returncode == (-stop if stop == signal.SIGKILL else 3)
    assert jigsaw("run", "--machine", fast, "--out", folder, "--resume").exit_code == 0
    assert (verdict(folder)["seated"], verdict(folder)["lifted_again"]) == (6, 0)


def test_a_real_machines_commands_never_load_the_simulator():
    commands = ", ".join(
        f"jigsaw_bringup.commands.{name}" for name in ("run", "check", "manual", "calibrate")
    )
    script = f"import sys, {commands}; sys.exit('jigsaw_sim' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_demo_estimates_a_job_on_a_real_machine_without_opening_it(tmp_path):
    result = jigsaw("demo", "--machine", "marlin", "--grid", "2x3", "--out", tmp_path)
    assert result.exit_code == 0, result.output
    assert "Simulated: 6 of 6" in result.output and verdict(tmp_path)["seated"] == 6


def test_a_dry_run_shows_the_plan_and_its_time(tmp_path):
    save_machine(job_machine(), tmp_path / "machine.yaml")
    result = jigsaw("run", "--machine", tmp_path / "machine.yaml", "--dry-run", "--out", tmp_path / "job")
    assert result.exit_code == 0, result.output
    assert "6 pieces go at" in result.output and "in about 1 min" in result.output
    assert verdict(tmp_path / "job")["seated"] == 0
