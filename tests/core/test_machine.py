from dataclasses import replace

import pytest

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Heights, Speeds, Strips, load_machine, save_machine
from support.jobs import job_machine

MACHINE = job_machine()


def test_a_saved_machine_reads_back_the_same(tmp_path):
    machine = replace(MACHINE, strips=Strips((300, 1200)))
    save_machine(machine, tmp_path / "machine.yaml")
    assert load_machine(tmp_path / "machine.yaml") == machine


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"staging": Area((900, 5), (1280, 2000))}, r"staging.x must be \[least, greatest\]"),
        ({"staging": Area((5, 2000), (1280, 2000))}, "staging must lie within travel"),
        ({"staging": Area((5, 900), (1200, 2000))}, "must not overlap"),
        ({"strips": Strips((0, 0))}, "strips.corner"),
        ({"heights": Heights(photo=160, travel=3, hop=4, press=0)}, "must rise"),
        ({"heights": Heights(photo=160, travel=3, hop=3, press=0)}, "heights.travel"),
        ({"heights": Heights(photo=160, travel=10, hop=4, press=1.5)}, "heights.press"),
    ],
)
def test_an_impossible_machine_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(MACHINE, **change)


def test_the_cup_keeps_off_the_strips():
    with_strips = replace(MACHINE, strips=Strips((300, 1200)))
    assert with_strips.building_area == Area((300, 1420), (455, 1200))
    assert MACHINE.may_touch(290 + 1000j)
    assert not with_strips.may_touch(290 + 1000j)


def test_moves_take_as_long_as_their_slowest_axis():
    speeds = Speeds(xy_speed=100, xy_acceleration=100, z_speed=10, z_acceleration=10)
    assert speeds.move_seconds(25 - 4j) == pytest.approx(1)
    assert speeds.move_seconds(25 - 300j) == pytest.approx(4)
    assert speeds.move_seconds(25, rise=-50) == pytest.approx(6)
