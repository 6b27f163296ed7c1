import errno
import os
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.area import Area
from jigsaw_core.errors import Cancelled, Fault, InputError, MachineFault
from jigsaw_core.geometry import Pose
from jigsaw_core.lock import hold_folder
from jigsaw_core.mock_settings import Heap
from jigsaw_job.controls import MACHINE_STOPS
from jigsaw_job.events import Phase, PieceState
from jigsaw_job.journal import JOURNAL_NAME, Journal
from jigsaw_job.records import Searched
from support.jobs import job_machine, open_job
from support.waiting import in_background, wait_for


class Killed(BaseException):
    pass


@pytest.mark.parametrize("power_cut", [False, True])
def test_a_job_killed_with_a_piece_on_the_cup_resumes(power_cut, tmp_path):
    def kill():
        job.table.move(job.table.position()[0], 12.0)
        raise Killed

    with open_job(tmp_path) as job:
        job.when(PieceState.HELD, 3, kill)
        with pytest.raises(Killed):
            job.run()
        assert job.table.verdict().on_cup
        if power_cut:
            job.table.power_cut()
        job.assert_whole(job.run(resume=True))


def test_a_full_disk_stops_the_job_and_loses_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def lose_the_last_record():
        path = tmp_path / JOURNAL_NAME
        path.write_bytes(path.read_bytes()[:-20])

    with open_job(tmp_path, table="ideal") as job:  # where no photo is due before the next record
        job.when(PieceState.HELD, 4, lambda: monkeypatch.setattr(os, "fsync", full))
        with pytest.raises(MachineFault, match=f"disk is too full to write .*{JOURNAL_NAME}") as raised:
            job.run()
        assert raised.value.code is Fault.STORAGE
        monkeypatch.undo()
        lose_the_last_record()
        job.assert_whole(job.run(resume=True))


def test_cancelling_stops_at_once_and_keeps_the_piece_on_the_cup(tmp_path):
    def cancel():
        positions.append(job.table.position())
        job.controls.cancel()

    positions = []
    with open_job(tmp_path) as job:
        job.when(PieceState.HELD, 2, cancel)
        with pytest.raises(Cancelled):
            job.run()
        assert job.table.sealed() and positions == [job.table.position()]
        job.assert_whole(job.run(resume=True))


@pytest.mark.parametrize("code", sorted(MACHINE_STOPS))
def test_a_stop_waits_for_a_person_whatever_its_cause(code, tmp_path):
    def stop():
        job.controls.resume()  # too early to count
        job.rig.stop.engage(MachineFault(code, "it has stopped"))

    with open_job(tmp_path, grid=(2, 2)) as job:
        job.controls.waits_after = MACHINE_STOPS
        job.when(PieceState.HELD, 2, stop)
        outcome = in_background(job.run)
        wait_for(lambda: Phase.STOPPED in job.phases())
        threading.Event().wait(0.1)
        assert job.phases()[-1] is Phase.STOPPED and job.table.sealed()
        job.controls.resume()
        job.assert_whole(outcome.result())


def test_a_skipped_piece_is_listed_and_placed_by_a_later_resume(tmp_path):
    with open_job(tmp_path) as job:
        job.when(PieceState.SEATED, 5, job.controls.skip)
        outcome = job.run()
        assert list(outcome.left.values()) == ["the operator skipped it"]
        assert job.table.verdict().seated == 5
        job.assert_whole(job.run(resume=True))


def test_nothing_moves_while_paused(tmp_path):
    positions = []

    def watch_then_resume():
        wait_for(lambda: Phase.PAUSED in job.phases())
        for _ in range(2):
            positions.append(job.table.position())
            threading.Event().wait(0.1)
        job.controls.resume()

    with open_job(tmp_path) as job:
        job.when(
            PieceState.HELD,
            2,
            lambda: (job.controls.pause(), threading.Thread(target=watch_then_resume).start()),
        )
        job.assert_whole(job.run())
    (paused,) = (event for event in job.events if getattr(event, "phase", None) is Phase.PAUSED)
    assert (paused.done, paused.total) == (2, 6)
    assert positions[0] == positions[1]
    assert positions[0][1] >= job.rig.machine.heights.travel


def test_a_folder_takes_one_job_at_a_time(tmp_path):
    with open_job(tmp_path) as job, hold_folder(tmp_path), pytest.raises(MachineFault) as raised:
        job.run(resume=True)
    assert raised.value.code is Fault.BUSY


@given(st.lists(st.complex_numbers(allow_nan=False), max_size=4), st.integers(0, 200))
def test_a_journal_cut_anywhere_keeps_its_whole_records(tmp_path_factory, spots, lost_bytes):
    folder = tmp_path_factory.mktemp("journal")
    journal, path = Journal(folder, resume=False), folder / JOURNAL_NAME
    header = path.stat().st_size
    for spot in spots:
        journal.append(Searched(spot))
    kept = path.read_bytes()[: max(header, path.stat().st_size - lost_bytes)]
    path.write_bytes(kept)
    Journal(folder, resume=True).append(Searched(1j))
    read = Journal(folder, resume=True).state.searched
    assert read == [*spots[: kept.count(b"\n") - 1], 1j]


@pytest.mark.parametrize(
    ("content", "resume", "message"),
    [
        ('{"kind": "journal", "format": 3}\n', True, "format 3"),
        ('{"kind": "journal", "format": 1}\nnoise\n{"kind": "plan"}\n', True, "damaged"),
        ("", True, "damaged"),
        ('{"kind": "journal", "format": 1}\n', False, "already holds a job"),
    ],
)
def test_a_journal_that_cannot_be_used_is_named_and_kept(content, resume, message, tmp_path):
    (tmp_path / JOURNAL_NAME).write_text(content)
    with pytest.raises(InputError, match=message):
        Journal(tmp_path, resume)
    assert (tmp_path / JOURNAL_NAME).read_text() == content


@pytest.mark.parametrize("while_scanning", [True, False])
@pytest.mark.parametrize("middle", [-3 - 3j, 380 + 170j], ids=["beyond the travel", "during a photo"])
def test_a_piece_that_falls_after_a_stop_is_placed(while_scanning, middle, tmp_path, monkeypatch):
    def stop_while_carrying(xy, z):
        move(xy, z)
        if job.table._cup.carrying and not stopped:
            stopped.append(Phase.ASSEMBLING not in job.phases())
            job.controls.cancel()

    machine = job_machine(heap=Heap(overlapping=0.3 * while_scanning), table="ideal", fit_areas=False)
    machine = replace(machine, staging=Area((60, 260), (150, 280)), assembly=Area((60, 260), (40, 145)))
    with open_job(tmp_path, machine) as job:
        move, stopped = job.table.move, []
        monkeypatch.setattr(job.table, "move", stop_while_carrying)
        with pytest.raises(Cancelled):
            job.run()
        assert stopped == [while_scanning]
        piece = job.table._head.held
        job.table.home()
        job.table.power_cut()
        job.table.surface.push(piece, Pose(middle - job.table.surface.centres[piece]))
        job.assert_whole(job.run(resume=True))
