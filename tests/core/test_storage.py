import errno
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_core.errors import Fault, InputError, explain
from jigsaw_core.storage import claim_output_folder, write_atomically


def test_an_output_folder_is_claimed_while_it_is_still_empty(tmp_path):
    claim_output_folder(tmp_path / "out", "solve")
    command = [sys.executable, "-m", "jigsaw_bringup", "solve", tmp_path, "--out", tmp_path / "out"]
    second = subprocess.run(command, capture_output=True, text=True)
    assert second.returncode == 2 and "in use by another run" in second.stderr
    with pytest.raises(InputError, match="in use"):
        claim_output_folder(tmp_path / "out", "solve")


def test_claims_on_filled_folders_hold_no_descriptor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    for _ in range(20):
        (claim_output_folder(None, "solve") / "result").touch()
    assert len(list((tmp_path / "out").iterdir())) == 20
    assert len(os.listdir("/proc/self/fd")) <= before + 1  # noqa: PTH208


def test_a_full_disk_is_named_and_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError) as raised:
        write_atomically(tmp_path / "file", b"new")
    assert f"disk is too full to write {tmp_path / 'file'};" in str(explain(raised.value))
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"old"]
    result = CliRunner().invoke(main, ["demo", "--grid", "2x2", "--out", str(tmp_path / "out")])
    assert result.exit_code == 4 and "disk is too full" in result.output


@pytest.mark.parametrize(
    "allocate",
    [lambda: np.empty(2**60, np.uint8), lambda: cv2.resize(np.zeros((2, 2, 3)), (2**28, 2**28))],
    ids=["numpy", "OpenCV"],
)
def test_running_out_of_memory_is_named(allocate):
    with pytest.raises((MemoryError, cv2.error)) as raised:
        allocate()
    assert explain(raised.value).code is Fault.MEMORY


def test_a_bug_is_not_explained_away():
    assert explain(KeyError("piece")) is None
