"""What the rough table and a real box add to a job."""

import numpy as np
import pytest

from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_core.mock_settings import Heap
from jigsaw_job.events import Phase, TurnOver
from support.jobs import job_machine, open_job


@pytest.mark.parametrize(("offset", "printed"), [(0.3, True), (1j, False)])
def test_a_piece_left_riding_is_found_and_seated(offset, printed, tmp_path):
    def unseat_once(status):
        if status.phase is Phase.CHECKING:
            job.on_status = lambda status: None
            job.table.surface.unseat(4, offset)

    with open_job(tmp_path, grid=(3, 3), seed=1, printed=printed) as job:
        job.on_status = unseat_once
        outcome = job.run()
        assert "does not lie flat" in job.notices()
        assert outcome.seated == job.table.verdict().seated == 9


def test_with_no_seat_sensor_the_camera_decides(tmp_path):
    with open_job(tmp_path, grid=(3, 3), seed=1, printed=False, seat_sensor=False) as job:
        job.table.surface.pieces["damaged"][0] = True
        job.table.cup_lift = None
        assert job.run().seated == job.table.verdict().seated == 8


def test_a_heap_of_two_puzzles_is_built_after_one_request(tmp_path):
    heap, events = Heap(puzzles=2, overlapping=0.1, face_down=0.05), []
    with open_job(tmp_path, job_machine(grid=(3, 3), seed=1, heap=heap)) as job:
        assert job.table.verdict().riding and np.any(job.table.surface.pieces["face_down"])
        job.assert_whole(simulate_job(job, tmp_path, watch=events.append))
    assert sum(isinstance(event, TurnOver) for event in events) == 1


def test_a_piece_that_never_seals_at_its_middle_is_gripped_elsewhere(tmp_path, monkeypatch):
    with open_job(tmp_path) as job:
        surface, depth_inside = job.table.surface, job.table.surface.depth_inside
        holes = []

        def with_a_hole(piece, point):
            if piece == 3 and not holes:
                holes.append(point)
            return 0.0 if piece == 3 and abs(point - holes[0]) < 1 else depth_inside(piece, point)

        monkeypatch.setattr(surface, "depth_inside", with_a_hole)
        job.assert_whole(job.run())
    assert job.notices().count("is not on the cup") >= 3
