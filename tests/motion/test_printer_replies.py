import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.errors import Fault
from jigsaw_motion.drivers.printer_replies import (
    Busy,
    Coordinates,
    Note,
    Ok,
    Refusal,
    Switch,
    Trouble,
    parse_klipper,
    parse_marlin,
)

parsers = st.sampled_from([parse_marlin, parse_klipper])
hundredths = st.integers(-(10**7), 10**7).map(lambda n: n / 100)
positions = st.builds(
    lambda letters, values: dict(zip("XYZ" + letters, values, strict=False)),
    st.sampled_from(["", "E", "AE", "ABC"]),
    st.lists(hundredths, min_size=6, max_size=6),
)
printable = st.text(st.characters(min_codepoint=32, max_codepoint=126))


def report(position, decimals=2):
    return " ".join(f"{axis}:{value:.{decimals}f}" for axis, value in position.items())


@given(
    parsers,
    positions,
    st.sampled_from([2, 3]),
    st.sampled_from(["", " Count X:1 Y:-2 Z:3", " Count A:4B:5 Z:6"]),
)
def test_a_position_is_read_exactly_and_never_from_the_step_counts(parse, position, decimals, counts):
    assert parse(report(position, decimals) + counts) == Coordinates(position)


@given(parsers, positions, st.data())
def test_a_damaged_byte_is_garbled(parse, position, data):
    line = data.draw(st.sampled_from(["ok", report(position), "z_min: open", "// seat: PRESSED"]))
    at = data.draw(st.integers(0, len(line) - 1))
    damaged = line[:at] + data.draw(st.sampled_from("\0\ufffd\x7f\r")) + line[at + 1 :]
    assert parse(damaged).code is Fault.GARBLED_REPLY


@given(parsers, positions, st.data())
def test_a_report_that_is_cut_short_gives_no_false_number(parse, position, data):
    line = report(position)
    reply = parse(line[: data.draw(st.integers(0, len(line)))])
    assert isinstance(reply, Note) or reply.axes.items() <= position.items()


@given(parsers, st.sampled_from(["echo:", "// ", "X:", "X:1.00 Y:", "o k", "okay", " T:"]), st.text())
def test_no_other_line_is_an_ok_or_a_crash(parse, start, rest):
    reply = parse(start + rest)
    assert not isinstance(reply, Ok)
    assert all(map(math.isfinite, getattr(reply, "axes", {}).values()))


@given(printable)
def test_no_error_passes_as_a_remark(text):
    assert isinstance(parse_marlin(f"Error:{text}"), Refusal | Trouble)
    assert isinstance(parse_klipper(f"!! {text}"), Refusal)


@given(st.from_regex(r"[a-z][a-z0-9_]{0,12}", fullmatch=True), st.booleans())
def test_a_switch_keeps_its_name_and_state(name, closed):
    assert parse_marlin(f"{name}: {'TRIGGERED' if closed else 'open'}") == Switch(name, closed)
    assert parse_klipper(f"// {name}: {'PRESSED' if closed else 'RELEASED'}") == Switch(name, closed)


@pytest.mark.parametrize(
    ("parse", "line", "expected"),
    [
        (parse_marlin, "echo:busy: processing", Busy()),
        (
            parse_marlin,
            "X:0.00 Y:0.00 Z:5.00 A:720.00 E:0.00 Count X:0 Y:0 Z:400 A:3197",
            Coordinates({"X": 0, "Y": 0, "Z": 5, "A": 720, "E": 0}),
        ),
        (parse_marlin, 'echo:Unknown command: "M420 S0"', Fault.CONTROLLER_ERROR),
        (parse_marlin, "Error:Printer halted. kill() called!", Fault.EMERGENCY_STOP),
        (parse_marlin, "start", Fault.CONTROLLER_RESET),
        (parse_marlin, "Cap:EEPROM:0", Note("Cap:EEPROM:0")),
        (parse_klipper, "ok FIRMWARE_NAME:Klipper", Ok("FIRMWARE_NAME:Klipper")),
        (parse_klipper, "// Klipper state: Shutdown", Fault.EMERGENCY_STOP),
        (parse_klipper, "// Klipper state: Disconnect", Fault.CONTROLLER_RESET),
        (parse_klipper, "!! Must home axis first: 10.000 10.000 13.000 [0.000]", Fault.NOT_HOMED),
        (parse_klipper, '// Unknown command:"M9876"', Fault.CONTROLLER_ERROR),
    ],
)
def test_lines_recorded_from_the_firmware_itself(parse, line, expected):
    reply = parse(line)
    assert (reply.code if isinstance(expected, Fault) else reply) == expected
