"""Every way to stop a command, against a GRBL emulator whose moves take real time."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from support.emulated import assert_stands_still, emulated_job, once_carrying
from support.waiting import PATIENCE, heed_signals, wait_for


@pytest.fixture
def rig(tmp_path):
    with emulated_job("grbl", tmp_path, grid=(2, 2), speed=40) as rig:
        yield rig


@contextmanager
def at_a_terminal(rig, *command):
    keyboard, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "jigsaw_bringup", *command, "--machine", rig.machine_file]
    with subprocess.Popen(
        arguments, stdin=terminal, cwd=rig.machine_file.parent, preexec_fn=heed_signals
    ) as process:
        process.type = lambda keys: os.write(keyboard, keys.encode())
        try:
            yield process
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


@pytest.mark.parametrize("way", ["c\n", signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "twice"])
def test_cancelling_holds_the_move_and_keeps_the_piece(rig, way, tmp_path):
    def cancel():
        for each in [signal.SIGINT] * 2 if way == "twice" else [way]:
            job.type(each) if isinstance(each, str) else job.send_signal(each)

    with at_a_terminal(rig, "run", "--out", tmp_path / "job") as job:
        once_carrying(rig, cancel, until_held=True)
        assert job.wait(PATIENCE) == 3
    assert_stands_still(rig)
    assert rig.verdict().on_cup
    if way == signal.SIGINT:
        arguments = ["run", "--machine", str(rig.machine_file), "--out", str(tmp_path / "job"), "--resume"]
        assert CliRunner().invoke(main, arguments).exit_code == 0
        assert (rig.verdict().seated, rig.verdict().drags) == (4, 0)


@pytest.mark.parametrize("way", ["key", "reset", "restart"])
def test_a_stopped_job_waits_at_the_terminal_until_it_is_resumed(rig, way, tmp_path):
    board, stopped = rig.emulation.boards[0], []
    with at_a_terminal(rig, "run", "--out", tmp_path / "job") as job:
        stop = {"key": lambda: job.type("x\n"), "reset": board.reset, "restart": board.restart}[way]
        once_carrying(rig, lambda: stopped.append(stop()))
        wait_for(lambda: stopped)
        assert_stands_still(rig)
        job.type("r\n")
        assert job.wait(PATIENCE) == 0
    assert (rig.verdict().seated, rig.verdict().drags) == (4, 0)


@pytest.mark.parametrize("name", ["marlin", "klipper"])
def test_a_job_on_a_printer_is_stopped_with_its_piece_and_resumed(name, tmp_path):
    with (
        emulated_job(name, tmp_path, grid=(2, 2)) as rig,
        at_a_terminal(rig, "run", "--out", tmp_path / "job") as job,
    ):
        once_carrying(rig, lambda: job.type("x\n"), until_held=True)
        assert_stands_still(rig)
        assert rig.verdict().on_cup
        job.type("r\n")
        assert job.wait(PATIENCE) == 0
        assert (rig.verdict().seated, rig.verdict().drags, rig.verdict().limit_breaches) == (4, 0, 0)


@pytest.mark.parametrize("command", [["manual", "home"], ["check"], ["calibrate", "machine"], ["run"]])
def test_ctrl_c_interrupts_the_homing_of_any_command(command, tmp_path):
    with (
        emulated_job("grbl", tmp_path, grid=(2, 2), speed=0.2) as rig,
        at_a_terminal(rig, *command) as process,
    ):
        board = rig.emulation.boards[0]
        wait_for(lambda: b"$H" in board.port.transcript)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 3
        wait_for(lambda: b"!\x18" in board.port.transcript and not board._homing)
        assert abs(rig.emulation.table.position()[0]) < 500
