import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_bringup.mock.table import open_mock
from jigsaw_core.area import Area
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.geometry import Pose
from jigsaw_core.machine import Strips
from jigsaw_core.mock_settings import FaultRates
from jigsaw_job.events import PieceState
from jigsaw_motion.hand import Hand
from jigsaw_sim.mock.chance import Chance
from jigsaw_sim.mock.verdict import seated_pieces
from jigsaw_sim.puzzles.puzzle import NO_PIECE
from support.jobs import job_machine, open_job


@pytest.mark.parametrize(
    "fault",
    [
        "missed_pick",
        "dropped",
        "stuck",
        "will_not_seat",
        "nudged",
        "touching",
        "lost_photo",
        "blurred_photo",
        "dropout",
        "reset",
        "soft_stop",
        "emergency_stop",
    ],
)
def test_a_job_recovers_from(fault, tmp_path, monkeypatch):
    outage = fault in ("dropout", "reset", "soft_stop", "emergency_stop")  # photos are occasions too
    struck, occasions = (5, 14) if outage else (2, 4), itertools.count(1)
    monkeypatch.setattr(Chance, "strikes", lambda _, name: name == fault and next(occasions) in struck)
    with open_mock(job_machine(), MockPuzzle(), tmp_path) as mock:
        outcome, verdict = simulate_job(mock, tmp_path), mock.table.verdict()
    assert next(occasions) > max(struck)
    assert outcome.complete, outcome.summary()
    assert (verdict.seated, verdict.drags, verdict.limit_breaches) == (6, 0, 0)


def test_a_vacuum_sensor_shortens_the_job_and_notices_missed_picks(tmp_path):
    seconds = {}
    for sensor in (False, True):
        with open_job(
            tmp_path / str(sensor), vacuum_sensor=sensor, grid=(3, 3), faults=FaultRates(0.4)
        ) as job:
            job.assert_whole(outcome := job.run())
            assert job.table.verdict().faults["missed_pick"]
            seconds[sensor] = outcome.seconds / (9 + job.table.verdict().faults["missed_pick"])
    assert seconds[True] < seconds[False]


def test_a_piece_that_falls_on_the_puzzle_is_found(tmp_path):
    def drop_on_the_first_pieces():
        table = job.table
        table.move(table.position()[0], 12.0)
        placed = table.surface.pieces["placed"]
        table.move(complex(table.surface.centres[placed].mean()) + 5, 12.0)
        table.power_cut()
        assert table.verdict().riding
        raise MachineFault(Fault.CONTROLLER_RESET, "reset")

    with open_job(tmp_path, grid=(3, 4)) as job:
        job.when(PieceState.HELD, 11, drop_on_the_first_pieces)
        with pytest.raises(MachineFault, match="reset"):
            job.run()
        job.assert_whole(job.run(resume=True))


def test_a_damaged_piece_is_set_aside_and_listed(tmp_path):
    with open_job(tmp_path, grid=(3, 3)) as job:
        job.table.surface.pieces["damaged"][4] = True
        outcome = job.run()
        assert outcome.seated == job.table.verdict().seated == 8
        assert job.table.verdict().riding == 0
    (left,) = json.loads((tmp_path / "job.json").read_text())["left"]
    assert "would not seat" in left["reason"]
    assert f"Piece {left['id'] + 1}: it would not seat" in outcome.summary()


def test_the_final_check_notices_a_piece_taken_away(tmp_path):
    def take_one_away():
        surface = job.table.surface
        surface.lay(0, surface.landing(0, Pose(1400 + 3000j)))

    with open_job(tmp_path) as job:
        job.when(
            PieceState.SEATED, 6, lambda: (job.table.move(job.table.position()[0], 12.0), take_one_away())
        )
        outcome = job.run()
        assert outcome.seated == job.table.verdict().seated == 5
        assert "lost" in outcome.summary()


def test_a_wrong_calibration_is_never_reported_as_success(tmp_path):
    with open_job(tmp_path) as job:
        calibration = job.rig.calibration
        wrong = replace(calibration, runout=calibration.runout + 0.9)
        job.rig = replace(job.rig, calibration=wrong, hand=Hand(job.rig.machine, wrong, job.devices))
        outcome = job.run()
        assert outcome.seated <= job.table.verdict().seated < 6
        assert not outcome.complete


def test_the_puzzle_is_built_against_the_strips(tmp_path):
    machine = replace(job_machine(table="ideal"), assembly=Area((1150, 1310), (490, 650)))
    with open_job(tmp_path, replace(machine, strips=Strips((1300, 500)))) as job:
        job.assert_whole(job.run())
        surface = job.table.surface
        depths = surface.strips.overlap(np.array([surface.outline(piece) for piece in range(6)]))
    assert all(-1 < depth < 0.01 for depth in depths)  # a stroke may drag it a little away


@pytest.mark.parametrize(
    ("faults", "code"),
    [(FaultRates(blurred_photo=1), Fault.CAMERA), (FaultRates(emergency_stop=1), Fault.EMERGENCY_STOP)],
)
def test_the_job_stops_for(faults, code, tmp_path):
    with open_job(tmp_path, faults=faults) as job, pytest.raises(MachineFault) as raised:
        job.run()
    assert raised.value.code is code


def test_a_job_that_fails_while_pressing_lets_go_and_lifts_the_head(tmp_path):
    def fail():
        raise MemoryError

    with open_job(tmp_path) as job:
        job.when(PieceState.HELD, 2, fail)
        with pytest.raises(MachineFault, match="out of memory"):
            job.run()
        assert not job.table.verdict().on_cup
        assert job.table.position()[1] >= job.rig.machine.heights.travel
        job.assert_whole(job.run(resume=True))


@pytest.mark.parametrize(
    ("sensors", "offset"),
    [
        ({}, 0.1),  # partly sunk
        ({}, 2.5),
        ({}, 10j),  # with the cup on its edge, where it cannot seal again
        ({"vacuum_sensor": True}, 2.5),
        ({"seat_sensor": False}, 2.5),
        ({"seat_sensor": False, "vacuum_sensor": True}, 2.5),
    ],
)
def test_an_empty_cup_never_slides_on_a_piece_that_fell_at_its_seat(sensors, offset, tmp_path, monkeypatch):
    def drop_once(xy, z):
        crosses = xy != table.position()[0]
        move(xy, z)
        if crosses and table._cup.carrying and table.verdict().seated == 3 and not dropped:
            piece, surface = table._head.held, table.surface
            seat = surface.pose(int(seated_pieces(surface)[0]))
            landings = (surface.landing(piece, seat.then(Pose(offset + more / 50))) for more in range(50))
            dropped.append(next(landing for landing in landings if landing.level))
            surface.lay(piece, dropped[0])
            table._head.held = NO_PIECE

    with open_job(tmp_path, **sensors) as job:
        table, move, dropped = job.table, job.table.move, []
        monkeypatch.setattr(table, "move", drop_once)
        job.assert_whole(job.run())
    assert dropped[0].level == 1 and bool(dropped[0].sunk) == (abs(offset) < 1)
