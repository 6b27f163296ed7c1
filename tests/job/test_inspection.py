"""A job looks before it touches."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from jigsaw_core.errors import Cancelled, InputError
from jigsaw_core.geometry import Pose
from jigsaw_job.events import Phase, PieceState
from jigsaw_job.journal import JOURNAL_NAME
from jigsaw_motion.hand import Hand
from support.jobs import Job, open_job


def assert_refused(job, message, resume):
    before = job.table.surface.centres.copy()
    with pytest.raises(InputError, match=message):
        job.run(resume)
    assert np.array_equal(job.table.surface.centres, before)
    assert job.table.position()[1] >= job.rig.machine.heights.travel


def lay(job, piece, at):
    surface = job.table.surface
    pose = surface.pose(piece).then(Pose(at - surface.centres[piece]))
    surface.lay(piece, surface.landing(piece, pose))


def in_folder(job, folder):
    """The same table, with another job."""
    folder.mkdir(exist_ok=True)
    other = Job(job, folder)
    job.rig.stop.release()
    return other


@pytest.mark.parametrize("printed", [True, False])
def test_a_new_job_leaves_a_half_built_puzzle_alone(printed, tmp_path):
    with open_job(tmp_path / "first", grid=(3, 3), printed=printed) as job:
        job.cancel_when(PieceState.SEATED, 5)
        assert_refused(in_folder(job, tmp_path / "second"), "assembly area is not bare", resume=False)
        job.assert_whole(job.run(resume=True))


def test_one_piece_in_a_far_corner_is_noticed_and_located(tmp_path):
    with open_job(tmp_path) as job:
        lay(job, 0, corner := job.rig.machine.assembly.low + 20 + 20j)
        assert_refused(job, rf"not bare at x = {corner.real // 100:.0f}\d\d, y = ", resume=False)


@pytest.mark.parametrize(("ours", "theirs"), [(5, 5), (5, 1), (1, 5), (1, 1)])
def test_another_tables_job_is_not_resumed(ours, theirs, tmp_path):
    with (
        open_job(tmp_path / "a", grid=(3, 3), seed=2) as job,
        open_job(tmp_path / "b", grid=(3, 3), seed=3) as other,
    ):
        job.cancel_when(PieceState.SEATED, ours)
        other.cancel_when(PieceState.SEATED, theirs)
        assert_refused(in_folder(job, other.folder), "does not match this job's journal", resume=True)


def test_an_older_copy_of_the_job_is_not_resumed(tmp_path):
    with open_job(tmp_path / "job", grid=(3, 4)) as job:
        job.when(PieceState.SEATED, 2, lambda: shutil.copytree(job.folder, tmp_path / "copy"))
        job.cancel_when(PieceState.SEATED, 7)
        assert_refused(in_folder(job, tmp_path / "copy"), "does not match", resume=True)


def test_another_tables_scan_is_not_resumed(tmp_path):
    with (
        open_job(tmp_path / "a", grid=(4, 5), seed=2) as job,
        open_job(tmp_path / "b", grid=(4, 5), seed=3) as other,
    ):
        other.on_status = lambda status: (
            status.phase is Phase.SCANNING and status.done and other.controls.cancel()
        )
        with pytest.raises(Cancelled):
            other.run()
        assert '"solved"' not in (other.folder / JOURNAL_NAME).read_text()
        assert_refused(in_folder(job, other.folder), "loose pieces at .* are not as", resume=True)
        other.on_status = lambda status: None
        other.assert_whole(other.run(resume=True))


@pytest.mark.parametrize(("error", "message"), [(-6.0, r"[56]\.\d mm too high"), (3.0, "feels no table")])
def test_a_wrong_table_height_is_named_before_any_piece_is_touched(error, message, tmp_path):
    with open_job(tmp_path) as job:
        table = job.rig.calibration.table
        wrong = replace(job.rig.calibration, table=replace(table, heights=table.heights + error))
        job.rig = replace(job.rig, calibration=wrong, hand=Hand(job.rig.machine, wrong, job.devices))
        assert_refused(job, message, resume=False)
        assert not job.table.sealed()
