"""One area for everything, batches, refills, and the dry run that forecasts them."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_core.area import Area
from jigsaw_core.errors import Cancelled, InputError
from jigsaw_core.machine import load_machine
from jigsaw_job.controls import Controls
from jigsaw_job.events import PieceState, Refill
from jigsaw_job.journal import Journal
from jigsaw_job.runner import run_job
from jigsaw_job.supply import MAX_REFILLS, Supply, by_batch
from jigsaw_vision.table.recognition import Recogniser
from support.jobs import Job, job_machine, open_job


def bed(width, height, **settings):
    area = Area((300, 300 + width), (300, 300 + height))
    return replace(job_machine(**({"seed": 1} | settings)), staging=area, assembly=area)


def test_a_machine_file_with_no_assembly_area_shares_its_table(tmp_path):
    (tmp_path / "m.yaml").write_text(
        "travel: {x: [0, 300], y: [0, 180], z: [-3, 80]}\nstaging: {x: [0, 300], y: [0, 180]}\n"
        "heights: {photo: 80, travel: 8, hop: 4, press: 0.3}\ncalibration: c.yaml\n"
    )
    assert load_machine(tmp_path / "m.yaml").shares_table and not job_machine().shares_table


def test_a_job_in_batches_survives_a_kill_at_every_refill(tmp_path):
    """With nobody to resume it, the job ends at each request. The first restart finds nothing done."""

    def restart():
        job.rig.stop.release()
        return run_job(job.rig, tmp_path, resume=True, controls=Controls(job.rig.stop), pieces=12)

    with open_job(tmp_path, bed(210, 110, grid=(3, 4))) as job:
        asked, outcome = [], None
        while outcome is None:
            try:
                outcome = restart()
            except Cancelled as request:
                assert "resume" in str(request)
                refill = Journal(tmp_path, resume=True).state.refill
                if refill in asked:
                    job.table.refill(refill.batch, refill.reused, None)
                asked.append(refill)
        job.assert_whole(outcome)
    assert not asked[0].reused and asked[-1].reused
    assert asked[::2] == asked[1::2]


def test_a_dry_run_touches_nothing_and_forecasts_the_job(tmp_path):
    with open_job(tmp_path, bed(230, 170, grid=(3, 3))) as job:
        before, events = job.table.surface.pieces.copy(), []
        preview = simulate_job(job, tmp_path, dry_run=True)
        assert np.array_equal(job.table.surface.pieces, before)
        assert preview.complete and preview.seated == 0 and "9 pieces go at" in preview.summary()
        assert not (tmp_path / "job.json").exists()
        job.assert_whole(simulate_job(job, tmp_path, resume=True, watch=events.append))
        assert not any(isinstance(event, Refill) for event in events)


def test_a_new_job_on_a_shared_table_leaves_a_built_puzzle_alone(tmp_path):
    with open_job(tmp_path / "first", bed(260, 170, grid=(3, 4))) as job:
        job.cancel_when(PieceState.SEATED, 11)
        (tmp_path / "second").mkdir()
        job.rig.stop.release()
        before = job.table.surface.centres.copy()
        with pytest.raises(InputError, match="more than loose pieces"):
            Job(job, tmp_path / "second").run()
        assert np.array_equal(job.table.surface.centres, before)


@given(st.integers(1, 6), st.integers(2, 8), st.integers(2, 20), st.randoms())
def test_the_refills_forecast_are_those_that_build_the_puzzle(rows, cols, capacity, dice):
    cells = {(row, col): row * cols + col for row, col in np.ndindex(rows, cols)}
    steps = (0, 1), (1, 0), (0, -1), (-1, 0)
    neighbours = {
        own: [cells[cell] for down, right in steps if (cell := (row + down, col + right)) in cells]
        for (row, col), own in cells.items()
    }
    shuffled = dice.sample(range(len(cells)), len(cells))
    batches = by_batch({piece: 1 + at // capacity for at, piece in enumerate(shuffled)}, shuffled)
    supply, last = Supply(neighbours, {0}, capacity), max(batches)
    forecast = supply.count_refills(set(), batches, last)
    seated = supply.placeable(set(), batches[last])
    for number in range(last + 1, last + 1 + forecast):
        batches = {each: pieces - seated for each, pieces in batches.items()}
        batches[number] = set().union(*map(batches.pop, supply.choose(seated, batches)))
        assert 0 < len(batches[number]) <= capacity
        seated |= supply.placeable(seated, batches[number])
    assert len(seated) == len(cells) and forecast < MAX_REFILLS


def test_a_piece_that_a_refill_shows_badly_is_moved_and_costs_no_further_refill(tmp_path, monkeypatch):
    def fail_where_first_seen(self, outline, *others):
        places.append(outline.mean())
        return recognise(self, outline, *others) if abs(places[-1] - places[0]) > 5 else None

    places, recognise, events = [], Recogniser.recognise, []
    monkeypatch.setattr(Recogniser, "recognise", fail_where_first_seen)
    with open_job(tmp_path, bed(210, 110, grid=(3, 4), table="ideal", seal_seconds=0)) as job:
        job.assert_whole(simulate_job(job, tmp_path, watch=events.append))
    forecast = re.search(r"min and (\d+) refill", " ".join(getattr(event, "text", "") for event in events))
    assert places and int(forecast[1]) == sum(
        isinstance(each, Refill) and bool(each.reused) for each in events
    )
