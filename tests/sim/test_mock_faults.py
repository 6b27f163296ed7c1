import cv2
import numpy as np
import pytest

from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.images import decode_image
from jigsaw_core.mock_settings import FaultRates
from jigsaw_sim.mock.table import MockTable
from support.mock_rig import FRAME, Hand, mock_machine


def faulty(fault, **settings):
    return Hand(mock_machine(faults=FaultRates(**{fault: 1.0}), **settings))


def test_a_missed_pick_leaves_the_piece_where_it_lay():
    hand = faulty("missed_pick")
    hand.pick(0)
    assert hand.press() == 0
    assert hand.table.surface.pose(0) == hand.lay
    assert hand.table.verdict().faults == {"missed_pick": 1}


def test_a_dropped_piece_lies_somewhere_along_the_way():
    hand = faulty("dropped")
    hand.pick(0)
    hand.press()
    assert hand.table.verdict().on_cup == 0
    assert hand.table.surface.pose(0) != hand.lay
    assert hand.table.surface.levels[0] >= 0


def test_a_stuck_piece_rises_with_the_cup():
    verdict = faulty("stuck").place(0)
    assert (verdict.on_cup, verdict.seated) == (1, 0)


@pytest.mark.parametrize("fault", ["will_not_seat", "damaged"])
def test_a_hindered_piece_rides_in_its_true_place(fault):
    verdict = faulty(fault).place(0, 1)
    assert (verdict.seated, verdict.riding) == (1, 1)


def test_a_nudge_moves_the_whole_assembly():
    hand = faulty("nudged")
    assert hand.place(0, 1).seated == 2
    assert np.abs(hand.table.surface.centres[:2] - FRAME.apply(hand.table.puzzle.centres[:2])).min() > 0.13


def test_touching_pieces_touch_and_stay_flat():
    surface = faulty("touching", grid=(1, 2)).table.surface
    assert np.abs(surface.outline(0)[:, None] - surface.outline(1)).min() < 0.3
    assert surface.landing(0, surface.pose(0)).level == 0


def test_photos_get_lost_or_blurred():
    def steepest_edge(hand):
        hand.head.travel(hand.table.surface.centres[0] - hand.calibration.camera_centre, 161.5)
        return cv2.Sobel(decode_image(hand.devices.camera.capture(), "photo"), cv2.CV_32F, 1, 0).max()

    assert steepest_edge(faulty("blurred_photo")) < steepest_edge(Hand(mock_machine())) / 2
    with pytest.raises(MachineFault, match="lost a photo"):
        faulty("lost_photo").devices.camera.capture()


@pytest.mark.parametrize(
    ("fault", "code", "keeps_piece"),
    [
        ("dropout", Fault.DISCONNECTED, True),
        ("reset", Fault.CONTROLLER_RESET, False),
        ("soft_stop", Fault.SOFT_STOP, True),
        ("emergency_stop", Fault.EMERGENCY_STOP, True),
    ],
)
def test_an_outage_stops_a_move_short_and_ends_in_time(fault, code, keeps_piece):
    hand = faulty(fault)
    gantry = hand.devices.gantry
    with pytest.raises(MachineFault) as caught:
        hand.pick(0)
        for step in range(100):
            gantry.move_to(500 + step + 500j, 50)
    assert caught.value.code is code
    assert hand.table.position()[0].real % 1 != 0
    assert hand.table.verdict().on_cup == keeps_piece
    if keeps_piece:
        hand.devices.stop.release()
        with pytest.raises(MachineFault, match=str(caught.value)):
            gantry.home()
    hand.devices.clock.sleep(20)
    with pytest.raises(MachineFault, match=str(caught.value)):
        gantry.home()
    hand.devices.stop.release()
    with pytest.raises(MachineFault, match="homed"):
        gantry.move_to(0j, 50)
    gantry.home()
    gantry.move_to(5j, 50)
    assert gantry.position() == (5j, 50)


def test_faults_strike_at_their_rate():
    table = MockTable.create(mock_machine(faults=FaultRates.every(0.02)))
    assert sum(table.chance.strikes("dropped") for _ in range(10_000)) == pytest.approx(200, abs=45)
    assert not any(table.chance.strikes("damaged") for _ in range(1000))
