from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.devices import Axes
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import Strips
from jigsaw_core.stop import StopLatch
from jigsaw_motion.guard import GuardedGantry
from jigsaw_motion.head import Head
from support.jobs import job_machine

MACHINE = job_machine()


class Recorder:
    """A gantry and gripper that obey anything."""

    def __init__(self):
        self.path, self.fault = [(0j, MACHINE.travel.z[1])], None

    def home(self):
        pass

    def position(self):
        return self.path[-1]

    def move_to(self, xy, z):
        if self.fault:
            raise self.fault
        self.path.append((xy, z))


def refusal(move, *arguments):
    with pytest.raises(MachineFault) as raised:
        move(*arguments)
    return raised.value.code


def homed(machine=MACHINE):
    gantry = GuardedGantry(machine, recorder := Recorder(), StopLatch())
    gantry.home()
    return gantry, recorder


def test_nothing_moves_before_homing_or_after_a_fault():
    assert refusal(GuardedGantry(MACHINE, Recorder(), StopLatch()).move_to, 0j, 20) is Fault.NOT_HOMED
    gantry, recorder = homed()
    recorder.fault = MachineFault(Fault.TIMEOUT, "no reply")
    assert refusal(gantry.move_to, 5j, 20) is Fault.TIMEOUT
    recorder.fault = None
    assert refusal(gantry.move_to, 5j, 20) is Fault.NOT_HOMED


@pytest.mark.parametrize(("xy", "z"), [(-0.1, 20), (4000j, 20), (0j, -9), (complex("nan"), 20)])
def test_the_travel_is_kept(xy, z):
    gantry, recorder = homed()
    assert refusal(gantry.move_to, xy, z) is Fault.OUT_OF_RANGE
    assert len(recorder.path) == 1


@pytest.mark.parametrize(("low", "distance"), [(MACHINE.heights.press, 1), (MACHINE.heights.hop, 6)])
def test_the_head_does_not_travel_low(low, distance):
    gantry, _ = homed()
    gantry.move_to(0j, low)
    assert refusal(gantry.move_to, distance + 0j, 20) is Fault.UNSAFE_MOVE


def test_a_piece_may_slide_a_millimetre_in_the_assembly_area():
    gantry, recorder = homed()
    for xy, z in ((300 + 700j, 20), (300 + 700j, 0.3), (300.9 + 700j, 0.3)):
        gantry.move_to(xy, z)
    assert recorder.position() == (300.9 + 700j, 0.3)
    assert refusal(gantry.move_to, 302 + 700j, 0.3) is Fault.UNSAFE_MOVE


def test_a_piece_may_slide_farther_only_at_the_strips():
    gantry, recorder = homed(replace(MACHINE, strips=Strips((100, 500))))
    for z in (20, 0.3):
        gantry.move_to(115 + 515j, z)
    gantry.move_to(112 + 512j, 0.3)
    assert recorder.position() == (112 + 512j, 0.3)
    for xy, z in ((112 + 512j, 20), (300 + 700j, 20), (300 + 700j, 0.3)):
        gantry.move_to(xy, z)
    assert refusal(gantry.move_to, 297 + 697j, 0.3) is Fault.UNSAFE_MOVE


@given(st.lists(st.tuples(st.floats(1, 1500), st.floats(1, 3000), st.floats(0, 100)), min_size=1, max_size=6))
def test_the_head_lifts_first_and_takes_up_backlash(targets):
    recorder = Recorder()
    head = Head(MACHINE, Axes(recorder, recorder, None, StopLatch()), backlash=0.2 + 0.2j)
    head.home()
    for x, y, z in targets:
        head.travel(complex(x, y), z)
    true_x = 0.0
    for (start, start_z), (end, end_z) in pairwise(recorder.path):
        assert start == end or min(start_z, end_z) >= MACHINE.heights.travel
        true_x = min(max(true_x, end.real - 0.1), end.real + 0.1)
    assert (true_x, recorder.position()[1]) == pytest.approx((x, z))
