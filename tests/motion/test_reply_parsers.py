import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.errors import Fault
from jigsaw_motion.drivers import clearcore_board, grbl_replies
from jigsaw_motion.drivers.clearcore_board import Success, Trouble
from jigsaw_motion.drivers.grbl_replies import Alarm, Banner, Error, Noise, Note, Ok, Probe, Setting, Status

counts = st.integers(-(2**31), 2**31 - 1)
coordinates = st.lists(st.integers(-(10**7), 10**7).map(lambda n: n / 1000), min_size=3, max_size=6).map(
    tuple
)
other_fields = st.lists(
    st.sampled_from(["Bf:15,128", "FS:0,0", "Ov:100,100,100", "A:", "H:1", "TLR:0", "New"])
)
damage = st.sampled_from("\0\ufffd\x7f\r")


def listed(numbers):
    return ",".join(f"{number:.3f}" for number in numbers)


def spoil(data, line):
    at = data.draw(st.integers(0, len(line) - 1))
    return line[:at] + data.draw(damage) + line[at + 1 :]


@given(st.lists(counts, max_size=3), st.sampled_from([" ", ", "]))
def test_clearcore_numbers_are_read_exactly(numbers, separator):
    line = f"SUCCESS: printCurrentPosXYZ {separator.join(map(str, numbers))}".strip()
    assert clearcore_board.parse_reply(line) == Success("printCurrentPosXYZ", tuple(numbers))


@given(st.sampled_from(["", "ERROR", "ERROR: ", "STOP: ", "GO: ", " SUCCESS: "]), st.text())
def test_no_other_clearcore_line_is_a_success(start, rest):
    assert isinstance(clearcore_board.parse_reply(start + rest), Trouble)


@given(st.data(), counts, counts)
def test_a_damaged_clearcore_reply_is_garbled(data, setpoint, angle):
    line = spoil(data, f"SUCCESS: printMotorPosition {setpoint} {angle}")
    assert clearcore_board.parse_reply(line).code is Fault.GARBLED_REPLY


@given(
    st.sampled_from(["Idle", "Hold:0", "Door:2"]),
    st.sampled_from("MW"),
    coordinates,
    coordinates,
    other_fields,
    st.randoms(),
)
def test_a_grbl_status_is_read_whatever_its_other_fields(state, frame, position, offset, fields, random):
    fields = [*fields, f"WCO:{listed(offset)}", "Pn:XP"]
    random.shuffle(fields)
    line = f"<{state}|{frame}Pos:{listed(position)}|{'|'.join(fields)}>"
    expected = Status(state.split(":")[0], position, frame == "W", offset, "XP", moving=state == "Door:2")
    assert grbl_replies.parse_reply(line) == expected


@given(st.data(), coordinates)
def test_a_damaged_grbl_reply_gives_no_success_and_no_position(data, position):
    line = data.draw(
        st.sampled_from(["ok", f"<Idle|MPos:{listed(position)}>", f"[PRB:{listed(position)}:1]"])
    )
    assert isinstance(grbl_replies.parse_reply(spoil(data, line)), Noise | Note)
    assert isinstance(grbl_replies.parse_reply(line[: data.draw(st.integers(0, len(line) - 1))]), Noise)


@given(
    st.sampled_from(["", "<Idle|MPos:", "[PRB:", "ALARM:", "error:", "$"]),
    st.text("0123456789.,:|-<>[]einfa²"),
)
def test_any_grbl_line_is_read_without_a_crash_or_a_false_number(start, rest):
    reply = grbl_replies.parse_reply(start + rest)
    assert not isinstance(reply, Ok)
    assert all(map(math.isfinite, getattr(reply, "position", ())))


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("GrblHAL 1.1f ['$' or '$HELP' for help]", Banner()),
        ("ALARM:11", Alarm(11)),
        ("[MSG:]", Note("[MSG:]")),
        ("[MSG:'$H'|'$X' to unlock]", Note("[MSG:'$H'|'$X' to unlock]")),
        ("$10=511", Setting("10", "511")),
        ("error:20", Error("20")),
        ("[PRB:-40.000,-30.000,-20.000,-5.728:1]", Probe((-40, -30, -20, -5.728), True)),
        (
            "<Idle|MPos:-40.000,-30.000,-22.000,-5.728|Bf:100,1023|FS:0,0|Pn:P|WCO:0.000,0.000,0.000,0.000|A:F>",
            Status("Idle", (-40, -30, -22, -5.728), False, (0, 0, 0, 0), "P"),
        ),
        (
            "<Door:2|MPos:-24.032,-24.032,-2.560,0.000|Bf:99,1023|FS:849,0|Pn:ASD>",
            Status("Door", (-24.032, -24.032, -2.56, 0), False, None, "ASD", moving=True),
        ),
    ],
)  # fmt: skip
def test_lines_recorded_from_grblhals_own_simulator(line, reply):
    assert grbl_replies.parse_reply(line) == reply
