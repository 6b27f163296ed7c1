"""What the rough table and a real box add to a job."""

from dataclasses import replace

import numpy as np
import pytest

from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_core.geometry import Pose
from jigsaw_core.mock_settings import Heap
from jigsaw_job.assembly import building
from jigsaw_job.dwells import Dwells
from jigsaw_job.events import Phase, TurnOver
from jigsaw_job.journal import Journal
from jigsaw_job.parking import GRIPS_A_LIFT, Parking, retry_offset
from jigsaw_job.scanning import MAX_LIFTS
from jigsaw_vision.merging import faces_down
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


@pytest.mark.parametrize("finder_sees_backs", [True, False])
def test_a_heap_of_two_puzzles_is_built_after_one_request(finder_sees_backs, tmp_path, monkeypatch):
    if not finder_sees_backs:
        monkeypatch.setattr(faces_down, "_BLANK", 0)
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


def test_a_neighbour_under_the_cup_does_not_pass_for_a_piece_of_the_tables_colour(tmp_path, monkeypatch):
    def gripped_at_the_edge(assembly):
        """As if the scan had missed a hole: the cup cannot seal there, and in the seat it meets a tab."""
        last = Journal(tmp_path, resume=True).state.plan.order[-1]
        *others, placed = sorted(assembly.placements, key=lambda each: each.piece.id == last)
        edges = placed.pose.inverse().apply(np.concatenate([other.layout_outline for other in others]))
        outward = min(edges - placed.piece.grip, key=abs)
        piece = replace(placed.piece, grip=placed.piece.grip + outward * (1 - 2 / abs(outward)))
        return replace(assembly, placements=(*others, replace(placed, piece=piece)))

    monkeypatch.setattr(building, "with_firm_grips", gripped_at_the_edge)
    with open_job(tmp_path, grid=(3, 3), seed=5, printed=False) as job:
        job.assert_whole(job.run())
    assert job.notices().count("is not in its seat") == 1


def test_a_piece_is_carried_to_its_parking_spot_clear_of_a_heap(tmp_path):
    with open_job(tmp_path) as job:
        surface, hand, journal = job.table.surface, job.rig.hand, Journal(tmp_path, resume=False)
        parking = Parking(job.rig, journal, Dwells(job.rig, journal))
        start = surface.centres[0]
        end = start - 200j
        for piece in (1, 2, 3):
            pose = surface.pose(piece).then(Pose((start + end) / 2 - surface.centres[piece]))
            surface.lift(piece)
            surface.lay(piece, surface.landing(piece, pose))
        spots = iter([end, end + 50])
        parking.choose = lambda *_: next(spots)
        hand.home()
        hand.pick(start)
        parking.empty_cup(np.array([start]))
        assert surface.levels.max() == 2 and abs(surface.centres[0] - end) < 2
        assert job.table.verdict().drags == 0


def test_retries_grip_all_over_a_tangle():
    grips = np.array([retry_offset(tries) for tries in range(MAX_LIFTS * GRIPS_A_LIFT)])
    tangle = np.outer(np.linspace(0, 0.25, 10), np.exp(1j * np.linspace(0, 2 * np.pi, 40)))
    assert np.abs(tangle[..., None] - grips).min(axis=-1).max() < 0.1  # piece sizes


def test_a_part_that_no_seated_piece_joins_to_the_rest_is_not_claimed(tmp_path):
    def break_the_middle_column(status):
        if status.phase is Phase.CHECKING:
            job.on_status, surface = lambda status: None, job.table.surface
            for piece in np.flatnonzero(surface.puzzle.cells[:, 1] == 1):
                surface.lift(piece)

    with open_job(tmp_path, grid=(2, 4), table="ideal") as job:
        job.on_status = break_the_middle_column
        outcome = job.run()
    assert outcome.seated == 4
    assert sum("joins its part" in reason for reason in outcome.left.values()) == 2


def test_a_part_out_of_line_is_taken_up_and_built_again(tmp_path):
    def part_the_puzzle(status):
        if status.phase is Phase.CHECKING:
            job.on_status, surface = lambda status: None, job.table.surface
            columns = surface.puzzle.cells[:, 1]
            for piece in np.flatnonzero(columns == 1):
                surface.lift(piece)
                surface.lay(piece, surface.landing(piece, places[piece]))
            first = np.flatnonzero(columns == 0)
            surface.groups[first] = surface.groups.max() + 1
            along = np.diff(surface.centres[first])[0]
            surface.push(first[0], Pose(2.5 * along / abs(along)))

    with open_job(tmp_path, grid=(2, 5), table="ideal") as job:
        places = [job.table.surface.pose(piece) for piece in range(10)]
        job.on_status = part_the_puzzle
        outcome = job.run()
        assert outcome.seated == job.table.verdict().seated == 10
    assert "out of line" in job.notices()
